package minion

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	// An acknowledged job is remembered for longer than any offer of it can be on its way.
	rememberJobs = 24 * time.Hour
	// A result is kept this long for a ledger that never asks for it again.
	keepResults = 30 * 24 * time.Hour
)

type daemon struct {
	*agent
	book      *journal.Journal
	began     time.Time
	process   string
	sessions  []*session
	tasks     sync.WaitGroup
	launcher  launcher
	tables    *tables
	startedUp atomic.Bool // the startup states have been started
	refused   refusals
	// considering lets one offer be judged at a time, because two masters may send the same job.
	considering sync.Mutex
	greeted     sync.Map // of the ledgers that this process has greeted
	// current is the session that a minion which fails over has, or had last.
	current atomic.Pointer[session]
	relays  atomic.Int32 // calls that it is making for jobs
}

// Run is the minion daemon. When ctx ends it returns, and leaves the processes of its jobs running.
func Run(ctx context.Context, c *config.Minion, log *slog.Logger) error {
	d := &daemon{began: time.Now(), process: rand.Text()}
	if err := identity.CheckMinionID(c.ID); err != nil {
		return c.Errorf("id", "%w", err)
	}
	lock, err := host.LockFile(filepath.Join(c.DataDir, "minion.lock"), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, host.ErrLocked) {
		return fmt.Errorf("a minion is already running on %s; give each minion its own root_dir", c.DataDir)
	} else if err != nil {
		return err
	}
	defer lock.Close()
	if err := d.prepare(ctx, c, log); err != nil {
		return err
	}
	defer d.close()
	listener, err := wire.ListenUnix(socketPath(c))
	if err != nil {
		return err
	}
	d.recover(ctx)
	d.tasks.Go(func() { d.serveControl(ctx, listener) })
	d.tasks.Go(func() { d.tidy(ctx) })
	d.tasks.Go(func() { d.spool.Run(ctx, d.sendToReturner) })
	d.keepMine(ctx)
	d.tasks.Go(func() { d.connectToMasters(ctx) })
	d.startUnasked(ctx)
	d.tasks.Wait()
	return nil
}

func (d *daemon) prepare(ctx context.Context, c *config.Minion, log *slog.Logger) (err error) {
	if d.agent, err = newAgent(c, log); err != nil {
		return err
	}
	d.tell = d.handle
	if d.book, err = d.journal(); err != nil {
		return err
	}
	for _, n := range d.nodes {
		n.resident = true
		if n.link != nil {
			if _, err := n.link.connect(); err != nil {
				return err
			}
			d.sessions = append(d.sessions, newSession(d, n))
		}
	}
	d.tables = newTables(ctx, d)
	d.asked, d.pillarChanged = d.tables, d.tables.apply
	d.keepID()
	_, err = d.Grains(ctx)
	return err
}

// keepID saves an id that came from the host name, so that renaming the host does not make a new minion.
func (d *daemon) keepID() {
	c, machine := d.config, host.Open()
	if c.HasOwnID() || !c.IDCaching || machine.Exists(c.IDFile()) {
		return
	}
	if err := errors.Join(os.MkdirAll(c.Dir, 0o755), machine.WriteFile(c.IDFile(), strings.NewReader(c.ID), host.Attributes{})); err != nil {
		d.log.Warn("cannot save the minion's id", "error", err)
	}
}

func (d *daemon) handle(ctx context.Context, r request) error {
	switch {
	case r.Changed != nil:
		d.changed(*r.Changed)
		return nil
	case r.Spooled:
		d.spool.Wake()
		return nil
	case r.Mine:
		d.publishMine(ctx)
		return nil
	case r.Cancel != nil:
		d.launcher.cancel(*r.Cancel)
		return nil
	case r.Refresh == decl.RefreshGrains:
		if changed, err := d.reloadGrains(ctx); err != nil || !changed {
			return err
		}
		return d.refreshPillars(ctx)
	case r.Refresh == decl.RefreshPillar:
		return d.refreshPillars(ctx)
	}
	return errors.New("the minion daemon does not know this request; restart it")
}

// refreshPillars does not wait for a master that is down: its session refreshes when it reconnects.
func (d *daemon) refreshPillars(ctx context.Context) (failures error) {
	if len(d.sessions) == 0 {
		_, failures = d.nodes[0].refreshPillar(ctx)
	}
	for _, s := range d.sessions {
		failures = errors.Join(failures, s.refresh(ctx))
	}
	return failures
}

// changed tells the masters about a job whose journal file has news.
func (d *daemon) changed(key journal.Key) {
	for _, s := range d.sessions {
		s.mark(key)
	}
}

func (d *daemon) tidy(ctx context.Context) {
	for ; ctx.Err() == nil; pause.For(ctx, time.Hour) {
		err := errors.Join(d.book.Prune(time.Now().Add(-rememberJobs)), d.dropUnwanted(d.book))
		if err != nil {
			d.log.Warn("cannot tidy the journal", "error", err)
		}
	}
}

// dropUnwanted forgets the ended jobs whose results no master will take.
func (a *agent) dropUnwanted(book *journal.Journal) error {
	keys, failures := book.Keys()
	for _, key := range keys {
		record, held, err := book.Read(key)
		if err != nil || held || record.GetDeliver() && time.Since(key.JID.Time()) < keepResults {
			continue
		}
		if record.GetDeliver() {
			a.log.Warn("dropping a result that no master has taken", "jid", key.JID, "master", record.GetMaster())
		}
		failures = errors.Join(failures, book.Acknowledge(key))
	}
	return failures
}
