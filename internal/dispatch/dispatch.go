// Package dispatch gets jobs from the ledger to the minions, and their results back.
package dispatch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/roster"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	tick        = 250 * time.Millisecond
	slowestTick = time.Second
	// A shorter timeout would give up on a minion that is merely a network's width away.
	minTimeout = time.Second
	// Each offer on its way has a goroutine and a buffer, which the next can reuse if these are let go first.
	pushesAtOnce = 32
)

// Dispatcher holds the minions' open streams. All else is in the ledger.
type Dispatcher struct {
	config *config.Master
	ledger *ledger.Ledger
	roster *roster.Roster
	files  *fileserver.Server
	log    *slog.Logger

	mu       sync.Mutex
	sessions map[string]*session
	stopping bool
	others   presence
}

// New returns a dispatcher with no minions connected.
func New(c *config.Master, l *ledger.Ledger, r *roster.Roster, files *fileserver.Server, log *slog.Logger) *Dispatcher {
	return &Dispatcher{config: c, ledger: l, roster: r, files: files, log: log, sessions: map[string]*session{}}
}

// Run advances deadlines and batches until ctx ends. Only the leading master does.
func (d *Dispatcher) Run(ctx context.Context) error {
	failing, rest := false, tick
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(rest):
		}
		began := time.Now()
		offers, err := d.ledger.Advance(ctx, d.config.LostAfter)
		if err == nil {
			d.Send(offers)
		} else if !failing && ctx.Err() == nil {
			d.log.Error("cannot advance jobs, and will keep trying", "error", err)
		}
		// Each look reads every open target, so with thousands of them it is taken less often.
		failing, rest = err != nil, min(max(tick, 30*time.Since(began)), slowestTick)
	}
}

// Sessions counts the minions that are connected to this master.
func (d *Dispatcher) Sessions() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.sessions)
}

// Stopping says that the streams which now end do so because of the master,
// so that their minions get the grace period when it starts again.
func (d *Dispatcher) Stopping() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stopping = true
}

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

// Send passes committed offers to the minions that are connected. The others get theirs when they connect.
func (d *Dispatcher) Send(offers []ledger.Offer) {
	if !d.ledger.Shared() { // else every master finds them in the ledger, this one too
		d.push(offers)
	}
}

func (d *Dispatcher) push(offers []ledger.Offer) {
	for some := range slices.Chunk(offers, pushesAtOnce) {
		d.mu.Lock()
		for _, offer := range some {
			if s := d.sessions[offer.Minion]; s != nil {
				s.push(offer)
			}
		}
		d.mu.Unlock()
		runtime.Gosched()
	}
}

// ChangeKeys changes keys in the ledger, and closes the stream of each that is no longer accepted.
func (d *Dispatcher) ChangeKeys(ctx context.Context, keys []*wire.Key) ([]*wire.Key, error) {
	changed, err := d.ledger.ChangeKeys(ctx, keys)
	if err != nil {
		return nil, err
	}
	for _, key := range changed {
		d.endIfRevoked(key.GetMinion())
	}
	return changed, nil
}

// SeedKey is the ledger's SeedKey, and disconnects the holder of the key that it replaces.
func (d *Dispatcher) SeedKey(ctx context.Context, peer identity.Peer, force bool) (kept identity.Status, err error) {
	if kept, err = d.ledger.SeedKey(ctx, peer, force); err == nil && kept == "" {
		d.endIfRevoked(peer.ID)
	}
	return kept, err
}

func (d *Dispatcher) endIfRevoked(minion string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if s := d.sessions[minion]; s != nil {
		if status, _ := d.ledger.KeyStatus(s.peer); status != identity.Accepted {
			s.end(ledger.ErrNotAccepted)
		}
	}
}
