package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/brine-cm/brine/internal/demo"
)

func demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo [flags]",
		Short: "Apply an example tree to a master and three minions in a temporary folder",
		Long: "Start a real master and three real minions in a temporary folder, apply an example tree,\n" +
			"have auto-apply push one change, and clean up.\n" +
			"It needs no root, listens only on loopback, and changes nothing outside that folder.",
		Example: "  brine demo\n  brine demo --keep",
		Args:    cobra.NoArgs,
	}
	d := demo.Demo{Out: os.Stdout}
	command.Flags().BoolVar(&d.Keep, "keep", false, "leave the fleet up until Ctrl-C, and print the console's login and commands to try")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if d.Binary, err = os.Executable(); err != nil {
			return err
		}
		d.Color = os.Getenv("NO_COLOR") == "" && term.IsTerminal(int(os.Stdout.Fd()))
		// A closed terminal or pipe must not skip the cleaning up either.
		ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
		defer stop()
		return unlessInterrupted(ctx, d.Run(ctx))
	}
	return command
}
