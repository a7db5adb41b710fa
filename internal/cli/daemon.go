package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"os/user"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/master"
	"github.com/brine-cm/brine/internal/minion"
)

type daemonFlags struct {
	settings      *settingsFlags
	detach        bool
	pidFile, user string
}

func addDaemonFlags(command *cobra.Command, p product) *daemonFlags {
	flags := command.Flags()
	f := &daemonFlags{settings: addSettingsFlags(flags, p)}
	flags.BoolVarP(&f.detach, "daemon", "d", false, "run in the background")
	flags.StringVar(&f.pidFile, "pid-file", "", "the file to write the process id to")
	flags.StringVarP(&f.user, "user", "u", "", "the user that the daemon must be running as")
	return f
}

func (f *daemonFlags) source(saltName string) config.Source {
	f.settings.override("user", f.user)
	if f.pidFile != "" {
		f.settings.override("pidfile", absolute(f.pidFile))
	}
	return f.settings.source(saltName)
}

// serve runs a daemon until it is told to stop.
func (f *daemonFlags) serve(ctx context.Context, c *config.Minion, probe readyProbe, run func(context.Context, *slog.Logger) error) error {
	log, err := newLog(c, true)
	if err != nil {
		return err
	}
	if err := checkUser(c); err != nil {
		return err
	}
	starter := takeStarter()
	if f.detach && starter == nil {
		return startDetached()
	}
	logWarnings(log, c, true)
	defer writePIDFile(c.PIDFile, log)()
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGINT)
	manager := takeNotifier(log)
	var notifying sync.WaitGroup
	// A minion may wait for days to be accepted, which must not hold up the machine's start.
	notifying.Go(func() { manager.run(ctx, probe, c.Opts.Text("__role") == "minion") })
	if starter != nil {
		notifying.Go(func() { releaseStarter(ctx, starter, probe, c.Opts.Text("__cli") == "salt-minion") })
	}
	defer notifying.Wait()
	defer stop()
	if err := adviseDaemon(c, run(ctx, log)); err != nil {
		log.Error(err.Error())
		if starter != nil {
			fmt.Fprint(starter, c.Secrets.Hide(err.Error()))
		}
		return exit(1)
	}
	return nil
}

// checkUser refuses to run with more rights than the configuration intends.
func checkUser(c *config.Minion) error {
	if c.User == "" || c.User == "root" || os.Geteuid() != 0 {
		return nil
	}
	if wanted, err := user.Lookup(c.User); err == nil && wanted.Uid == "0" {
		return nil
	}
	return c.Errorf("user", "Brine does not switch users by itself; start it as %s, as with User= in its systemd unit", c.User)
}

func masterCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "master [flags]",
		Short:   "Run the server that minions connect to (salt-master)",
		Example: "  brine master -c /etc/salt -l info",
		Args:    cobra.NoArgs,
	}
	f := addDaemonFlags(command, p)
	command.RunE = func(command *cobra.Command, _ []string) error {
		c, err := config.LoadMaster(f.source("salt-master"))
		if err != nil {
			return err
		}
		go boundGarbage(command.Context())
		return f.serve(command.Context(), &c.Minion, probeMaster(c), func(ctx context.Context, log *slog.Logger) error {
			return adviseListen(c, "'interface'", "'ret_port'", master.Run(ctx, c, log))
		})
	}
	return command
}

func minionCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "minion [flags]",
		Short:   "Run the agent on a managed machine (salt-minion)",
		Example: "  brine minion -c /etc/salt -l info",
		Args:    cobra.NoArgs,
	}
	f := addDaemonFlags(command, p)
	command.RunE = func(command *cobra.Command, _ []string) error {
		c, err := config.LoadMinion(f.source("salt-minion"))
		if err != nil {
			return err
		}
		return f.serve(command.Context(), c, probeMinion(c), func(ctx context.Context, log *slog.Logger) error { return minion.Run(ctx, c, log) })
	}
	return command
}

func childCommand() *cobra.Command {
	return &cobra.Command{
		Use:    minion.ChildCommand,
		Hidden: true,
		RunE: func(command *cobra.Command, _ []string) error {
			relaxCollector()
			// Once the daemon has gone, so may whatever read its standard error.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			return minion.RunChild(command.Context(), func(c *config.Minion) (*slog.Logger, error) { return newLog(c, true) })
		},
	}
}
