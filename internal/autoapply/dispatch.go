package autoapply

import (
	"context"
	"fmt"
	"time"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	user = "auto_apply"
	// Jobs go only to minions that are connected, so this is for one that is busy or just then drops out.
	deliveryTimeout = 30 * time.Second
)

// dispatch sends the next wave, or else the scheduled highstates that are due.
func (c *Controller) dispatch(ctx context.Context, step *rollout.Step, s settings) (err error) {
	step.MarkStuck()
	launches := step.NextWave()
	if len(launches) == 0 && step.Revision.Seq > 0 {
		if launches, err = step.Backstop(func() (ledger.View, error) { return c.backstopView(ctx, step, s) }); err != nil {
			return err
		}
	}
	// Minions that are to do the same get one job.
	var groups [][]rollout.Launch
	places := map[string]int{}
	for _, launch := range launches {
		function, args := s.call(launch)
		key := fmt.Sprint(function, value.Repr(args), launch.View, launch.For == nil)
		if _, ok := places[key]; !ok {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], launch)
	}
	for _, group := range groups {
		function, args := s.call(group[0])
		order, err := newOrder(user, function, args, group[0].View, minionsOf(group))
		if err != nil {
			return err
		}
		step.Update.Orders = append(step.Update.Orders, order)
	}
	step.Update.Sent = func(jids []job.ID) {
		for i, group := range groups {
			for _, launch := range group {
				step.Sent(launch, jids[i])
			}
			noteDispatch(step, group, jids[i])
		}
	}
	return nil
}

// backstopView is the roots as they are, unless they hold a change that is about to get a canary.
func (c *Controller) backstopView(ctx context.Context, step *rollout.Step, s settings) (ledger.View, error) {
	now, err := c.glance(ctx, step.Revision.View)
	if err != nil {
		return ledger.View{}, err
	}
	if bool(s.Enabled) && len(c.fileCauses(s, step.Revision.View, now)) > 0 {
		return step.Revision.View, nil
	}
	return now.view(), nil
}

func minionsOf(launches []rollout.Launch) (minions []string) {
	for _, launch := range launches {
		minions = append(minions, launch.Minion)
	}
	return minions
}

// call is what a launch asks of its minion. It always queues behind a run that is under way.
func (s settings) call(launch rollout.Launch) (function string, args *value.Map) {
	if launch.For == nil || launch.For.Work.Highstate {
		return "state.highstate", value.MapOf("queue", true)
	}
	return "state.auto_apply", value.MapOf("revision", launch.For.Revision, "diff", launch.For.Work.Diff, "sls", launch.For.Work.SLS,
		"scope", s.Scope, "hold", s.Hold, "canary", launch.Unrestricted, "proven", launch.Allowed, "queue", true)
}

func newOrder(by, function string, args *value.Map, view ledger.View, minions []string) (ledger.Order, error) {
	submission, err := runner.Command{
		Requester: runner.Requester{User: by, Timeout: deliveryTimeout},
		Target:    value.Strings(minions), TargetType: "list", Function: function, Args: value.Args{Named: args},
	}.Submission()
	submission.Job.View = &wire.View{Files: view.Files, Pillar: view.Pillar}
	return ledger.Order{Job: submission.GetJob(), Minions: minions, Timeout: deliveryTimeout}, err
}
