package feed

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/returner"
	"github.com/brine-cm/brine/internal/value"
)

const (
	// page bounds what is sent again after a crash, unless event_return_queue is larger.
	page     = 256
	maxQueue = 10000
	// defaultQueueWait stands in for Salt's waiting for ever for a queue to fill.
	defaultQueueWait = 30 * time.Second
	// A record is suspected of being the trouble once it has failed this often.
	suspectAfter = 3
	// A returner that has been idle this long is closed, so that it holds no connection and no old Python.
	idleAfter = time.Minute
)

// A feed copies one subject to one returner, in order.
type feed struct {
	Services
	subject subject
	name    string

	ledger.Copy
	saved    ledger.Copy
	failures int            // of the record that follows Position
	ahead    map[int64]bool // the events past Position that the returner has taken
	warned   bool           // of expired records

	returner returner.Returner
	release  func()
	used     time.Time
}

func (f *feed) id() string { return string(f.subject) + "/" + f.name }

func (f *feed) run(ctx context.Context) {
	insist(ctx, f.Log, func() error {
		// The leader before this one may have had other settings, and forgotten the cursor.
		err := f.Ledger.AddCopyCursors(ctx, []string{f.id()})
		if err == nil {
			f.saved, err = f.Ledger.CopyOf(f.id())
		}
		return err
	})
	f.Copy, f.ahead = f.saved, map[int64]bool{}
	defer f.close()
	for ctx.Err() == nil {
		changed := f.Ledger.Changed()
		wait, err := f.copyPage(ctx)
		if ctx.Err() == nil {
			f.setFailure(err)
		}
		if err != nil {
			f.failures++
		}
		// A master reports for itself that it cannot write to its ledger.
		if unsaved := f.save(ctx); err != nil || unsaved != nil {
			wait, changed = returner.Backoff(f.failures), nil
		}
		if err != nil || time.Since(f.used) >= idleAfter {
			f.close()
		}
		pause.Until(ctx, changed, wait)
	}
}

// save also runs while the master stops, so that an orderly restart repeats nothing.
func (f *feed) save(ctx context.Context) error {
	if f.Copy == f.saved {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	err := f.Ledger.SaveCopy(ctx, f.id(), f.Copy)
	if err == nil {
		f.saved = f.Copy
	}
	return err
}

// setFailure logs only the start and the end of an outage.
func (f *feed) setFailure(err error) {
	switch {
	case err != nil && f.Failure == "":
		f.Since = time.Now()
		f.Log.Error("a returner is failing, and will be retried from where it was", "returner", f.id(), "error", err)
	case err == nil && f.Failure != "":
		f.Log.Warn("a returner works again", "returner", f.id())
	}
	if f.Failure = ""; err != nil {
		f.Failure = f.Config.Secrets.Hide(err.Error())
	}
}

// copyPage returns how long there is nothing more to do, unless the ledger changes.
func (f *feed) copyPage(ctx context.Context) (wait time.Duration, _ error) {
	queue := 1
	if f.subject == events {
		queue = min(max(f.Config.EventReturnQueue, 1), maxQueue)
	}
	limit := max(page, queue)
	read, err := f.Ledger.Events(f.Position, limit)
	if err != nil || len(read) == 0 {
		return idleAfter, err
	} else if err := f.noticeExpired(read[0].Seq); err != nil {
		return 0, err
	}
	due := slices.DeleteFunc(slices.Clone(read), func(e ledger.Event) bool { return f.kindOf(e) == unwanted || f.ahead[e.Seq] })
	for batch := range slices.Chunk(due, queue) {
		if len(batch) < queue && len(read) < limit {
			if wait := cmp.Or(f.Config.EventReturnQueueWait, defaultQueueWait) - time.Since(batch[0].At); wait > 0 {
				return wait, nil
			}
		}
		if err := f.copyBatch(ctx, batch); err != nil {
			return 0, err
		}
	}
	f.advance(read[len(read)-1].Seq)
	return 0, nil
}

func (f *feed) advance(position int64) {
	f.Position, f.failures = position, 0
	for seq := range f.ahead {
		if seq <= position {
			delete(f.ahead, seq)
		}
	}
}

// noticeExpired tells events that the ledger has deleted from numbers that it never used.
func (f *feed) noticeExpired(next int64) error {
	missed := next - f.Position - 1
	if missed == 0 || f.Position == 0 {
		return nil
	}
	first, err := f.Ledger.FirstEvent()
	if err == nil && first >= next {
		f.countExpired(missed)
		f.advance(next - 1)
	}
	return err
}

func (f *feed) countExpired(records int64) {
	if !f.warned {
		f.Log.Error("records have expired before a returner took them; see keep_jobs_seconds", "returner", f.id())
	}
	f.Expired, f.warned = f.Expired+records, true
}

func (f *feed) copyBatch(ctx context.Context, batch []ledger.Event) error {
	if len(batch) > 1 {
		if err := f.send(ctx, batch...); err == nil {
			f.advance(batch[len(batch)-1].Seq)
			return nil
		} else if !errors.Is(err, returner.ErrRefused) && f.failures < suspectAfter {
			return err
		}
	}
	for _, event := range batch {
		if f.ahead[event.Seq] {
			continue
		}
		if err := f.copyOne(ctx, event); err != nil {
			return err
		}
		f.advance(event.Seq)
	}
	return nil
}

// copyOne gives up on a record only if the returner says that it is bad, or fails on it just before and just after taking another.
func (f *feed) copyOne(ctx context.Context, event ledger.Event) error {
	err := f.send(ctx, event)
	if errors.Is(err, ledger.ErrNoJob) {
		f.countExpired(1)
		return nil
	} else if err == nil {
		return nil
	}
	if !errors.Is(err, returner.ErrRefused) {
		if f.failures < suspectAfter || !f.takesAnother(ctx, event) {
			return err
		}
		if err = f.send(ctx, event); err == nil || ctx.Err() != nil {
			return err
		}
	}
	f.Log.Error("a returner refuses a record, which is left out of its copy", "returner", f.id(), "tag", event.Tag, "error", err)
	f.Refused++
	return nil
}

// takesAnother sends, out of turn, a recent record of the same kind as the one that fails.
func (f *feed) takesAnother(ctx context.Context, failing ledger.Event) bool {
	last, err1 := f.Ledger.LastEvent()
	recent, err2 := f.Ledger.Events(max(failing.Seq, last-page), page)
	recent = slices.DeleteFunc(recent, func(e ledger.Event) bool { return f.kindOf(e) != f.kindOf(failing) || f.ahead[e.Seq] })
	if err1 != nil || err2 != nil || len(recent) == 0 {
		return false
	}
	other := recent[rand.N(len(recent))]
	if f.send(ctx, other) != nil {
		return false
	}
	f.ahead[other.Seq] = true
	return true
}

func (f *feed) open() error {
	if f.used = time.Now(); f.returner != nil {
		return nil
	}
	env, release, err := f.Env()
	if err != nil {
		return err
	}
	env.SetPillar(value.NewMap()) // a master's returners are set in its configuration
	if f.returner, err = returner.Open(env, f.name); err != nil {
		release()
		return err
	}
	f.release = release
	return nil
}

func (f *feed) close() {
	if f.returner != nil {
		f.returner.Close()
		f.release()
		f.returner = nil
	}
}
