package minion

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// The jobs that the daemon starts itself: on a schedule, at its start, and for the mine.

func (d *daemon) user() string { return cmp.Or(d.config.User, "root") }

// bestNode returns the node of the first master that is connected, or else that of the current or the first master.
func (d *daemon) bestNode() *node {
	for _, s := range d.sessions {
		if s.connected.Load() {
			return s.node
		}
	}
	if s := d.current.Load(); s != nil {
		return s.node
	}
	return d.nodes[0]
}

// launchOwn starts a job that no master sent.
func (d *daemon) launchOwn(ctx context.Context, n *node, spec *wire.Job, deliver bool) (journal.Key, error) {
	for {
		jid := job.ID(spec.GetJid())
		err := d.launch(ctx, n, &journal.Record{Job: spec, Deliver: deliver && n.link != nil})
		if !errors.Is(err, journal.ErrSeen) {
			return journal.Key{JID: jid}, err
		}
		spec.Jid = string(job.NextID(time.Now(), jid))
	}
}

// settleOwn waits for one of the daemon's own jobs. If no master is to have its result, it logs a failure and forgets the job.
func (d *daemon) settleOwn(name string, key journal.Key) {
	d.book.Await(key)
	record, _, err := d.book.Read(key)
	if err != nil || record.GetDeliver() {
		return
	}
	if result := cmp.Or(record.GetResult(), resultOfDeath(record)); result.Outcome().State != job.Succeeded {
		// Other results are left out, because they may be large or hold secrets.
		reason, _ := wire.Readable(result.GetValue()).(value.String)
		d.log.Warn("a job of the minion's own did not succeed", "job", name, "state", result.GetState(),
			"retcode", result.GetRetcode(), "reason", reason[:min(len(reason), 200)])
	}
	_ = d.book.Acknowledge(key) // else tidy does
}
