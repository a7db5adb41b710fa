package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/backup"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/ledger"
)

func siteOf(c *config.Master) backup.Site {
	return backup.Site{
		Ledger: ledger.PlaceOf(c), KeyFile: filepath.Join(c.PKIDir, identity.ClusterKeyFile),
		Syndic: slices.ContainsFunc(c.SyndicMasters, func(name string) bool { return name != "masterofmasters" }), // the default
	}
}

// onLedger makes a command of work that reaches a master's ledger directly. An interrupt leaves it time to remove its files.
func onLedger(command *cobra.Command, p product, work func(context.Context, *config.Master, []string) error) *cobra.Command {
	settings := addOperatorFlags(command, p)
	command.RunE = func(command *cobra.Command, args []string) error {
		c, err := config.LoadMaster(settings.source("salt-run"))
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return work(ctx, c, args)
	}
	return command
}

func backupCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:   "backup [flags] FILE",
		Short: "Save the ledger and the cluster key in one file, while masters keep running",
		Long: "The file is one consistent snapshot, and can be restored to SQLite or to PostgreSQL. Whoever has it\n" +
			"can read the pillar and pose as the master, unless the key is left out. Roots and configuration are not included.",
		Example: "  brine backup /var/backups/brine.backup",
		Args:    cobra.ExactArgs(1),
	}
	withoutKey := command.Flags().Bool("no-key", false, "leave out the cluster key; restoring then needs a copy of it")
	return onLedger(command, p, func(ctx context.Context, c *config.Master, args []string) error {
		if err := backup.Save(ctx, siteOf(c), args[0], !*withoutKey); err != nil {
			return err
		}
		fmt.Printf("Saved %s %s its cluster key in %s.\n", ledger.PlaceOf(c), map[bool]string{false: "with", true: "without"}[*withoutKey], args[0])
		return nil
	})
}

func restoreCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:   "restore [flags] FILE",
		Short: "Put a backup in place of the ledger, while no master runs",
		Long: "The whole file is checked first, and the ledger changes in one step or not at all.\n" +
			"Jobs that were unfinished when the backup was taken are cancelled.",
		Example: "  brine restore --check /var/backups/brine.backup\n  brine restore --replace /var/backups/brine.backup",
		Args:    cobra.ExactArgs(1),
	}
	replace := command.Flags().Bool("replace", false, "replace a ledger that holds data, and another cluster key")
	check := command.Flags().Bool("check", false, "only check the file's checksum and format")
	return onLedger(command, p, func(ctx context.Context, c *config.Master, args []string) error {
		file, err := backup.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		taken := file.Taken.Format(time.RFC3339)
		if *check {
			fmt.Printf("%s is whole. Brine %s wrote it at %s.\n", args[0], file.Release, taken)
			return nil
		}
		if err := checkOwner(c); err != nil {
			return err
		}
		cancelled, err := file.Restore(ctx, siteOf(c), *replace)
		if err == nil {
			fmt.Printf("Restored %s as it was at %s. Unfinished jobs cancelled: %d.\n", ledger.PlaceOf(c), taken, cancelled)
		}
		return err
	})
}

// checkOwner keeps root from leaving files that the master's own user cannot open.
func checkOwner(c *config.Master) error {
	if info, err := os.Stat(c.DataDir); err == nil {
		if owner := info.Sys().(*syscall.Stat_t).Uid; int(owner) != os.Geteuid() {
			return fmt.Errorf("%s belongs to the user %d; run this as that user", c.DataDir, owner)
		}
	}
	if checkUser(&c.Minion) != nil {
		return c.Errorf("user", "run this as %s", c.User)
	}
	return nil
}

func moveLedgerCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:   "ledger [flags]",
		Short: "Move the SQLite ledger in data_dir to the PostgreSQL database that the setting 'ledger' names",
		Long: "Stop the master, set 'ledger', run this, and start the master. Open jobs go on,\n" +
			"and minions deliver the results that they have kept meanwhile.",
		Example: "  brine migrate ledger",
		Args:    cobra.NoArgs,
	}
	replace := command.Flags().Bool("replace", false, "replace a ledger in PostgreSQL that holds data")
	return onLedger(command, p, func(ctx context.Context, c *config.Master, _ []string) error {
		place := ledger.PlaceOf(c)
		if place.Postgres == "" {
			return errors.New("first set 'ledger' in the master's configuration to the database, as in: ledger: postgres://brine@db/brine")
		} else if !exists(place.File()) {
			return fmt.Errorf("there is no %s to move", place.File())
		} else if err := checkOwner(c); err != nil {
			return err
		}
		loader, err := ledger.NewLoader(ctx, place, *replace)
		if err != nil {
			return err
		}
		defer loader.Close()
		if err = loader.Move(ctx); err == nil {
			fmt.Printf("Moved the ledger to PostgreSQL. Its old file is now %s.\n", place.File()+ledger.MovedSuffix)
		}
		return err
	})
}
