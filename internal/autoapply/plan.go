package autoapply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
)

type planArgs struct {
	Files      string      `arg:"files" doc:"A folder on the master that stands in for the first of the file_roots."`
	Pillar     string      `arg:"pillar_dir" doc:"A folder on the master that stands in for the first of the pillar_roots."`
	Replace    []string    `arg:"replace" doc:"The folders of the roots that they stand in for, if not the first."`
	Target     value.Value `arg:"tgt" doc:"The only minions to plan for."`
	TargetType string      `arg:"tgt_type" default:"glob" doc:"The kind of target."`
	Delimiter  string      `arg:"delimiter" doc:"What separates the keys of a grain or pillar in the target."`
}

// plan nominates as for a new revision, and has the nominees do a dry run. It stores nothing of the rollout.
func (c *Controller) plan(ctx context.Context, w decl.Writer, a planArgs) (decl.Result, error) {
	c.catchUp(ctx)
	minions, err := c.planTargets(a)
	if err != nil {
		return decl.Result{}, err
	}
	s := c.current()
	state, err := c.stored(ctx)
	if err != nil {
		return decl.Result{}, err
	}
	now, causes, err := c.proposal(ctx, s, state, a)
	if err != nil {
		return decl.Result{}, err
	}
	maps.DeleteFunc(state.Standings, func(minion string, _ ledger.Standing) bool {
		_, wanted := slices.BinarySearch(minions, minion)
		return !wanted
	})
	nominees, err := c.newNominator(s, state, now, causes).nominate(ctx)
	if err != nil {
		return decl.Result{}, err
	}
	p := newPlan(causes)
	var asked []string
	for _, minion := range minions {
		if n := state.Nominations[minion]; n.Verdict.Behind() { // a new revision would take this over
			nominees[minion] = rollout.Nominee{Reason: cmp.Or(nominees[minion].Reason, n.Reason), Work: rollout.Merge(n.Work, nominees[minion].Work)}
		}
		switch nominee, nominated := nominees[minion]; {
		case !nominated && state.Standings[minion].Reads == "":
			p.add(minion, forecast{Outcome: unmanaged})
		case !nominated:
			p.add(minion, forecast{Outcome: unaffected})
		case !c.Dispatcher.Connected(minion):
			p.add(minion, forecast{Outcome: offline, Reason: nominee.Reason})
		default:
			asked = append(asked, minion)
		}
	}
	jids, err := c.sendDryRuns(ctx, runner.RequesterOf(w.Env).User, s, now.view(), asked, nominees)
	for _, jid := range jids {
		targets, awaitErr := c.Await(ctx, jid, runner.UntilSilent)
		for _, ended := range targets {
			p.add(ended.GetMinion(), forecastOf(nominees[ended.GetMinion()].Reason, ended.GetResult()))
		}
		err = cmp.Or(err, awaitErr)
	}
	return p.result(jids), err
}

// planTargets is sorted.
func (c *Controller) planTargets(a planArgs) ([]string, error) {
	parsed, err := c.Roster.Parse(cmp.Or[value.Value](a.Target, value.String("*")), target.Kind(a.TargetType), a.Delimiter)
	if err != nil {
		return nil, err
	}
	minions, err := c.Roster.ResolveOwn(parsed)
	if err == nil && len(minions) == 0 {
		err = errors.New("no accepted minion matches the target")
	}
	return minions, err
}

// proposal returns the view that a plan is for, and the causes that its revision would have.
func (c *Controller) proposal(ctx context.Context, s settings, state ledger.Rollout, a planArgs) (snapshots, []ledger.Cause, error) {
	waiting, err1 := c.Ledger.WaitingCauses(0)
	saved, err2 := c.scan(ctx)
	if err := cmp.Or(err1, err2); err != nil {
		return saved, nil, err
	}
	proposed, err := c.withCheckout(ctx, saved, a)
	if err != nil {
		return saved, nil, err
	}
	return proposed, append(waiting, c.fileCauses(s, cmp.Or(state.Revision.View, saved.view()), proposed)...), nil
}

// sendDryRuns gives one job to the minions that are to do the same. The jobs are not tracked, so the rollout never learns of them.
func (c *Controller) sendDryRuns(
	ctx context.Context, by string, s settings, view ledger.View, minions []string, nominees map[string]rollout.Nominee,
) (jids []job.ID, _ error) {
	groups := map[string][]string{}
	for _, minion := range minions {
		key := value.Repr(s.dryRun(nominees[minion].Work))
		groups[key] = append(groups[key], minion)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		order, err := newOrder(by, "state.auto_apply", s.dryRun(nominees[groups[key][0]].Work), view, groups[key])
		if err != nil {
			return nil, err
		}
		offers, err := c.Ledger.Submit(ctx, order)
		if err != nil {
			return nil, fmt.Errorf("the dry run was not sent, because the ledger could not store it: %w", err)
		}
		c.Dispatcher.Send(offers)
		jids = append(jids, job.ID(order.Job.GetJid()))
	}
	return jids, nil
}

// dryRun never asks for state.highstate, which would show secrets.
func (s settings) dryRun(work ledger.Work) *value.Map {
	if work.Highstate {
		return value.MapOf("all", true, "test", true, "queue", true)
	}
	return value.MapOf("diff", work.Diff, "sls", work.SLS, "scope", s.Scope, "hold", s.Hold, "test", true, "queue", true)
}
