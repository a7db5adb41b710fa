package minion

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/journal"
	minemodule "github.com/brine-cm/brine/internal/mod/mine"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/value"
)

const (
	// minePatience is how long a change to the mine waits for a master that seems to be up.
	minePatience    = 5 * time.Second
	mineSendTimeout = 2 * time.Minute
	mineRetryDelay  = 5 * time.Second
)

// mineKeeper keeps one master's copy of the mine the same as the minion's own.
type mineKeeper struct {
	session *session
	wake    chan struct{}

	mu sync.Mutex
	// tried closes at the end of the next attempt to begin.
	tried chan struct{}
}

func newMineKeeper(s *session) *mineKeeper {
	return &mineKeeper{session: s, wake: make(chan struct{}, 1), tried: make(chan struct{})}
}

// ask has the mine sent, and returns a channel that closes once that was tried.
func (k *mineKeeper) ask() <-chan struct{} {
	k.mu.Lock()
	defer k.mu.Unlock()
	select {
	case k.wake <- struct{}{}:
	default:
	}
	return k.tried
}

func (k *mineKeeper) beginAttempt() (tried chan struct{}) {
	k.mu.Lock()
	defer k.mu.Unlock()
	tried, k.tried = k.tried, make(chan struct{})
	return tried
}

// run is the only sender, so that an older mine never overtakes a newer one.
// It leaves a master that is down alone, because the session asks again when it connects.
func (k *mineKeeper) run(ctx context.Context) {
	var retry <-chan time.Time
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-k.wake:
		case <-retry:
		}
		tried := k.beginAttempt()
		err := k.send(ctx)
		close(tried)
		if retry = nil; err != nil {
			retry = time.After(mineRetryDelay)
		}
		if err != nil && !failing && ctx.Err() == nil {
			k.session.daemon.log.Warn("cannot send the mine, and will try again", "master", k.session.node.master(), "error", err)
		}
		failing = err != nil
	}
}

func (k *mineKeeper) send(ctx context.Context) error {
	if !k.session.connected.Load() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, mineSendTimeout)
	defer cancel()
	return k.session.node.sendMine(ctx)
}

// publishMine returns once every master that is up has the mine, or has had its time.
func (d *daemon) publishMine(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, minePatience)
	defer cancel()
	var attempts []<-chan struct{}
	for _, s := range d.sessions {
		attempts = append(attempts, s.mine.ask())
	}
	for _, tried := range attempts {
		select {
		case <-tried:
		case <-ctx.Done():
		}
	}
}

// keepMine starts the tasks that run the mine functions and send their values.
func (d *daemon) keepMine(ctx context.Context) {
	if len(d.sessions) == 0 {
		d.tasks.Go(func() { d.updateMineRegularly(ctx, d.nodes[0]) })
	}
	for _, s := range d.sessions {
		d.tasks.Go(func() { s.mine.run(ctx) })
		d.tasks.Go(func() {
			select {
			case <-s.met:
				d.updateMineRegularly(ctx, s.node)
			case <-ctx.Done():
			}
		})
	}
}

func (d *daemon) updateMineRegularly(ctx context.Context, n *node) {
	interval := time.Duration(d.config.MineIntervalMinutes * float64(time.Minute))
	var last journal.Key
	for d.config.MineEnabled && ctx.Err() == nil {
		var err error
		if _, running, _ := d.book.Read(last); !running && !d.hasLeft(n) {
			last, err = d.updateMine(ctx, n)
		}
		if err != nil && ctx.Err() == nil {
			d.log.Error("cannot update the mine", "error", err)
		}
		if interval <= 0 {
			return
		}
		pause.For(ctx, max(interval, time.Second))
	}
}

// updateMine starts a mine.update job, unless there is no function for it to run.
func (d *daemon) updateMine(ctx context.Context, n *node) (journal.Key, error) {
	grains, err1 := n.Grains(ctx)
	pillar, err2 := n.Pillar(ctx)
	functions, err3 := minemodule.Configured(d.config, grains, pillar)
	if err := errors.Join(err1, err2, err3); functions.Len() == 0 {
		return journal.Key{}, err
	}
	spec, err := ownJob(d.config, d.config.User, "mine.update", value.Args{})
	if err != nil {
		return journal.Key{}, err
	}
	return d.launchOwn(ctx, n, spec, d.config.MineReturnJob)
}
