package cli

import (
	"context"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/syndic"
)

func syndicCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "syndic [flags]",
		Short:   "Put this machine's master below another (salt-syndic)",
		Example: "  brine syndic -c /etc/salt -l info",
		Args:    cobra.NoArgs,
	}
	f := addDaemonFlags(command, p)
	command.RunE = func(command *cobra.Command, _ []string) error {
		own, up, err := config.LoadSyndic(f.source("salt-syndic"))
		if err != nil {
			return err
		}
		daemon := &syndic.Daemon{Own: own}
		probe := func(context.Context) readiness { return readiness{os.Getpid(), daemon.Obstacle()} }
		return f.serve(command.Context(), up, probe, func(ctx context.Context, log *slog.Logger) error { return daemon.Run(ctx, up, log) })
	}
	return command
}
