package dispatch

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// A shorter timeout would give up on a minion that is merely a network's width away.
const minTimeout = time.Second

// Submit resolves a job's target, commits the job, and sends it.
func (d *Dispatcher) Submit(ctx context.Context, s *wire.Submission) (*wire.Receipt, error) {
	order, err := d.Prepare(s)
	if err != nil {
		return nil, err
	}
	return d.Commit(ctx, order, s.GetPreview())
}

// Commit stores and sends a prepared job. A preview only gets its receipt.
func (d *Dispatcher) Commit(ctx context.Context, order ledger.Order, preview bool) (*wire.Receipt, error) {
	receipt := &wire.Receipt{Minions: order.Minions, Missing: order.Missing}
	if preview || len(order.Minions) == 0 {
		return receipt, nil
	}
	offers, err := d.ledger.Submit(ctx, order)
	if errors.Is(err, sqldb.ErrInDoubt) {
		return nil, fmt.Errorf("look for the job %s before you send it again: %w", order.Job.GetJid(), err)
	} else if err != nil {
		return nil, fmt.Errorf("the job was not sent, because the ledger could not store it: %w", err)
	}
	d.Send(offers)
	receipt.Jid = order.Job.GetJid()
	return receipt, nil
}

// Prepare resolves a submission into what the ledger commits.
func (d *Dispatcher) Prepare(s *wire.Submission) (order ledger.Order, err error) {
	spec := s.GetJob()
	if spec == nil || len(spec.GetCalls()) == 0 && !s.GetPreview() {
		return order, errors.New("the job names no function")
	}
	order = ledger.Order{
		Job: spec, Timeout: d.config.Timeout, TTL: milliseconds(s.GetTtlMs()),
		BatchWait: milliseconds(s.GetBatchWaitMs()), Failhard: s.GetFailhard(),
	}
	if spec.GetTimeoutMs() > 0 {
		order.Timeout = milliseconds(spec.GetTimeoutMs())
	}
	order.Timeout = max(order.Timeout, minTimeout)
	expr, kind := spec.Tgt(), target.Kind(spec.GetTargetType())
	parsed, err := d.roster.Parse(expr, kind, spec.GetDelimiter())
	if err != nil {
		return order, err
	}
	if order.Minions, err = d.roster.Resolve(parsed); err != nil {
		return order, err
	}
	if kind == target.List {
		order.Missing = missing(expr, order.Minions)
	}
	if s.GetSubset() > 0 {
		order.Minions = d.sample(order.Minions, int(s.GetSubset()))
	}
	if len(order.Minions) > 0 && !s.GetPreview() {
		d.pinFiles(spec)
	}
	if s.GetBatch() != "" {
		order.BatchSize, err = job.BatchSize(s.GetBatch(), len(order.Minions))
	}
	return order, err
}

// pinFiles has a state run see the files as they are when it is sent, however long it queues.
// If they cannot be read, each minion reports that.
func (d *Dispatcher) pinFiles(spec *wire.Job) {
	spec.View = nil
	if slices.ContainsFunc(spec.GetCalls(), func(c *wire.Call) bool { return strings.HasPrefix(c.GetFunction(), "state.") }) {
		if snapshot, err := d.files.Current(context.Background()); err == nil {
			spec.View = &wire.View{Files: snapshot.Digest}
		}
	}
}

func milliseconds(count int64) time.Duration { return time.Duration(count) * time.Millisecond }

func missing(list value.Value, sorted []string) (absent []string) {
	for _, id := range value.CommaList(list) {
		if _, found := slices.BinarySearch(sorted, id); !found && !slices.Contains(absent, id) {
			absent = append(absent, id)
		}
	}
	return absent
}

// sample picks minions at random, those that are connected first.
func (d *Dispatcher) sample(minions []string, count int) []string {
	rand.Shuffle(len(minions), func(i, j int) { minions[i], minions[j] = minions[j], minions[i] })
	var here, away []string
	for _, minion := range minions {
		if d.Connected(minion) {
			here = append(here, minion)
		} else {
			away = append(away, minion)
		}
	}
	picked := append(here, away...)[:min(count, len(minions))]
	slices.Sort(picked)
	return picked
}
