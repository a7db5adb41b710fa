package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/keyring"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

type keyFlags struct {
	settings *settingsFlags
	output   *outputFlags
	login    *loginFlags

	list, accept, reject, remove, print, finger                   string
	generate, generateDir                                         string
	listAll, acceptAll, rejectAll, removeAll, printAll, fingerAll bool
	includeAll, includeAccepted, includeRejected, includeDenied   bool
	yes, quiet                                                    bool
}

func keyCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "key [flags]",
		Short:   "List, accept, reject and delete minions' keys (salt-key)",
		Example: "  brine key -L\n  brine key -f web1\n  brine key -a 'web*'",
		Args:    cobra.NoArgs,
	}
	flags := command.Flags()
	f := &keyFlags{settings: addConfigDirFlag(flags, p), output: addOutputFlags(flags)}
	flags.StringVarP(&f.list, "list", "l", "", "list the keys that are accepted, unaccepted, rejected or denied")
	flags.BoolVarP(&f.listAll, "list-all", "L", false, "list all keys")
	flags.StringVarP(&f.accept, "accept", "a", "", "accept the pending keys whose ids match")
	flags.BoolVarP(&f.acceptAll, "accept-all", "A", false, "accept all pending keys")
	flags.StringVarP(&f.reject, "reject", "r", "", "reject the pending keys whose ids match")
	flags.BoolVarP(&f.rejectAll, "reject-all", "R", false, "reject all pending keys")
	flags.StringVarP(&f.remove, "delete", "d", "", "delete the keys whose ids match")
	flags.BoolVarP(&f.removeAll, "delete-all", "D", false, "delete all keys")
	flags.StringVarP(&f.print, "print", "p", "", "print the public keys whose ids match")
	flags.BoolVarP(&f.printAll, "print-all", "P", false, "print all public keys")
	flags.StringVarP(&f.finger, "finger", "f", "", "print the fingerprints of the keys whose ids match")
	flags.BoolVarP(&f.fingerAll, "finger-all", "F", false, "print all fingerprints, and the master's for master_finger")
	flags.BoolVar(&f.includeAll, "include-all", false, "also accept rejected keys, or reject accepted ones")
	flags.BoolVar(&f.includeAccepted, "include-accepted", false, "also reject accepted keys")
	flags.BoolVar(&f.includeRejected, "include-rejected", false, "also accept rejected keys")
	flags.BoolVar(&f.includeDenied, "include-denied", false, "also accept or reject denied keys, in place of the id's present key")
	flags.StringVar(&f.generate, "gen-keys", "", "write a minion's key pair as NAME.pem and NAME.pub")
	flags.StringVar(&f.generateDir, "gen-keys-dir", ".", "the folder for --gen-keys")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask first")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "do not list the keys that will change")
	f.login = addLoginFlags(flags)
	command.MarkFlagsMutuallyExclusive("list", "list-all", "accept", "accept-all", "reject", "reject-all",
		"delete", "delete-all", "print", "print-all", "finger", "finger-all", "gen-keys")
	command.RunE = f.run
	return command
}

func (f *keyFlags) run(command *cobra.Command, _ []string) error {
	ctx := command.Context()
	c, err := f.login.loadMaster(f.settings.source("salt-key"))
	if err != nil {
		return err
	}
	printer, err := f.output.printer(&c.Minion)
	if err != nil {
		return err
	}
	if f.generate != "" {
		return generateKeys(c, printer, f.generateDir, f.generate)
	}
	if f.login.isGuest(ctx, c) {
		return f.runAsGuest(ctx, c, printer)
	}
	if reachSocket(ctx, c) != nil {
		if advice := underOtherName(ctx, c); advice != "" {
			fmt.Fprintln(os.Stderr, "[WARNING ] These are not the running master's keys:", advice)
		}
	}
	store := keyring.Store{Config: c}
	keys, err := store.List(ctx)
	if err != nil {
		return err
	}
	switch {
	case f.print != "" || f.printAll:
		return printKeys(c, printer, keys, f.pattern(), identity.PublicPEM, false)
	case f.finger != "" || f.fingerAll:
		return printKeys(c, printer, keys, f.pattern(), identity.Fingerprint, f.showsMaster())
	}
	apply := func(keys []*wire.Key, to identity.Status) ([]*wire.Key, error) {
		return store.Change(ctx, keyring.Become(keys, to))
	}
	return f.changeOrList(apply, printer, keys)
}

func (f *keyFlags) pattern() string {
	return cmp.Or(f.accept, f.reject, f.remove, f.print, f.finger, "*")
}

func (f *keyFlags) showsMaster() bool { return f.fingerAll || f.finger == "master.pub" }

// changeKeys gives keys a status, or deletes them for the empty one, and returns those that changed.
type changeKeys func(keys []*wire.Key, to identity.Status) ([]*wire.Key, error)

func (f *keyFlags) changeOrList(apply changeKeys, printer *printer, keys []*wire.Key) error {
	pattern := f.pattern()
	switch {
	case f.accept != "" || f.acceptAll:
		from := keyring.Undecided(identity.Rejected, f.includeRejected || f.includeAll, f.includeDenied)
		return f.change(apply, printer, keys, pattern, from, identity.Accepted)
	case f.reject != "" || f.rejectAll:
		from := keyring.Undecided(identity.Accepted, f.includeAccepted || f.includeAll, f.includeDenied)
		return f.change(apply, printer, keys, pattern, from, identity.Rejected)
	case f.remove != "" || f.removeAll:
		return f.change(apply, printer, keys, pattern, keyring.Statuses(), "")
	}
	statuses, err := keyring.ParseStatuses(cmp.Or(f.list, "all"))
	if err != nil {
		return usageError{err}
	}
	return printer.print(keyring.Names(keys, statuses...), "key")
}

func printKeys(c *config.Master, printer *printer, keys []*wire.Key, pattern string, show keyring.Show, withMaster bool) error {
	shown := value.NewMap()
	if withMaster {
		cluster, err := identity.LoadKey(filepath.Join(c.PKIDir, identity.ClusterKeyFile))
		if err != nil {
			return err
		}
		shown.Set("local", value.MapOf("master.pub", show(identity.Public(cluster))))
	}
	shown.Update(keyring.Details(keyring.Match(keys, pattern, keyring.Statuses()...), show))
	return printer.print(shown, "key")
}

func (f *keyFlags) change(apply changeKeys, printer *printer, keys []*wire.Key, pattern string, from []identity.Status, to identity.Status) error {
	verb := cmp.Or(string(to), "deleted")
	if keys = keyring.Match(keys, pattern, from...); len(keys) == 0 {
		return noKeysMatched(pattern, from, to)
	}
	if !f.quiet {
		fmt.Printf("The following keys are going to be %s:\n", verb)
		if err := printer.print(keyring.Names(keys), "key"); err != nil {
			return err
		}
	}
	if !f.yes {
		if agreed, err := confirm(to != ""); err != nil || !agreed {
			return err
		}
	}
	changed, err := apply(keys, to)
	if err != nil {
		return err
	}
	var minions []string
	for _, key := range changed {
		minions = append(minions, key.GetMinion())
	}
	for _, minion := range slices.Compact(minions) {
		fmt.Printf("Key for minion %s %s.\n", minion, verb)
	}
	if len(changed) < len(keys) {
		return errors.New("some keys changed while you were deciding, and were left alone; list them again")
	}
	return nil
}

// noKeysMatched is no failure, as in Salt, so that a script can accept or delete a key twice.
func noKeysMatched(pattern string, from []identity.Status, to identity.Status) error {
	kind := "unaccepted"
	if to != "" { // Salt has the short wording for a deletion too
		for _, status := range from[1:] {
			kind += " or " + string(status)
		}
	}
	_, err := fmt.Printf("The key glob '%s' does not match any %s keys.\n", pattern, kind)
	return err
}
