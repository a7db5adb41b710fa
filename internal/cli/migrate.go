package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/keyring"
	"github.com/brine-cm/brine/internal/migrate"
	"github.com/brine-cm/brine/internal/output"
)

const saltConfigDir = "/etc/salt"

func migrateCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "migrate",
		Short:   "Move over from Salt, or from SQLite to PostgreSQL",
		Example: "  brine migrate verify\n  brine migrate keys\n  brine migrate ledger",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(verifyCommand(p), importKeysCommand(p), moveLedgerCommand(p))
	return command
}

func importKeysCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:   "keys",
		Short: "Let the minions that Salt's master has accepted enrol by proving that they hold their Salt keys",
		Long: "Run this on a Brine master. Each imported key admits one Brine key, once. Salt's files are only read.\n" +
			"Run it again to take in what Salt has accepted or deleted since, and to see who has yet to enrol.",
		Example: "  brine migrate keys\n  brine migrate keys --salt-pki-dir /root/copy-of-pki/master",
		Args:    cobra.NoArgs,
	}
	settings := addSettingsFlags(command.Flags(), p)
	saltDir := command.Flags().String("salt-config-dir", saltConfigDir, "the Salt master's configuration folder")
	pkiDir := command.Flags().String("salt-pki-dir", "", "the Salt master's pki_dir (default: as its configuration says)")
	command.RunE = func(command *cobra.Command, _ []string) error {
		c, err := config.LoadMaster(settings.source("salt-key"))
		if err != nil {
			return err
		}
		if *pkiDir == "" {
			salt, err := config.LoadMaster(config.Source{Product: "salt", Dir: *saltDir})
			if err != nil {
				return fmt.Errorf("%w; or give --salt-pki-dir", err)
			}
			*pkiDir = salt.PKIDir
		}
		keys, skipped, err := migrate.AcceptedKeys(*pkiDir)
		if err != nil {
			return fmt.Errorf("%w; run this as root where Salt's master is, or copy its pki_dir here and give --salt-pki-dir", err)
		}
		waiting, err := keyring.Store{Config: c}.ImportSalt(command.Context(), keys)
		if err != nil {
			return err
		}
		for _, key := range waiting {
			fmt.Println(key.GetMinion())
		}
		fmt.Fprintf(os.Stderr, "Read %d accepted keys from %s. Of their minions, %d have yet to enrol.\n", len(keys), *pkiDir, len(waiting))
		for _, fault := range skipped {
			fmt.Fprintln(os.Stderr, "Passed over:", fault)
		}
		return exit(min(len(skipped), job.ExitFailure))
	}
	return command
}

type verifyFlags struct {
	settings           *settingsFlags
	saltCall, saltDir  string
	saltenv, pillarenv string
	local              bool
}

func verifyCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:   "verify [flags] [SLS...]",
		Short: "Show where Salt and Brine disagree about this machine's states and files",
		Long: "Compile the given SLS files, or else the highstate, with the installed Salt and with Brine, and render the files that they manage\n" +
			"in a private folder. No state is applied. The exit code is 0 only if nothing differs and every file was compared.",
		Example: "  brine migrate verify\n  brine migrate verify --local nginx",
	}
	flags := command.Flags()
	f := &verifyFlags{settings: addSettingsFlags(flags, p)}
	flags.StringVar(&f.saltCall, "salt-call", "salt-call", "Salt's own salt-call")
	flags.StringVar(&f.saltDir, "salt-config-dir", saltConfigDir, "Salt's configuration folder; Brine uses it too, if its own has no minion file")
	flags.StringVar(&f.saltenv, "saltenv", "", "the only environment to compile")
	flags.StringVar(&f.pillarenv, "pillarenv", "", "the only pillar environment to use")
	flags.BoolVar(&f.local, "local", false, "use no master: read files and pillar from this machine")
	command.RunE = f.run
	return command
}

func (f *verifyFlags) programs() (salt, brine migrate.Program, _ error) {
	self, err := os.Executable()
	dir := cmp.Or(f.settings.source("salt-call").Dir, "/etc/brine")
	if own, _ := filepath.Glob(filepath.Join(dir, "minion*")); own == nil && f.settings.dir == "" {
		dir = f.saltDir
	}
	salt = migrate.Program{Name: "Salt", Command: []string{f.saltCall, "--config-dir", f.saltDir}}
	brine = migrate.Program{Name: "Brine", Command: []string{self, "call", "--unrecorded", "--config-dir", dir}}
	if f.local {
		salt.Command, brine.Command = append(salt.Command, "--local"), append(brine.Command, "--local")
	}
	return salt, brine, err
}

func (f *verifyFlags) run(command *cobra.Command, sls []string) error {
	// The rendered files may hold secrets, so an interrupt must leave time to remove them.
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	salt, brine, err := f.programs()
	if err != nil {
		return err
	}
	if isBrine, err := salt.IsBrine(ctx); err != nil {
		return fmt.Errorf("cannot run Salt: %w; name its salt-call with --salt-call", err)
	} else if isBrine {
		return fmt.Errorf("%s is Brine; name Salt's own with --salt-call", f.saltCall)
	}
	var args []string
	for name, env := range map[string]string{"saltenv": f.saltenv, "pillarenv": f.pillarenv} {
		if env != "" {
			args = append(args, name+"="+env)
		}
	}
	found, err := migrate.Verify(ctx, salt, brine, sls, args)
	if err != nil {
		return err
	}
	for _, d := range found.Differences {
		fmt.Println(output.Printable(d.Subject + "\n  " + strings.ReplaceAll(d.Detail, "\n", "\n  ") + "\n"))
	}
	for _, file := range found.Unrendered {
		fmt.Println(output.Printable("neither can render " + file + "\n"))
	}
	fmt.Printf("Compared %d states and %d files. Differences: %d", found.States, found.Files, len(found.Differences))
	if len(found.Differences) > 0 {
		fmt.Print(" (- is Salt, + is Brine)")
	}
	fmt.Println(".")
	return exit(min(len(found.Differences)+len(found.Unrendered), job.ExitFailure))
}
