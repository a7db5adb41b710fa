package dispatch

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	grpcpeer "google.golang.org/grpc/peer"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

const maxStartGrains = 1 << 20

// maxBacklog bounds what waits to be sent to one minion. Past it the stream is
// closed, and the minion gets its jobs from the ledger when it reconnects.
const maxBacklog = 10000

var (
	errReplaced = errors.New("another process connected with this minion's key")
	errBacklog  = errors.New("the minion is not reading its stream")
)

// Stream is the master's end of a minion's session.
type Stream interface {
	Send(*wire.Down) error
	Recv() (*wire.Up, error)
}

type session struct {
	peer              identity.Peer
	stream            Stream
	address           string
	welcomed, started time.Time
	end               context.CancelCauseFunc
	ended             chan struct{}

	mu     sync.Mutex
	offers []ledger.Offer
	acks   []job.ID
	// flush sends what waits. It runs only while something does, because an idle goroutine for each minion costs memory.
	flush    func()
	flushing bool
}

// Serve carries one minion's session until it ends. The caller then closes the stream.
// The function end must cancel ctx and unblock the stream.
func (d *Dispatcher) Serve(ctx context.Context, end context.CancelCauseFunc, peer identity.Peer, stream Stream) error {
	s := &session{peer: peer, stream: stream, end: end, ended: make(chan struct{})}
	if remote, ok := grpcpeer.FromContext(ctx); ok {
		s.address, _, _ = net.SplitHostPort(remote.Addr.String()) // empty unless it is an IP address
	}
	hello, err := d.greet(s)
	if err != nil {
		return err
	}
	grains, err := wire.UnpackMap(hello.GetStartGrains(), maxStartGrains)
	if err != nil {
		d.log.Warn("leaving the grains out of a start event", "minion", peer.ID, "error", err)
	}
	// Joining comes before reading the ledger, so that no job falls between the two.
	d.join(s)
	// Leaving waits for the ledger, and must not keep the minion from hearing that its stream has ended.
	defer func() { go d.leave(ctx, s) }()
	offers, err := d.ledger.Connect(ctx, peer, ledger.Arrival{
		Started: s.started, Open: hello.GetOpen(), First: hello.GetFirst(), Grains: grains, Process: hello.GetProcess(), Address: s.address,
	})
	if err != nil {
		return err
	}
	for _, offer := range offers {
		s.push(offer)
	}
	s.enqueue(func() {
		s.flush = func() {
			if err := d.send(s); err != nil {
				end(err)
			}
		}
	})
	// A goroutine of its own would cost a tenth of all that a connection does.
	err = d.receive(ctx, s)
	return cmp.Or(context.Cause(ctx), err)
}

func (d *Dispatcher) greet(s *session) (*wire.Hello, error) {
	facts, err := d.ledger.FactsOf(s.peer.ID)
	if err != nil {
		return nil, err
	}
	s.welcomed = time.Now()
	welcome := &wire.Welcome{Capability: wire.Capability, Ledger: d.ledger.ID, KnowsGrains: facts.Grains != nil}
	if err := s.stream.Send(&wire.Down{Message: &wire.Down_Welcome{Welcome: welcome}}); err != nil {
		return nil, err
	}
	first, err := s.stream.Recv()
	if err != nil {
		return nil, err
	}
	if first.GetHello() == nil || len(first.GetHello().GetProcess()) > 64 {
		return nil, errors.New("a session starts with a hello")
	}
	// The greeting's own delay makes this late, which errs towards not running a stale job.
	s.started = time.Now().Add(-milliseconds(first.GetHello().GetUptimeMs())).Truncate(time.Millisecond)
	return first.GetHello(), nil
}

// join replaces the minion's older session, and waits until that has left the ledger.
func (d *Dispatcher) join(s *session) {
	d.mu.Lock()
	older := d.sessions[s.peer.ID]
	d.sessions[s.peer.ID] = s
	d.mu.Unlock()
	if older != nil {
		older.end(errReplaced)
		<-older.ended
	}
}

func (d *Dispatcher) leave(ctx context.Context, s *session) {
	defer close(s.ended)
	d.noteGone(context.WithoutCancel(ctx), s.peer.ID)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sessions[s.peer.ID] == s {
		delete(d.sessions, s.peer.ID)
	}
}

// noteGone outlasts a full disk, because the jobs of a minion that counts as connected are awaited for ever.
func (d *Dispatcher) noteGone(ctx context.Context, minion string) {
	for first := true; !d.isStopping(); first = false {
		err := d.ledger.Disconnect(ctx, minion)
		if err == nil {
			return
		}
		if first && !errors.Is(err, sqldb.ErrUnavailable) { // an outage is logged once, and not for each minion
			d.log.Error("cannot note that a minion has gone, and will keep trying", "minion", minion, "error", err)
		}
		time.Sleep(time.Second)
	}
}

func (d *Dispatcher) isStopping() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stopping
}

func (s *session) push(offer ledger.Offer) {
	if offer.IsFor(s.started) {
		s.enqueue(func() { s.offers = append(s.offers, offer) })
	}
}

func (s *session) enqueue(add func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.offers)+len(s.acks) >= maxBacklog {
		s.end(errBacklog)
		return
	}
	if add(); s.flush != nil && !s.flushing {
		s.flushing = true
		go s.flush()
	}
}

func (d *Dispatcher) send(s *session) error {
	for {
		s.mu.Lock()
		offers, acks := s.offers, s.acks
		s.offers, s.acks, s.flushing = nil, nil, len(offers)+len(acks) > 0
		s.mu.Unlock()
		if len(offers)+len(acks) == 0 {
			return nil
		}
		slices.SortFunc(offers, func(a, b ledger.Offer) int { return cmp.Compare(a.Job.GetJid(), b.Job.GetJid()) })
		for _, offer := range offers {
			spec, err := d.roster.Reveal(offer.Job)
			if err != nil {
				d.log.Error("cannot send a job", "jid", offer.Job.GetJid(), "error", err)
				continue
			}
			err = s.stream.Send(&wire.Down{Message: &wire.Down_Offer{Offer: &wire.Offer{
				Job: spec, SentAfterMs: time.Since(s.welcomed).Milliseconds(), ExpiresInMs: time.Until(offer.DeliverBy).Milliseconds(),
			}}})
			if err != nil {
				return err
			}
		}
		for _, jid := range acks {
			if err := s.stream.Send(&wire.Down{Message: &wire.Down_Ack{Ack: string(jid)}}); err != nil {
				return err
			}
		}
	}
}
