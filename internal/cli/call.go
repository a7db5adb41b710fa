package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/minion"
	"github.com/brine-cm/brine/internal/output"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

type callFlags struct {
	settings                         *settingsFlags
	output                           *outputFlags
	local, passthrough, grains, docs bool
	unrecorded                       bool
	fileRoot, pillarRoot             string
	id, master                       string
	timeout                          int
	noParse                          []string
	moduleDirs, statesDirs           []string
	returners                        *returnFlags
	profile                          *profileFlag
}

func callCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "call [flags] FUNCTION [ARGUMENT...]",
		Short:   "Run a function on this machine (salt-call)",
		Example: "  brine call state.apply test=True\n  brine call --local --file-root ./salt state.apply web",
	}
	flags := command.Flags()
	f := &callFlags{settings: addSettingsFlags(flags, p), output: addOutputFlags(flags)}
	flags.BoolVar(&f.local, "local", false, "use no master: read files and pillar from this machine")
	flags.StringVar(&f.fileRoot, "file-root", "", "the folder that holds the state tree")
	flags.StringVar(&f.pillarRoot, "pillar-root", "", "the folder that holds the pillar")
	flags.StringVar(&f.id, "id", "", "the minion's id")
	flags.StringVar(&f.master, "master", "", "the master to use")
	flags.IntVarP(&f.timeout, "timeout", "t", 60, "seconds to wait for the master to answer")
	flags.BoolVar(&f.passthrough, "retcode-passthrough", false, "exit with the function's own return code")
	flags.BoolVarP(&f.grains, "grains", "g", false, "print the grains")
	flags.BoolVarP(&f.docs, "doc", "d", false, "print the documentation of a module or function")
	flags.StringSliceVar(&f.noParse, "no-parse", nil, "named arguments whose values stay text")
	flags.BoolVar(&f.unrecorded, "unrecorded", false, "for brine migrate verify")
	_ = flags.MarkHidden("unrecorded") // the flag exists
	flags.StringArrayVarP(&f.moduleDirs, "module-dirs", "m", nil, "more folders of Python execution modules, separated by commas")
	flags.StringArrayVar(&f.statesDirs, "states-dir", nil, "more folders of Python state modules, separated by commas")
	f.returners, f.profile = addReturnFlags(flags), addProfileFlag(flags)
	command.RunE = f.run
	return command
}

func (f *callFlags) run(command *cobra.Command, words []string) error {
	switch {
	case f.grains:
		words = []string{"grains.items"}
	case f.docs:
		words = append([]string{"sys.doc"}, words...)
	case len(words) == 0:
		return usagef("name a function to run, such as test.ping")
	}
	returners, err := f.returners.parse()
	if err != nil {
		return err
	}
	relaxCollector()
	c, err := f.load()
	if err != nil {
		return err
	}
	log, err := newLog(c, f.settings.logFile != "")
	if err != nil {
		return err
	}
	logWarnings(log, c, false)
	printer, err := f.output.printer(c)
	if err != nil {
		return err
	}
	caller := minion.Caller{
		Config: c, Log: log, User: userName(), Returners: returners,
		Patience: time.Duration(f.timeout) * time.Second, Unrecorded: f.unrecorded, Profile: f.profile.wanted,
	}
	returned, err := caller.Call(command.Context(), words[0], parseArguments(words[1:], f.noParse))
	if err != nil {
		return err
	}
	f.profile.add("", returned.Timings)
	defer f.profile.print(os.Stderr)
	if unknown, ok := errors.AsType[*decl.UnknownError](returned.Err); ok && unknown.Name == words[0] {
		fmt.Fprintln(os.Stderr, unknown)
		return exit(job.ExitUnknownFunction)
	} else if returned.Err != nil {
		fmt.Fprintf(os.Stderr, "Error running '%s': %v\n", words[0], c.Secrets.Hide(returned.Err.Error()))
		return exit(job.ExitFailure)
	}
	printer.options.KeepOrder = output.KeepsOrder(words[0])
	if err := printer.print(value.MapOf("local", returned.Value), returned.Outputter); err != nil {
		return err
	}
	if f.passthrough {
		return exit(job.ExitCode(job.Passthrough, returned.Outcome))
	}
	return exit(job.ExitCode(job.Plain, returned.Outcome))
}

func (f *callFlags) load() (*config.Minion, error) {
	s := f.settings
	s.override("id", f.id)
	s.override("master", f.master)
	if f.local {
		s.override("file_client", "local")
		s.overrides.Set("local", value.Bool(true))
	}
	for key, dir := range map[string]string{"file_roots": f.fileRoot, "pillar_roots": f.pillarRoot} {
		if dir != "" {
			s.overrides.Set(key, value.MapOf("base", []string{absolute(dir)}))
		}
	}
	for key, given := range map[string][]string{"module_dirs": f.moduleDirs, "states_dirs": f.statesDirs} {
		dirs := value.CommaList(value.String(strings.Join(given, ",")))
		for i, dir := range dirs {
			dirs[i] = absolute(dir)
		}
		if len(given) > 0 {
			s.overrides.Set(key, value.Strings(dirs))
		}
	}
	c, err := config.LoadMinion(s.source("salt-call"))
	if err != nil || !c.Masterless() || os.Geteuid() == 0 || canCreate(c.DataDir) {
		return c, err
	}
	// Anyone may try a tree on their own files, so the data goes where they can write.
	own, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("%s is not writable; run as root, or set root_dir: %w", c.DataDir, err)
	}
	s.override("root_dir", filepath.Join(own, "brine"))
	return config.LoadMinion(s.source("salt-call"))
}

func canCreate(dir string) bool {
	err := unix.Access(dir, unix.W_OK)
	return err == nil || errors.Is(err, unix.ENOENT) && dir != "/" && canCreate(filepath.Dir(dir))
}

// parseArguments is Salt's parsing of arguments. Those named in noParse keep their text.
func parseArguments(words, noParse []string) value.Args {
	args := yaml.ParseArgs(words)
	for _, word := range words {
		if name, text, _ := strings.Cut(word, "="); slices.Contains(noParse, name) && args.Named.Has(name) {
			args.Named.Set(name, value.String(text))
		}
	}
	return args
}
