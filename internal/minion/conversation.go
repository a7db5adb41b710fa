package minion

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/wire"
)

// conversation is one stream of a session.
type conversation struct {
	*session
	stream  grpc.BidiStreamingClient[wire.Up, wire.Down]
	fleet   wire.FleetClient
	ledger  string
	clock   OfferClock
	sending sync.Mutex
	// large holds the results that wait for a grant, so that they hold up no others.
	large *keySet
}

func (s *session) converse(ctx, visit context.Context, fleet wire.FleetClient, onConnect func()) error {
	// Jobs last as long as the daemon, and not only as long as this stream.
	group, streamCtx := errgroup.WithContext(visit)
	streamCtx, cancel := context.WithCancel(streamCtx)
	defer cancel()
	stream, err := fleet.Session(streamCtx)
	if err != nil {
		return err
	}
	c := &conversation{session: s, stream: stream, fleet: fleet, large: newKeySet()}
	defer s.connected.Store(false)
	if err := c.greet(streamCtx); err != nil {
		return err
	}
	onConnect()
	s.node.link.reached()
	s.obstacle.Store(new(""))
	s.daemon.log.Info("connected", "master", s.node.master())
	s.daemon.runStartupStates(ctx, s.node)
	group.Go(func() error { return c.receive(ctx) })
	group.Go(func() error { return c.report(streamCtx, c.dirty) })
	group.Go(func() error { return c.report(streamCtx, c.large) })
	return group.Wait()
}

func (c *conversation) greet(ctx context.Context) error {
	first, err := c.stream.Recv()
	if err != nil {
		return err
	}
	c.ledger, c.clock = first.GetWelcome().GetLedger(), NewOfferClock(time.Now())
	if c.ledger == "" {
		return errors.New("the master did not name its ledger")
	}
	if !first.GetWelcome().GetKnowsGrains() {
		c.stale.Store(true)
	}
	c.node.link.noteLedger(c.ledger)
	c.node.link.standIn.Store(nil)
	c.daemon.moveTo(c.session)
	c.connected.Store(true)
	if err := c.refreshIfStale(atOnce(ctx)); err != nil {
		return err
	}
	keys, err := c.daemon.book.Keys()
	if err != nil {
		return err
	}
	_, again := c.daemon.greeted.LoadOrStore(c.ledger, true)
	hello := &wire.Hello{Capability: wire.Capability, First: !again, Process: c.daemon.process, StartGrains: c.daemon.startGrains(ctx)}
	for _, key := range append(keys, c.daemon.refused.keys()...) {
		if c.mark(key); key.Ledger == c.ledger {
			hello.Open = append(hello.Open, string(key.JID))
		}
	}
	if c.mine.ask(); !c.greeted {
		close(c.met)
	}
	c.greeted, hello.UptimeMs = true, time.Since(c.daemon.began).Milliseconds()
	c.send(&wire.Up{Message: &wire.Up_Hello{Hello: hello}})
	return nil
}

// send ignores a broken stream, because Recv gives the reason.
func (c *conversation) send(up *wire.Up) {
	c.sending.Lock()
	defer c.sending.Unlock()
	_ = c.stream.Send(up)
}

func (c *conversation) sendResult(key journal.Key, result *wire.Result) {
	c.send(&wire.Up{Message: &wire.Up_Return{Return: &wire.Return{Jid: string(key.JID), Result: result}}})
}

func (c *conversation) receive(ctx context.Context) error {
	for {
		down, err := c.stream.Recv()
		if err != nil {
			return err
		}
		switch message := down.GetMessage().(type) {
		case *wire.Down_Offer:
			err = c.consider(ctx, message.Offer)
		case *wire.Down_Ack:
			var key journal.Key
			if key, err = journal.NewKey(c.ledger, message.Ack); err == nil {
				err = c.daemon.book.Acknowledge(key)
				c.daemon.refused.forget(key)
			}
		}
		if err != nil {
			c.daemon.log.Error("cannot act on the master's message", "master", c.node.master(), "error", err)
		}
	}
}

func (c *conversation) consider(ctx context.Context, offer *wire.Offer) error {
	key, err := journal.NewKey(c.ledger, offer.GetJob().GetJid())
	if err != nil {
		return err
	}
	c.daemon.considering.Lock()
	defer c.daemon.considering.Unlock()
	expired := c.clock.expired(time.Now(), offer)
	switch {
	case c.daemon.refused.of(key) != nil || c.daemon.book.Has(key):
		c.mark(key)
	case expired:
		c.refuse(key, wire.Ended(job.Undelivered, "The job reached the minion after its time was up, and was not run."))
	default:
		err = c.daemon.launch(ctx, c.node, &journal.Record{Job: offer.GetJob(), Ledger: c.ledger, Deliver: true})
		if errors.Is(err, journal.ErrSeen) {
			return nil // it came through another master at the same moment
		} else if err != nil {
			c.refuse(key, wire.Ended(job.Failed, "The minion did not run the job: %v", err))
		}
	}
	return err
}

func (c *conversation) refuse(key journal.Key, result *wire.Result) {
	c.daemon.refused.add(key, result)
	c.daemon.changed(key)
}

func (c *conversation) report(ctx context.Context, keys *keySet) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-keys.wake:
		}
		for key := range keys.take() {
			if key.Ledger != c.ledger && key.Ledger != "" {
				continue
			}
			if err := c.reportJob(ctx, key, keys == c.large); err != nil && !errors.Is(err, fs.ErrNotExist) && ctx.Err() == nil {
				c.daemon.log.Error("cannot report a job, and will try again", "jid", key.JID, "error", err)
				time.AfterFunc(retryDelay(err), func() { c.mark(key) })
			}
		}
	}
}

func retryDelay(err error) time.Duration {
	if status.Code(err) == codes.Unavailable {
		return time.Second + rand.N(4*time.Second)
	}
	return time.Minute
}

func (c *conversation) reportJob(ctx context.Context, key journal.Key, mayWait bool) error {
	if refusal := c.daemon.refused.of(key); refusal != nil {
		c.sendResult(key, refusal)
		return nil
	}
	record, held, err := c.daemon.book.Read(key)
	if err != nil {
		return err
	}
	result := record.GetResult()
	if result == nil && !held {
		if result, err = c.daemon.bury(key, record); err != nil {
			return err
		}
	}
	switch {
	case !mayWait && needsGrant(result):
		c.large.add(key)
	case key.Ledger == "":
		if result == nil || !c.carries(record.GetMaster()) {
			return nil
		}
		if record.GetDeliver() {
			if err := c.node.link.report(ctx, c.fleet, record.GetJob(), result); err != nil {
				return err
			}
		}
		return c.daemon.book.Acknowledge(key)
	case needsGrant(result):
		if err := upload(ctx, c.fleet, &wire.Return{Jid: string(key.JID), Result: result}); err == nil {
			return c.daemon.book.Acknowledge(key)
		} else if !errors.Is(err, errNoUploads) {
			return err
		}
		c.sendResult(key, result)
	case result != nil:
		c.sendResult(key, result)
	default:
		progress := &wire.Progress{Jid: string(key.JID), State: string(job.Queued), Pid: record.GetPid()}
		if record.GetStarted() {
			progress.State = string(job.Running)
		}
		c.send(&wire.Up{Message: &wire.Up_Progress{Progress: progress}})
	}
	return nil
}
