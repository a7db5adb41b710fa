package simulate

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/wire"
)

// As on a real minion, where the first three are recon_default, recon_max and acceptance_wait_time.
const (
	firstDelay       = time.Second
	maxDelay         = 10 * time.Second
	acceptanceWait   = 10 * time.Second
	handshakeTimeout = time.Minute
)

const (
	// Smaller than a real minion's, which the master cannot see.
	bufferSize = 2 << 10
	// So many acknowledged jobs are remembered, so that an offer which comes twice does not run twice.
	rememberJobs = 32
)

type stream = grpc.BidiStreamingClient[wire.Up, wire.Down]

// minion follows a real one's session step by step, with its journal in memory.
type minion struct {
	swarm  *Swarm
	id     string
	number int
	grains []byte // packed
	conn   *grpc.ClientConn
	fleet  wire.FleetClient

	began   time.Time
	greeted bool

	mu           sync.Mutex
	session      context.Context
	stream       stream                  // nil between sessions
	open         map[string]*wire.Result // by jid, until acknowledged; nil while the job runs
	acknowledged []string
}

func newMinion(s *Swarm, master, id string, number int) (*minion, error) {
	m := &minion{swarm: s, id: id, number: number, open: map[string]*wire.Result{}}
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	tls, err := identity.ClientTLS(id, key, s.trust)
	if err != nil {
		return nil, err
	}
	if m.grains, err = wire.Pack(grainsOf(id, number)); err != nil {
		return nil, err
	}
	m.conn, err = grpc.NewClient("passthrough:///"+master,
		grpc.WithTransportCredentials(credentials.NewTLS(tls)),
		grpc.WithNoProxy(),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: firstDelay, Multiplier: 1.6, Jitter: 0.5, MaxDelay: maxDelay},
			MinConnectTimeout: handshakeTimeout,
		}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: wire.KeepaliveInterval, Timeout: wire.KeepaliveTimeout}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(wire.MaxMessage)),
		grpc.WithStaticStreamWindowSize(wire.Window), grpc.WithStaticConnWindowSize(wire.Window),
		grpc.WithReadBufferSize(bufferSize), grpc.WithWriteBufferSize(bufferSize),
	)
	m.fleet = wire.NewFleetClient(m.conn)
	return m, err
}

func (m *minion) keepOpen(ctx context.Context) {
	m.began = time.Now()
	for ctx.Err() == nil {
		err := m.converse(ctx)
		if status.Code(err) == codes.Unauthenticated {
			if err = m.enrol(ctx); err == nil {
				err = m.converse(ctx)
			}
		}
		reason := errors.New(status.Convert(err).Message())
		m.swarm.trouble.Store(&reason)
		if status.Code(err) == codes.Unavailable {
			m.awaitMaster(ctx)
		} else {
			pause.About(ctx, acceptanceWait)
		}
	}
}

func (m *minion) awaitMaster(ctx context.Context) {
	pause.For(ctx, rand.N(firstDelay))
	for state := m.conn.GetState(); state != connectivity.Ready; state = m.conn.GetState() {
		if m.conn.Connect(); state == connectivity.Shutdown || !m.conn.WaitForStateChange(ctx, state) {
			return
		}
	}
}

func (m *minion) enrol(ctx context.Context) error {
	enrolment, err := m.fleet.Enrol(ctx)
	if err != nil {
		return err
	}
	reply, err := enrolment.CloseAndRecv()
	if verdict := identity.Status(reply.GetStatus()); err == nil && verdict != identity.Accepted {
		err = fmt.Errorf("the key of %s is %s on the master", m.id, verdict)
	}
	return err
}

// converse carries one session, and returns why it ended. Jobs last as long as ctx.
func (m *minion) converse(ctx context.Context) error {
	session, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := m.fleet.Session(session)
	if err != nil {
		return err
	}
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if !m.greeted || !first.GetWelcome().GetKnowsGrains() {
		if _, err := m.fleet.GetPillar(session, &wire.PillarRequest{Grains: m.grains, Refresh: true}); err != nil {
			return err
		}
	}
	m.greet(session, stream)
	defer m.hangUp()
	if _, err := m.fleet.SyncMine(session, &wire.MineOffer{}); err != nil {
		return err
	}
	m.swarm.connected.Add(1)
	m.swarm.greetings.Add(1)
	defer m.swarm.connected.Add(-1)
	for {
		down, err := stream.Recv()
		if err != nil {
			return err
		}
		switch message := down.GetMessage().(type) {
		case *wire.Down_Offer:
			m.consider(ctx, message.Offer)
		case *wire.Down_Ack:
			m.forget(message.Ack)
		}
	}
}

// greet says hello, and reports again all that is not acknowledged.
func (m *minion) greet(session context.Context, s stream) {
	m.mu.Lock()
	defer m.mu.Unlock()
	hello := &wire.Hello{Capability: wire.Capability, First: !m.greeted, Process: m.id, UptimeMs: time.Since(m.began).Milliseconds()}
	for jid := range m.open {
		hello.Open = append(hello.Open, jid)
	}
	m.session, m.stream, m.greeted = session, s, true
	m.send(&wire.Up{Message: &wire.Up_Hello{Hello: hello}})
	for _, jid := range hello.GetOpen() {
		m.report(jid)
	}
}

func (m *minion) hangUp() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stream = nil
}

// send needs the lock. It ignores a broken stream, because Recv gives the reason.
func (m *minion) send(up *wire.Up) {
	if m.stream != nil {
		_ = m.stream.Send(up)
	}
}

// report needs the lock.
func (m *minion) report(jid string) {
	switch r := (&wire.Return{Jid: jid, Result: m.open[jid]}); {
	case m.stream == nil:
	case r.GetResult() == nil:
		m.send(&wire.Up{Message: &wire.Up_Progress{Progress: &wire.Progress{Jid: jid, State: string(job.Running)}}})
	case proto.Size(r) <= wire.MaxUngranted:
		m.send(&wire.Up{Message: &wire.Up_Return{Return: r}})
	default:
		session := m.session
		m.swarm.tasks.Go(func() {
			for m.upload(session, r) != nil {
				if !pause.For(session, firstDelay) {
					return // the next session reports it again
				}
			}
			m.forget(jid)
		})
	}
}

// upload sends a large result when the master has room for it, and returns once the ledger has it.
func (m *minion) upload(ctx context.Context, r *wire.Return) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := m.fleet.Upload(ctx)
	if err != nil {
		return err
	}
	// If a Send fails, Recv gives the reason.
	_ = stream.Send(&wire.Parcel{Size: int64(proto.Size(r))})
	if _, err := stream.Recv(); err != nil {
		return err
	}
	data, err := proto.Marshal(r)
	if err != nil {
		return err
	}
	for piece := range slices.Chunk(data, wire.ParcelSize) {
		_ = stream.Send(&wire.Parcel{Data: piece})
	}
	if _, err = stream.Recv(); errors.Is(err, io.EOF) {
		return nil
	}
	return cmp.Or(err, errors.New("the master granted one upload twice"))
}

func (m *minion) consider(ctx context.Context, offer *wire.Offer) {
	spec := offer.GetJob()
	jid := spec.GetJid()
	m.mu.Lock()
	defer m.mu.Unlock()
	_, seen := m.open[jid]
	switch {
	case slices.Contains(m.acknowledged, jid):
		return
	case seen:
	case offer.GetExpiresInMs() < 0:
		m.open[jid] = wire.Ended(job.Undelivered, "The job reached the minion after its time was up, and was not run.")
	case isStateRun(spec):
		m.open[jid] = nil
		m.swarm.tasks.Go(func() { m.finish(jid, m.runStates(ctx, spec)) })
	default:
		m.open[jid] = m.answer(spec)
	}
	m.report(jid)
}

func (m *minion) finish(jid string, result *wire.Result) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.open[jid] = result
	m.report(jid)
}

func (m *minion) forget(jid string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.open, jid)
	m.acknowledged = append(m.acknowledged[max(0, len(m.acknowledged)-rememberJobs):], jid)
}
