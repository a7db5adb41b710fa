package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/access"
	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	// recheck is how long a stream of events may outlast its token, or a change in whom its reader may target.
	recheck = 2 * time.Second
	maxHook = 4 << 20
	maxTag  = 1000
)

// guests serves all who are not the master's own user. It does not embed server, so a call exists here only if it is gated here.
type guests struct {
	wire.UnimplementedControlServer
	owner *server
}

// NewGuestServer returns the gRPC server that salt-api and other users' commands connect to.
func NewGuestServer(s Services) *grpc.Server {
	g := newServer(grpc.Creds(unixCredentials{}))
	wire.RegisterControlServer(g, guests{owner: &server{Services: s}})
	return g
}

func tokenOf(ctx context.Context) (token string, given bool) {
	tokens := metadata.ValueFromIncomingContext(ctx, client.TokenHeader)
	return strings.Join(tokens, ""), len(tokens) > 0
}

func (g guests) grant(ctx context.Context) (access.Grant, error) {
	if token, given := tokenOf(ctx); given {
		_, grant, err := g.owner.Logins.Identify(token)
		return grant, err
	}
	return g.owner.Gate.Publishers.Grant(strconv.Itoa(uidOf(ctx)))
}

func (g guests) sight(ctx context.Context) (*runner.Sight, error) {
	grant, err := g.grant(ctx)
	if err != nil {
		return nil, err
	}
	return g.owner.Gate.Sight(grant)
}

func (g guests) Login(ctx context.Context, c *wire.Credentials) (*wire.Visitor, error) {
	address := c.GetAddress()
	if uid := uidOf(ctx); address == "" || uid != 0 && uid != os.Geteuid() {
		address = fmt.Sprint("uid ", uid)
	}
	return g.owner.Logins.Login(ctx, c, address)
}

func (g guests) Logout(ctx context.Context, _ *wire.Done) (*wire.Done, error) {
	if _, err := g.WhoAmI(ctx, nil); err != nil {
		return nil, err
	}
	token, _ := tokenOf(ctx)
	return &wire.Done{}, g.owner.Logins.Logout(ctx, token)
}

func (g guests) WhoAmI(ctx context.Context, _ *wire.Done) (*wire.Visitor, error) {
	token, _ := tokenOf(ctx)
	visitor, _, err := g.owner.Logins.Identify(token)
	return visitor, err
}

func (g guests) Hook(ctx context.Context, event *wire.Event) (*wire.Done, error) {
	if !g.owner.OpenHooks {
		if _, err := g.WhoAmI(ctx, nil); err != nil {
			return nil, err
		}
	}
	data, err := wire.UnpackMap(event.GetData(), maxHook)
	if tag := event.GetTag(); len(tag) > maxTag || strings.ContainsFunc(tag, unicode.IsControl) {
		err = fmt.Errorf("its tag is up to %d bytes without control characters", maxTag)
	}
	if err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "the event cannot be used: %v", err)
	}
	return &wire.Done{}, g.owner.Ledger.AddEvent(ctx, strings.TrimSuffix("salt/netapi/hook/"+event.GetTag(), "/"), data.Clone())
}

func (g guests) Submit(ctx context.Context, s *wire.Submission) (*wire.Receipt, error) {
	grant, err := g.grant(ctx)
	if err != nil {
		return nil, err
	}
	s.Job = asAsked(s.GetJob())
	return g.owner.Gate.Submit(ctx, grant, s, "")
}

// asAsked keeps only what a guest may say of a job. The rest is the master's word.
func asAsked(j *wire.Job) *wire.Job {
	return &wire.Job{
		Calls: j.GetCalls(), Compound: j.GetCompound(), Target: j.GetTarget(), TargetType: j.GetTargetType(), Delimiter: j.GetDelimiter(),
		Metadata: j.GetMetadata(), TimeoutMs: j.GetTimeoutMs(), Returners: j.GetReturners(),
	}
}

func (g guests) Run(ctx context.Context, r *wire.RunRequest) (*wire.RunReply, error) {
	grant, err := g.grant(ctx)
	if err != nil {
		return nil, err
	}
	return g.owner.Gate.Run(ctx, grant, asAsked(r.GetJob()), r.GetAsync(), "")
}

func (g guests) Follow(r *wire.FollowRequest, stream grpc.ServerStreamingServer[wire.TargetStatus]) error {
	var sight *runner.Sight
	var spec *wire.Job
	var seen bool
	err := sqldb.Outlast(stream.Context(), func() (err error) {
		if sight, err = g.sight(stream.Context()); err == nil {
			spec, err = g.owner.Ledger.Job(job.ID(r.GetJid()))
		}
		if err == nil {
			seen, err = sight.SeesJob(g.owner.Ledger, spec)
		}
		return err
	})
	if err != nil {
		return err
	} else if !seen {
		return ledger.ErrNoJob
	}
	return g.owner.follow(stream.Context(), r, func(target *wire.TargetStatus) error {
		if !sight.SeesTarget(spec, target.GetMinion()) {
			return nil
		}
		return stream.Send(target)
	})
}

func (g guests) Events(r *wire.EventsRequest, stream grpc.ServerStreamingServer[wire.Event]) error {
	first, err := g.sight(stream.Context())
	if err != nil {
		return err
	}
	var sight atomic.Pointer[runner.Sight]
	sight.Store(first)
	ctx, end := context.WithCancelCause(stream.Context())
	defer end(nil)
	go func() {
		for pause.For(ctx, recheck) {
			if now, err := g.sight(ctx); err == nil {
				sight.Store(now)
			} else if !errors.Is(err, sqldb.ErrUnavailable) {
				end(err)
			}
		}
	}()
	err = g.owner.events(ctx, r, stream.Send, func(tag string, data *value.Map) bool { return access.ShowsEvent(sight.Load(), tag, data) })
	return cmp.Or(context.Cause(ctx), err)
}

func (g guests) Ready(ctx context.Context, _ *wire.Done) (*wire.Readiness, error) {
	return g.owner.Ready(ctx, nil)
}

func (g guests) GetMetrics(ctx context.Context, _ *wire.Done) (*wire.Metrics, error) {
	if _, err := g.grant(ctx); err != nil {
		return nil, err
	}
	return g.owner.GetMetrics(ctx, nil)
}
