// Package access is the one gate through which jobs are sent for anyone but the master's own user. It denies by default.
package access

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/dispatch"
	"github.com/brine-cm/brine/internal/roster"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// ErrDenied says that no rule allows a call.
var ErrDenied = errors.New("not allowed")

// Grant is who is asking, and what they may run.
type Grant struct {
	User  string
	Rules Rules
}

// Gate sends the jobs that a grant allows.
type Gate struct {
	Roster     *roster.Roster
	Dispatcher *dispatch.Dispatcher
	Runners    *runner.Runners
	Publishers Publishers
}

// Submit sends a job to minions, if each of its calls is allowed on each minion that its target resolves to.
// Unless origin is "", a second job with the same origin is not sent, and gets the first one's jid.
func (g *Gate) Submit(ctx context.Context, by Grant, s *wire.Submission, origin string) (*wire.Receipt, error) {
	// The calls come first, so that nobody learns who matches a target without the right to run something.
	allowedOn := make([][]string, len(s.GetJob().GetCalls()))
	for i, call := range s.GetJob().GetCalls() {
		args, err := call.Args()
		if err != nil {
			return nil, err
		}
		if allowedOn[i] = by.Rules.targetsFor(call.GetFunction(), args); allowedOn[i] == nil {
			return nil, fmt.Errorf("%s is %w to run %.200s with these arguments", by.User, ErrDenied, call.GetFunction())
		}
	}
	if len(allowedOn) == 0 {
		return nil, errors.New("the job names no function")
	}
	if len(s.GetJob().GetReturners().GetKwargs()) > 0 {
		return nil, fmt.Errorf("%s is %w to change a returner's settings", by.User, ErrDenied)
	}
	if err := g.Publishers.Bars(by.User, s.GetJob()); err != nil && s.GetJob().GetPeer() == "" {
		return nil, err
	}
	order, err := g.Dispatcher.Prepare(s)
	if err != nil {
		return nil, err
	}
	for i, targets := range allowedOn {
		if covers, err := g.coverage(targets); err != nil {
			return nil, err
		} else if slices.ContainsFunc(order.Minions, func(minion string) bool { return !covers(minion) }) {
			return nil, fmt.Errorf("%s is %w to run %s on every minion of this target", by.User, ErrDenied, s.GetJob().GetCalls()[i].GetFunction())
		}
	}
	order.Job.User, order.Origin = by.User, origin
	return g.Dispatcher.Commit(ctx, order, s.GetPreview())
}

// coverage returns a test for the minions that match any of the targets.
func (g *Gate) coverage(targets []string) (covers func(minion string) bool, _ error) {
	if slices.Contains(targets, "") {
		return func(string) bool { return true }, nil
	}
	covered := map[string]bool{}
	for _, expr := range targets {
		parsed, err := g.Roster.Parse(value.String(expr), target.Compound, "")
		if err != nil {
			return nil, fmt.Errorf("a rule of the master's cannot be used: %w", err)
		}
		matched, err := g.Roster.Resolve(parsed)
		if err != nil {
			return nil, err
		}
		for _, minion := range matched {
			covered[minion] = true
		}
	}
	return func(minion string) bool { return covered[minion] }, nil
}

// Run starts a runner or wheel function, as Runners.Start does, if it is allowed.
func (g *Gate) Run(ctx context.Context, by Grant, spec *wire.Job, async bool, origin string) (*wire.RunReply, error) {
	if len(spec.GetCalls()) != 1 {
		return nil, errors.New("a job on the master calls one function")
	}
	name := spec.GetCalls()[0].GetFunction()
	args, err := spec.GetCalls()[0].Args()
	if err != nil {
		return nil, err
	}
	public := g.Runners.IsPublic(name) && spec.GetPeer() == ""
	if !public && !by.Rules.allowOnMaster(name, args) {
		return nil, fmt.Errorf("%s is %w to run %.200s with these arguments", by.User, ErrDenied, name)
	}
	spec.User = by.User
	if spec.GetPeer() != "" { // peer_run names each function that it trusts a minion with
		return g.Runners.Start(ctx, spec, async, origin)
	}
	sight, err := g.Sight(by)
	if err != nil {
		return nil, err
	}
	if async && (public || strings.HasPrefix(name, "runner.jobs.")) && (!sight.Everyone || !sight.MayCall("runner.") || !sight.MayCall("wheel.")) {
		return nil, fmt.Errorf("%s is %w to run %s in the background, where it would see every job; wait for its answer", by.User, ErrDenied, name)
	}
	return g.Runners.Start(runner.WithSight(ctx, sight), spec, async, origin)
}
