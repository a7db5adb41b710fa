package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/value"
)

func pythonCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "python [flags] SCRIPT [ARGUMENT...]",
		Short:   "Run a Python script that imports salt.client, or write that package to a folder",
		Example: "  brine python report.py\n  brine python --salt --write /opt/brine-python",
	}
	flags := command.Flags()
	flags.SetInterspersed(false)
	folder := flags.String("write", "", "write the package salt into this folder, for PYTHONPATH, and run nothing")
	asSalt := flags.Bool("salt", false, "use the folders that Brine has under Salt's names, such as /etc/salt")
	dir := flags.String("config-dir", "", "the configuration folder of a client that names none")
	command.RunE = func(_ *cobra.Command, words []string) error {
		if (*folder == "") == (len(words) == 0) {
			return usagef("name either a script, or a folder with --write")
		}
		settings := &settingsFlags{product: p, dir: *dir, overrides: value.NewMap()}
		if *asSalt {
			settings.product = "salt"
		}
		source := settings.source("")
		binary, err := os.Executable()
		if err != nil {
			return err
		}
		home := python.Home{Binary: binary, Product: source.Product, ConfigDir: "/etc/" + source.Product}
		if source.Dir != "" {
			home.ConfigDir = absolute(source.Dir)
		}
		if *folder == "" {
			return runScript(home, words)
		}
		_, taken := os.Stat(filepath.Join(*folder, "salt"))
		if _, ours := os.Stat(filepath.Join(*folder, python.HomeFile)); taken == nil && ours != nil {
			return fmt.Errorf("%s already holds a package salt that is not Brine's; name another folder", *folder)
		}
		return python.WriteLibrary(*folder, home)
	}
	return command
}

func runScript(home python.Home, words []string) error {
	dir, err := os.MkdirTemp("", "brine-python-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := python.WriteLibrary(dir, home); err != nil {
		return err
	}
	path := dir
	if more := os.Getenv("PYTHONPATH"); more != "" {
		path += ":" + more
	}
	// The terminal interrupts the script too, which decides what follows.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	script := exec.CommandContext(ctx, "python3", words...)
	script.Cancel = func() error { return script.Process.Signal(syscall.SIGTERM) }
	script.Env, script.Stdin, script.Stdout, script.Stderr = append(os.Environ(), "PYTHONPATH="+path), os.Stdin, os.Stdout, os.Stderr
	err = script.Run()
	if ended, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit(max(ended.ExitCode(), job.ExitFailure))
	}
	return err
}
