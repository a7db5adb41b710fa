package master

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/control"
	"github.com/brine-cm/brine/internal/dispatch"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/metrics"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/sqldb"
)

const (
	// salt-key holds the ledger for a moment while no master runs.
	lockPatience = 5 * time.Second
	rejoinDelay  = time.Second
)

// Run is the master daemon. It keeps nothing only in memory, so it may as well be killed as stopped.
// One that has lost its place on a shared ledger starts afresh.
func Run(ctx context.Context, c *config.Master, log *slog.Logger) error {
	figures := metrics.New()
	stop, err := figures.Listen(c, log)
	if err != nil {
		return err
	}
	defer stop()
	for complaint := ""; ; {
		err := runTerm(ctx, c, figures, log)
		if ctx.Err() != nil {
			return nil
		} else if !errors.Is(err, sqldb.ErrUnavailable) {
			return err
		}
		if err.Error() != complaint || errors.Is(err, ledger.ErrDeposed) {
			log.Error("not serving, and trying again; if this lasts, start PostgreSQL or correct 'ledger'", "reason", err)
		}
		complaint = err.Error()
		refuseAWhile(ctx, c, err)
	}
}

func runTerm(ctx context.Context, c *config.Master, figures *metrics.Metrics, log *slog.Logger) error {
	cluster, err := identity.LoadKey(filepath.Join(c.PKIDir, identity.ClusterKeyFile))
	if err != nil {
		return err
	}
	book, err := openLedger(ctx, c)
	if err != nil {
		return err
	}
	defer book.Close()
	if err := book.Join(ctx, identity.Fingerprint(identity.Public(cluster))); err != nil {
		return err
	}
	err = serve(ctx, c, cluster, book, figures, log)
	_ = book.Leave(context.WithoutCancel(ctx)) // else the lease lapses
	return err
}

func openLedger(ctx context.Context, c *config.Master) (*ledger.Ledger, error) {
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(50 * time.Millisecond) {
		book, err := ledger.Open(ctx, ledger.PlaceOf(c))
		if !errors.Is(err, host.ErrLocked) {
			return book, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("a master is already running on %s; give each master its own root_dir", c.DataDir)
		}
	}
}

// refuseAWhile tells commands why the master is not serving.
func refuseAWhile(ctx context.Context, c *config.Master, reason error) {
	if socket, err := listenForCommands(c); err == nil {
		server := control.NewRefusal(reason)
		defer server.Stop()
		go func() { _ = server.Serve(socket) }() // without it, commands say that no master runs
	}
	pause.For(ctx, rejoinDelay)
}

// asLeader does what only one master may do at a time, once this one leads.
func asLeader(ctx context.Context, book *ledger.Ledger, duty func(context.Context) error) error {
	select {
	case <-book.Leads():
		return duty(ctx)
	case <-ctx.Done():
		return nil
	}
}

// watchRenewals returns a function that logs the first failure in a row, and the success that follows.
// Once the lease has lapsed it sends the minions away, because other masters may still reach the database.
func watchRenewals(lease time.Duration, dispatcher *dispatch.Dispatcher, log *slog.Logger) func(error) {
	failing, renewed := false, time.Now()
	return func(err error) {
		if err != nil && !failing {
			log.Error("cannot renew this master's lease, and will keep trying", "error", err)
		} else if err == nil && failing {
			log.Warn("the ledger's database is back")
		}
		if failing = err != nil; !failing {
			renewed = time.Now()
		} else if time.Since(renewed) > lease {
			dispatcher.Dismiss(err)
		}
	}
}
