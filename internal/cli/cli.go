// Package cli is Brine's command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/minion"
)

// product is "salt" or "brine", after the program's name. It names the default folders.
type product string

// saltCommand returns the command that a link with one of Salt's names stands for, or nil.
func saltCommand(name string) *cobra.Command {
	const p = product("salt")
	switch name {
	case "salt":
		return execCommand(p)
	case "salt-api":
		return apiCommand(p)
	case "salt-call":
		return callCommand(p)
	case "salt-cp":
		return copyCommand(p)
	case "salt-key":
		return keyCommand(p)
	case "salt-master":
		return masterCommand(p)
	case "salt-minion":
		return minionCommand(p)
	case "salt-run":
		return runCommand(p)
	case "salt-syndic":
		return syndicCommand(p)
	}
	return nil
}

func brineCommand() *cobra.Command {
	const p = product("brine")
	root := &cobra.Command{
		Use:     "brine",
		Short:   "Brine runs Salt state trees on a fleet of Linux machines",
		Example: "  brine demo\n  brine call --local --file-root ./salt state.apply test=True\n  brine exec '*' test.ping",
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	root.AddCommand(
		apiCommand(p),
		backupCommand(p),
		callCommand(p),
		checkCommand(p),
		copyCommand(p),
		demoCommand(),
		doctorCommand(p),
		execCommand(p),
		jobsCommand(p),
		keyCommand(p),
		masterCommand(p),
		migrateCommand(p),
		minionCommand(p),
		planCommand(p),
		pythonCommand(p),
		pythonRequestCommand(),
		readyCommand(p),
		restoreCommand(p),
		rolloutCommand(p),
		runCommand(p),
		syndicCommand(p),
		simulateCommand(),
		versionCommand(),
		whyCommand(p),
	)
	return root
}

// rootFor spares a job's process the making of every other command.
func rootFor(args []string) *cobra.Command {
	if len(args) > 1 && args[0] == "brine" && args[1] == minion.ChildCommand {
		root := &cobra.Command{Use: "brine"}
		root.AddCommand(childCommand())
		return root
	}
	return rootCommand(filepath.Base(args[0]))
}

// rootCommand returns the commands of a program with the given name.
func rootCommand(name string) *cobra.Command {
	if root := saltCommand(name); root != nil {
		addLackedFlags(root)
		root.CompletionOptions.DisableDefaultCmd = true // "completion" may be a minion's id
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: name}
		root.Example = strings.ReplaceAll(root.Example, "  brine "+root.Name(), "  "+name)
		root.Short = strings.TrimSuffix(root.Short, " ("+name+")")
		root.Use = name + root.Use[len(root.Name()):]
		return withVersionFlags(root)
	}
	root := brineCommand()
	for _, command := range root.Commands() {
		addLackedFlags(command)
	}
	addCobrasCommands(root)
	return withVersionFlags(root)
}

const versionsFlag = "versions-report"

func withVersionFlags(root *cobra.Command) *cobra.Command {
	root.Version = versionText()
	root.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	root.PersistentFlags().BoolP(versionsFlag, "V", false, "print the versions of Brine and of what it is built from")
	root.InitDefaultVersionFlag()
	return root
}

// addCobrasCommands adds help and completion early, to give them examples.
func addCobrasCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Example = "  brine help rollout status"
		case "completion":
			command.Example = "  brine completion bash > /etc/bash_completion.d/brine"
			for _, shell := range command.Commands() {
				shell.Example = fmt.Sprintf("  brine completion %s > brine.%[1]s", shell.Name())
			}
		}
	}
}

// Main runs the command that args name, and returns its exit code.
func Main(args []string) int {
	root := rootFor(args)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(args[1:])
	// Whatever fails before a command starts is a fault in how it was called.
	started := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		started = true
		if report, _ := command.Flags().GetBool(versionsFlag); report { // a job's process lacks the flag
			writeVersions(os.Stdout)
			return exitCode(0)
		}
		return refuseLackedFlags(command.Flags())
	}
	command, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", command.CommandPath(), advise(err))
	if _, misused := errors.AsType[usageError](err); misused || !started {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", command.CommandPath())
		return job.ExitUsage
	}
	return job.ExitFailure
}

// exitCode ends a command that has already said all that there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

func exit(code int) error {
	if code == 0 {
		return nil
	}
	return exitCode(code)
}

// unlessInterrupted hides an error that only says that the user has stopped the command.
func unlessInterrupted(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return exit(job.ExitDetached)
	}
	return err
}

type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }
