package runner

import (
	"context"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/keyring"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

func (s *Services) manageModule() decl.Module {
	return decl.Module{Name: "manage", Defs: []decl.Def{
		&decl.Action[statusArgs, *value.Map]{
			Name: "manage.status", Doc: "List the minions that answer a ping, and those that do not.",
			Run: func(ctx context.Context, w decl.Writer, a statusArgs) (*value.Map, error) {
				up, down, err := s.ping(ctx, w, a.pingArgs)
				return value.MapOf("up", up, "down", down), err
			},
		},
		&decl.Action[pingArgs, []string]{
			Name: "manage.up", Doc: "List the minions that answer a ping.",
			Run: func(ctx context.Context, w decl.Writer, a pingArgs) ([]string, error) {
				up, _, err := s.ping(ctx, w, a)
				return up, err
			},
		},
		&decl.Action[downArgs, []string]{Name: "manage.down", Doc: "List the minions that do not answer a ping.", Run: s.down},
	}}
}

type pingArgs struct {
	Target     value.Value `arg:"tgt" default:"*" doc:"The minions to ask."`
	TargetType string      `arg:"tgt_type" default:"glob" doc:"The kind of target."`
	Timeout    float64     `arg:"timeout" doc:"Seconds for the ping to reach a minion."`
	Gather     float64     `arg:"gather_job_timeout" doc:"Has no effect, because the master knows which minions have the job."`
}

type statusArgs struct {
	Output bool `arg:"output" default:"true" doc:"Has no effect, as in Salt."`
	pingArgs
}

func (s *Services) ping(ctx context.Context, w decl.Writer, a pingArgs) (up, down []string, _ error) {
	targets, err := s.Execute(ctx, Command{
		Requester: RequesterOf(w.Env).Within(a.Timeout), Target: a.Target, TargetType: a.TargetType, Function: "test.ping",
	})
	for _, target := range targets {
		if target.GetReturned() {
			up = append(up, target.GetMinion())
		} else {
			down = append(down, target.GetMinion())
		}
	}
	return up, down, err
}

type downArgs struct {
	RemoveKeys bool `arg:"removekeys" doc:"Delete the keys of those minions."`
	pingArgs
}

// down reads the keys first, so that it never deletes one that was accepted after the ping.
func (s *Services) down(ctx context.Context, w decl.Writer, a downArgs) ([]string, error) {
	keys, err := s.Ledger.Keys()
	if err != nil {
		return nil, err
	}
	_, down, err := s.ping(ctx, w, a.pingArgs)
	if err != nil || !a.RemoveKeys {
		return down, err
	}
	keys = slices.DeleteFunc(keys, func(key *wire.Key) bool {
		_, isDown := slices.BinarySearch(down, key.GetMinion())
		return !isDown || identity.Status(key.GetStatus()) != identity.Accepted
	})
	_, err = s.Dispatcher.ChangeKeys(ctx, keyring.Become(keys, ""))
	return down, err
}
