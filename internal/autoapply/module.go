package autoapply

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/value"
)

// Module returns the auto_apply runner.
func (c *Controller) Module() decl.Module {
	control := func(name, doc string, act func(*rollout.Step) value.Value) decl.Def {
		return &decl.Action[decl.NoArgs, value.Value]{
			Name: name, Doc: doc, Traits: decl.Traits{OnLeader: true},
			Run: func(ctx context.Context, w decl.Writer, _ decl.NoArgs) (result value.Value, err error) {
				defer c.nudge()
				c.catchUp(ctx)
				err = c.step(ctx, func(s *rollout.Step) error {
					result = act(s)
					note(s, s.Revision.Seq, strings.TrimPrefix(name, "auto_apply."), "user", runner.RequesterOf(w.Env).User)
					return nil
				})
				return result, err
			},
		}
	}
	pause := func(paused bool) func(*rollout.Step) value.Value {
		return func(s *rollout.Step) value.Value {
			s.Pause(paused)
			return value.MapOf("state", s.Phase())
		}
	}
	return decl.Module{Name: "auto_apply", Defs: []decl.Def{
		&decl.Query[statusArgs, *value.Map]{
			Name: "auto_apply.status", Doc: "Show where the newest revision has arrived, and why not elsewhere.", Run: c.status,
		},
		&decl.Query[historyArgs, []revisionRecord]{
			Name: "auto_apply.history", Doc: "List the newest revisions with their causes, and each verdict with its job.", Run: c.history,
		},
		&decl.Query[whyArgs, whyAnswer]{
			Name: "auto_apply.why", Doc: "Say why a minion, or one of its states, was last applied, or why it was not.", Run: c.why,
		},
		&decl.Action[planArgs, decl.Result]{
			Name: "auto_apply.plan", Doc: "Show which minions and states a change would touch, and apply nothing.", Run: c.plan,
		},
		&decl.Action[notifyArgs, bool]{
			Name: "auto_apply.notify", Doc: "Say that data outside the roots has changed, so that pillar is compiled again.", Run: c.notify,
		},
		control("auto_apply.pause", "Send no further waves. Changes still become revisions.", pause(true)),
		control("auto_apply.resume", "Undo auto_apply.pause.", pause(false)),
		control("auto_apply.retry", "Run the failed minions again, and go on if they succeed.", func(s *rollout.Step) value.Value {
			return value.MapOf("retrying", s.Retry())
		}),
	}}
}

type notifyArgs struct {
	Setting string `arg:"setting,alias=app" doc:"What changed. Its first segment is the app that the map is searched for."`
	Node    string `arg:"node" doc:"The only minion that it concerns."`
}

func (c *Controller) notify(ctx context.Context, w decl.Writer, a notifyArgs) (bool, error) {
	if !c.Configured() {
		return false, errors.New("the master has no auto_apply setting")
	}
	subject := strings.TrimSpace(fmt.Sprintf("%s by %s in job %s", a.Setting, runner.RequesterOf(w.Env).User, w.JID))
	return true, c.Ledger.AddCauses(ctx, "", nil, ledger.Cause{Kind: ledger.CauseCall, Subject: subject, Node: a.Node, App: appOf(a.Setting)})
}

// appOf is the first segment of a setting's name.
func appOf(setting string) string {
	if end := strings.IndexAny(setting, ".:/"); end >= 0 {
		return setting[:end]
	}
	return setting
}
