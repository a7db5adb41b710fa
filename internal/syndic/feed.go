package syndic

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/wire"
)

const eventPage = 64

// feed tells one upper ledger what happens in this one. Returns and events come from the
// event log, from the position that the upper ledger holds. Other states come from watching open jobs.
type feed struct {
	ledger  *ledger.Ledger
	upper   string
	out     *outbox
	census  *census
	watched map[job.ID]int64 // each job's revision at the last look
}

// resume starts where the upper ledger left off. One that has never heard of this ledger is not told its past.
func (f *feed) resume(mark *wire.Bookmark) (err error) {
	if f.out.position, err = f.ledger.LastEvent(); err != nil {
		return err
	}
	if mark.GetLowerLedger() == f.ledger.ID {
		f.out.position = min(f.out.position, mark.GetPosition())
	}
	if err := f.out.flush(); err != nil { // the first message only says where this starts
		return err
	}
	for _, ref := range mark.GetOpen() {
		jid, err := f.ledger.JobCalled(f.upper, ref)
		if err == nil {
			_, err = f.ledger.JobRef(f.upper, jid)
		}
		switch {
		case errors.Is(err, ledger.ErrNoJob):
			f.out.job(&wire.JobNews{Ref: ref, Unknown: true})
		case err != nil:
			return err
		default:
			f.watched[jid] = 0
		}
	}
	return nil
}

func (f *feed) run(ctx context.Context, relayed <-chan job.ID, refused <-chan []string) error {
	for {
		changed := f.ledger.Changed()
		if err := cmp.Or(f.tellEvents(), f.tellStates(), f.census.take(false), f.out.flush()); err != nil {
			return err
		}
		time.Sleep(feedRest)
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		case <-time.After(f.census.wait()):
		case minions := <-refused:
			f.census.refused(minions)
		case jid := <-relayed:
			f.watch(jid)
		}
		for range len(relayed) {
			f.watch(<-relayed)
		}
	}
}

func (f *feed) watch(jid job.ID) {
	if _, already := f.watched[jid]; !already {
		f.watched[jid] = 0
	}
}

func (f *feed) tellEvents() error {
	last, err := f.ledger.LastEvent()
	for err == nil && f.out.err == nil && f.out.position < last {
		var entries []ledger.Entry
		if entries, err = f.ledger.Entries(f.out.position, eventPage); len(entries) == 0 {
			break
		}
		for _, entry := range entries {
			if err := f.tellEvent(entry); err != nil && !errors.Is(err, ledger.ErrNoJob) { // a job may expire before its events do
				return err
			}
			f.out.position = entry.Seq
		}
	}
	return err
}

func (f *feed) tellEvent(entry ledger.Entry) error {
	part := strings.Split(entry.Tag, "/")
	switch {
	case entry.Minion == ledger.Master, entry.Minion == "" && len(part) > 2 && part[0] == "salt" && (part[1] == "run" || part[1] == "wheel"):
		return nil // what runs on this master may show its pillar and keys
	case entry.Return != "":
		result, err := f.ledger.Result(entry.Return, entry.Minion)
		if result == nil {
			return err
		}
		result.Findings = nil
		return f.tellJob(entry.Return, false, []*wire.TargetNews{{Minion: entry.Minion, Result: result, Returned: true}})
	case entry.Minion == "" && len(part) == 4 && entry.Tag == "salt/job/"+part[2]+"/new":
		return f.tellNewJob(job.ID(part[2]))
	case len(entry.Data) > ledger.MaxForwardedEvent:
		return nil
	}
	if entry.Minion != "" {
		if err := f.census.introduce(entry.Minion); err != nil {
			return err
		}
	}
	f.out.event(&wire.EventNews{Seq: entry.Seq, Minion: entry.Minion, Tag: strings.ToValidUTF8(entry.Tag, "?"), Data: entry.Data})
	return nil
}

func (f *feed) tellNewJob(jid job.ID) error {
	f.watch(jid)
	if ref, err := f.ledger.JobRef(f.upper, jid); err != nil || ref.GetRelayed() {
		return err
	}
	targets, err := f.ledger.Targets(jid, 0)
	news := make([]*wire.TargetNews, len(targets))
	for i, target := range targets {
		news[i] = &wire.TargetNews{Minion: target.Minion, Result: &wire.Result{State: string(job.Pending)}}
	}
	return cmp.Or(err, f.tellJob(jid, true, news))
}

func (f *feed) tellStates() error {
	for _, jid := range slices.Sorted(maps.Keys(f.watched)) {
		targets, open, err := f.ledger.Unreturned(jid, f.watched[jid])
		var news []*wire.TargetNews
		for _, target := range targets {
			if f.watched[jid] = max(f.watched[jid], target.Revision); target.State != job.Pending {
				news = append(news, &wire.TargetNews{Minion: target.Minion, Result: &wire.Result{State: string(target.State)}, Pid: target.PID})
			}
		}
		if err = cmp.Or(err, f.tellJob(jid, false, news)); err != nil && !errors.Is(err, ledger.ErrNoJob) {
			return err
		}
		if !open {
			delete(f.watched, jid)
		}
	}
	return nil
}

func (f *feed) tellJob(jid job.ID, published bool, targets []*wire.TargetNews) error {
	if len(targets) == 0 {
		return nil
	}
	ref, err := f.ledger.JobRef(f.upper, jid)
	var spec *wire.Job
	if err == nil && !ref.GetRelayed() {
		spec, err = f.copyOf(jid)
	}
	for _, target := range targets {
		err = cmp.Or(err, f.census.introduce(target.GetMinion()))
	}
	if err != nil {
		return err
	}
	for some := range slices.Chunk(targets, ledger.MaxUpwardParts) {
		f.out.job(&wire.JobNews{Ref: ref, Job: spec, Published: published, Targets: some})
	}
	return nil
}

// copyOf returns a job as it goes up: with its secrets masked, as they are stored.
func (f *feed) copyOf(jid job.ID) (*wire.Job, error) {
	spec, err := f.ledger.Job(jid)
	if err != nil {
		return nil, err
	}
	if spec.Sealed, spec.View = nil, nil; proto.Size(spec) > ledger.MaxCopiedJob {
		for _, call := range spec.GetCalls() {
			call.Positional, call.Named = nil, nil
		}
	}
	if proto.Size(spec) > ledger.MaxCopiedJob {
		spec.Target, spec.Metadata = nil, nil
	}
	return spec, nil
}
