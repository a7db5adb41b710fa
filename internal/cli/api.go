package cli

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/rest"
)

func apiCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "api [flags]",
		Short:   "Serve the REST API and the web console of this machine's master (salt-api)",
		Example: "  brine api -c /etc/salt -l info",
		Args:    cobra.NoArgs,
	}
	f := addDaemonFlags(command, p)
	command.RunE = func(command *cobra.Command, _ []string) error {
		source := f.source("salt-api")
		c, err := config.LoadMaster(source)
		if err != nil {
			return err
		}
		// The settings are the master's, whose log and pid file are taken.
		own := func(key, fallback string) string { return filepath.Join(c.RootDir, cmp.Or(c.Opts.Text(key), fallback)) }
		if !source.Overrides.Has("log_file") {
			c.LogFile = own("api_logfile", "/var/log/"+c.Source().Product+"/api")
		}
		if !source.Overrides.Has("pidfile") {
			c.PIDFile = own("api_pidfile", "/var/run/"+c.Source().Product+"-api.pid")
		}
		daemon := &rest.Daemon{Config: c}
		probe := func(context.Context) readiness { return readiness{os.Getpid(), daemon.Obstacle()} }
		return f.serve(command.Context(), &c.Minion, probe, func(ctx context.Context, log *slog.Logger) error {
			return adviseListen(c, "the API's 'host'", "the API's 'port'", daemon.Run(ctx, log))
		})
	}
	return command
}
