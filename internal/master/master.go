// Package master puts a master together, and runs it.
package master

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/brine-cm/brine/internal/access"
	"github.com/brine-cm/brine/internal/autoapply"
	"github.com/brine-cm/brine/internal/builtin"
	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/console"
	"github.com/brine-cm/brine/internal/control"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/dispatch"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/gateway"
	"github.com/brine-cm/brine/internal/gitfs"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/metrics"
	"github.com/brine-cm/brine/internal/orch"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/reactor"
	"github.com/brine-cm/brine/internal/returner/feed"
	"github.com/brine-cm/brine/internal/roster"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/syndic"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const expiryInterval = time.Minute

// serve is one term of a master on the ledger.
func serve(ctx context.Context, c *config.Master, cluster ed25519.PrivateKey, book *ledger.Ledger, figures *metrics.Metrics, log *slog.Logger) error {
	sealer, err := identity.NewSealer(cluster)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(c.FileRoots, func(root config.Root) bool { return root.Env == "__env__" }) {
		log.Warn(c.Errorf("file_roots", "a master does not serve __env__; list each environment").Error())
	}

	modules := builtin.Registry()
	minions := roster.New(c, book, sealer, modules, log)
	book.Conceal = minions.Conceal
	states, pillar := fileserver.New(c, book), fileserver.NewPillar(c, book, sealer)
	states.Escapes = &files.Escapes{Log: log}
	if states.Git, pillar.Git, err = gitfs.New(&c.Minion, log); err != nil {
		return err
	}
	minions.Git = pillar.Git
	dispatcher := dispatch.New(c, book, minions, states, log)
	services := &runner.Services{
		Config: c, Ledger: book, Sealer: sealer, Roster: minions, Files: states, Dispatcher: dispatcher, Modules: modules, Log: log,
	}
	services.AnnounceFetches(ctx)
	auto, err := autoapply.New(services, pillar)
	if err != nil {
		return err
	}
	feeds, err := feed.New(ctx, feed.Services{Config: c, Ledger: book, Log: log, Env: func() (*decl.Env, func(), error) {
		return services.LocalEnv("", modules)
	}})
	if err != nil {
		return err
	}
	runners := runner.New(services, orch.Module(services), auto.Module(), console.Module(services, auto), feeds.Module())
	minions.Runners = runners
	reactors := reactor.New(runners)
	if book.Leading() { // so that a new reactor misses no minion's start
		if err := reactors.Open(ctx); err != nil {
			return err
		}
	}
	publishers, err1 := access.ParsePublishers(c)
	logins, err2 := access.NewLogins(c, book, log)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	gate := &access.Gate{Roster: minions, Dispatcher: dispatcher, Runners: runners, Publishers: publishers}
	controls := control.Services{
		Gate: gate, Logins: logins, SudoACL: c.SudoACL, OpenHooks: c.REST.Get("webhook_disable_auth") == value.Bool(true),
		Ledger: book, Dispatcher: dispatcher, Runners: runners, Metrics: figures,
		Git: []*gitfs.Set{states.Git, pillar.Git}, Fingerprint: identity.Fingerprint(identity.Public(cluster)),
	}
	commands, guests := control.NewServer(controls), control.NewGuestServer(controls)
	wire.RegisterLowerServer(commands, &syndic.Lower{Ledger: book, Dispatcher: dispatcher, Log: log})
	fleet, err := gateway.NewServer(gateway.Services{
		Config: c, Ledger: book, Roster: minions, Files: states, Pillar: pillar, AutoApply: auto, Dispatcher: dispatcher, Log: log,
		Gate: gate,
	}, cluster)
	if err != nil {
		return err
	}

	doors, err := listen(c)
	if err != nil {
		return err
	}
	log.Info("listening", "address", doors.port.Addr(), "fingerprint", identity.Fingerprint(identity.Public(cluster)))
	if !c.HasFiles() {
		log.Warn(fmt.Sprintf("%s does not exist, so the defaults apply; set 'master' on each minion to this machine, and accept its key with: %s -a ID",
			c.Opts.Text("conf_file"), client.Command(&c.Minion, "key")))
	}
	detach := figures.Attach(metrics.Sources{
		Ledger: book, Dispatcher: dispatcher, Roster: minions, Reactors: reactors, AutoApply: auto,
		Ready: func() bool { return control.Obstacle(context.Background(), book) == "" },
	})
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return commands.Serve(doors.socket) })
	if doors.guests != nil {
		group.Go(func() error { return guests.Serve(doors.guests) })
	}
	group.Go(func() error { return fleet.Serve(doors.port) })
	group.Go(func() error { return book.Attend(ctx, watchRenewals(c.LedgerLease, dispatcher, log)) })
	group.Go(func() error { return dispatcher.Relay(ctx) })
	group.Go(func() error { return runners.Run(ctx) })
	for _, duty := range []func(context.Context) error{dispatcher.Run, runners.RunSchedule, reactors.Run, feeds.Run} {
		group.Go(func() error { return asLeader(ctx, book, duty) })
	}
	group.Go(func() error { return auto.Run(ctx) })
	group.Go(func() error { return states.Git.Run(ctx) })
	group.Go(func() error { return pillar.Git.Run(ctx) })
	group.Go(func() error { return expire(ctx, c, book, log, states, pillar) })
	<-ctx.Done()
	detach()
	dispatcher.Stopping()
	commands.Stop()
	guests.Stop()
	fleet.Stop()
	return group.Wait()
}

func expire(ctx context.Context, c *config.Master, book *ledger.Ledger, log *slog.Logger, trees ...*fileserver.Server) error {
	interval := expiryInterval
	if c.KeepJobs > 0 {
		interval = max(time.Second, min(interval, c.KeepJobs))
	}
	for {
		if !pause.For(ctx, interval) {
			return nil
		}
		var err error
		for _, tree := range trees {
			err = errors.Join(err, tree.Expire(ctx))
		}
		if c.KeepJobs > 0 && book.Leading() {
			err = errors.Join(err, book.Expire(ctx, time.Now().Add(-c.KeepJobs)))
		}
		if err != nil && ctx.Err() == nil {
			log.Error("cannot delete old records", "error", err)
		}
	}
}
