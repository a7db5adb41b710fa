package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"
	"unicode"

	"google.golang.org/grpc/codes"
	grpcpeer "google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/roster"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	// relayRest keeps a busy ledger from being asked for due jobs at every commit.
	relayRest = 5 * time.Millisecond
	// maxForwardedTag leaves room for the prefixes of several tiers.
	maxForwardedTag = 4 * maxTag
	maxRelayTargets = 2000
)

// upper is the master's door for syndics.
type upper struct {
	wire.UnimplementedUpperServer
	*Services
}

// Link serves wire.UpperServer.
func (u upper) Link(stream wire.Upper_LinkServer) error {
	ctx, end := context.WithCancelCause(stream.Context())
	defer end(nil)
	peer := peerOf(ctx)
	if !u.Config.ServesSyndic(peer.ID) {
		return status.Errorf(codes.PermissionDenied, "this master does not serve the syndic %s: that takes order_masters, and a match in syndic_ids", peer.ID)
	}
	mark, err := u.Ledger.Bookmark(peer.ID)
	if err != nil {
		return err
	}
	s := &syndicStream{Services: u.Services, stream: stream, greeted: time.Now(), refusals: make(chan []string, 64)}
	if err := stream.Send(&wire.Downward{Message: &wire.Downward_Bookmark{Bookmark: mark}}); err != nil {
		return err
	}
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if lower := first.GetLedger(); lower == "" || len(lower) > 64 {
		return errors.New("a syndic names its master's ledger in 1 to 64 bytes")
	}
	remote, _ := grpcpeer.FromContext(ctx)
	address, _, _ := net.SplitHostPort(remote.Addr.String()) // empty unless it is an IP address
	if s.link, err = u.Ledger.OpenLink(ctx, peer, address, mark, first); errors.Is(err, ledger.ErrStaleBookmark) {
		return status.Error(codes.Unavailable, err.Error())
	} else if err != nil {
		return err
	}
	defer u.Dispatcher.CloseLink(context.WithoutCancel(ctx), s.link)
	// Both end when the stream closes. Neither can be waited for, as that is what unblocks them.
	go func() { end(s.receive(ctx, first)) }()
	go func() { end(s.send(ctx)) }()
	<-ctx.Done()
	return context.Cause(ctx)
}

type syndicStream struct {
	*Services
	stream   wire.Upper_LinkServer
	link     ledger.Link
	greeted  time.Time
	refusals chan []string
}

// receive commits one message at a time, which is all the rate limit that a syndic needs.
// If the ledger cannot take one, the stream ends, and the next starts from the last that it took.
func (s *syndicStream) receive(ctx context.Context, up *wire.Upward) error {
	for {
		if err := s.screen(up); err != nil {
			return err
		}
		refused, offers, err := s.Ledger.Hear(ctx, s.link, up, s.Config.SyndicMaxMinions)
		if err != nil {
			return err
		}
		if s.Dispatcher.Send(offers); len(refused) > 0 {
			select {
			case s.refusals <- refused:
			default: // the syndic will claim them again; to wait could lock the two masters together
			}
		}
		if up, err = s.stream.Recv(); err != nil {
			return err
		}
	}
}

// screen leaves out each part that is unfit, so that it cannot hold up the rest for ever.
func (s *syndicStream) screen(up *wire.Upward) error {
	if parts := ledger.Parts(up); parts > ledger.MaxUpwardParts {
		return fmt.Errorf("a syndic's message is %w: %d parts, and the limit is %d", wire.ErrTooLarge, parts, ledger.MaxUpwardParts)
	}
	var complaint error
	unfit := func(err error) bool {
		complaint = cmp.Or(complaint, err)
		return err != nil
	}
	up.Members = slices.DeleteFunc(up.Members, func(member *wire.Member) bool {
		if _, err := wire.UnpackMap(member.GetGrains(), roster.MaxGrains); unfit(err) {
			member.Grains = []byte{}
		}
		return unfit(identity.CheckMinionID(member.GetId()))
	})
	up.News = slices.DeleteFunc(up.News, func(news *wire.News) bool {
		if event := news.GetEvent(); event != nil {
			return unfit(s.screenEvent(event))
		}
		if unfit(s.screenJob(news.GetJob())) {
			return true
		}
		news.GetJob().Targets = slices.DeleteFunc(news.GetJob().Targets, func(target *wire.TargetNews) bool { return unfit(s.screenTarget(target)) })
		return false
	})
	if complaint != nil {
		s.Log.Warn("leaving out part of what a syndic sent", "syndic", s.link.ID, "error", complaint)
	}
	return nil
}

func (s *syndicStream) screenJob(news *wire.JobNews) (err error) {
	if _, err := job.ParseID(news.GetRef().GetJid()); err != nil || news.GetJob() == nil {
		return err
	}
	if proto.Size(news.GetJob()) > ledger.MaxCopiedJob {
		return fmt.Errorf("a job's arguments are %w", wire.ErrTooLarge)
	}
	news.Job.View, news.Job.Peer, news.Job.Returners = nil, "", nil
	news.Job, err = news.GetJob().Masked(s.Config.Secrets)
	return err
}

func (s *syndicStream) screenTarget(target *wire.TargetNews) error {
	result := target.GetResult()
	state := result.Outcome().State
	if !target.GetReturned() {
		if !state.Open() && state != job.Undelivered && state != job.Lost && state != job.Cancelled {
			return fmt.Errorf("a job cannot be %.40q without a return", state)
		}
		return nil
	}
	if err := result.Check(); err != nil {
		return err
	}
	target.Returned, result.Findings = state != job.Undelivered, nil
	result.Mask(s.Config.Secrets)
	return nil
}

// screenEvent lets an event keep its own tag only if its minion could have fired that here.
func (s *syndicStream) screenEvent(event *wire.EventNews) error {
	minion, tag := event.GetMinion(), event.GetTag()
	if tag == "" || len(tag) > maxForwardedTag || strings.ContainsFunc(tag, unicode.IsControl) {
		return fmt.Errorf("a forwarded event's tag is 1 to %d bytes without control characters", maxForwardedTag)
	}
	if tag != "salt/minion/"+minion+"/start" && checkTag(minion, tag) != nil {
		event.Minion = ""
	}
	data, err := wire.UnpackMap(event.GetData(), ledger.MaxForwardedEvent)
	if err != nil {
		return fmt.Errorf("the data of the event %q cannot be used: %w", tag, err)
	}
	event.Data, err = wire.Pack(s.Config.Secrets.HideMap(data))
	return err
}

// send relays what the ledger says is due, whichever master committed it.
func (s *syndicStream) send(ctx context.Context) error {
	sent := map[[2]string]bool{}
	for {
		changed, began := s.Ledger.Changed(), time.Now()
		offers, err := s.Ledger.DueBelow(s.link)
		rest, due := max(relayRest, 4*time.Since(began)), make(map[[2]string]bool, len(offers))
		offers = slices.DeleteFunc(offers, func(offer ledger.Offer) bool {
			key := [2]string{offer.Job.GetJid(), offer.Minion}
			due[key] = true
			return sent[key]
		})
		if sent = due; err == nil {
			err = s.relay(offers)
		}
		if err != nil {
			return err
		}
		time.Sleep(rest)
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		case <-time.After(time.Second):
		case refused := <-s.refusals:
			if err := s.stream.Send(&wire.Downward{Message: &wire.Downward_Refusal{Refusal: &wire.Refusal{Minions: refused}}}); err != nil {
				return err
			}
		}
	}
}

// relay sends one message for each run of offers that differ only in their minion.
func (s *syndicStream) relay(offers []ledger.Offer) error {
	for len(offers) > 0 {
		first := offers[0]
		var minions []string
		for ; len(offers) > 0 && len(minions) < maxRelayTargets; offers = offers[1:] {
			if next := offers[0]; next.Job != first.Job || !next.Released.Equal(first.Released) || !next.DeliverBy.Equal(first.DeliverBy) {
				break
			}
			minions = append(minions, offers[0].Minion)
		}
		spec, err := s.Roster.Reveal(first.Job)
		if err != nil {
			s.Log.Error("cannot send a job", "jid", first.Job.GetJid(), "error", err)
			continue
		}
		err = s.stream.Send(&wire.Downward{Message: &wire.Downward_Relay{Relay: &wire.Relay{
			Job: spec, Minions: minions, Later: first.Later, AgeMs: time.Since(first.Released).Milliseconds(),
			SentAfterMs: time.Since(s.greeted).Milliseconds(), ExpiresInMs: time.Until(first.DeliverBy).Milliseconds(),
		}}})
		if err != nil {
			return err
		}
	}
	return nil
}
