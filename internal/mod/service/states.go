package service

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/value"
)

type stateArgs struct {
	orderArgs
	Enable decl.Opt[bool] `arg:"enable" doc:"Whether the service starts at boot; by default that is left alone."`
	signatureArg
	InitDelay   float64     `arg:"init_delay" doc:"Seconds to wait after starting or stopping it."`
	Wait        float64     `arg:"wait" default:"3" doc:"The most seconds to wait for a unit that is still starting or stopping."`
	Reload      bool        `arg:"reload" default:"false" doc:"When a watch fires, reload it instead of restarting it."`
	Force       bool        `arg:"force" default:"false" doc:"With reload, restart it if it cannot reload."`
	FullRestart bool        `arg:"full_restart" default:"false" doc:"For other init systems; here a restart always stops and starts."`
	Timeout     value.Value `arg:"timeout" doc:"For Windows."`
}

// subject is a service as a state found it.
type subject struct {
	stateArgs
	manager  manager
	exists   bool
	now      activity
	bootWork bool // it must be enabled or disabled
}

func inspect(ctx context.Context, h decl.Reader, a stateArgs) (s subject, err error) {
	s = subject{stateArgs: a, manager: managerOf(h.Reader)}
	if s.exists, err = s.manager.exists(ctx, h.Reader, a.Name); err != nil || !s.exists {
		return s, err
	}
	if a.Enable.Set {
		now, err := s.manager.boot(ctx, h.Reader, a.Name)
		if err != nil {
			return s, err
		}
		s.bootWork = now != bootFixed && (now == bootEnabled) != a.Enable.Value
	}
	return s, nil
}

func inspectActivity(ctx context.Context, h decl.Reader, a stateArgs) (s subject, err error) {
	if s, err = inspect(ctx, h, a); err == nil && s.exists {
		s.now, err = activityOf(ctx, h, s.manager, a.Name, a.Signature)
	}
	return s, err
}

func (s subject) unavailable(wouldBe string) *decl.MissingError {
	return &decl.MissingError{
		Reason: fmt.Sprintf("The named service %s is not available", s.Name),
		Would:  fmt.Sprintf("Service %s not present; if created in this state run, it would have been %s", s.Name, wouldBe),
	}
}

func (s subject) changes(flag bool) *value.Map { return value.MapOf(string(s.Name), flag) }

// step gives an order, and fails unless the service then is as wanted. Then it sees to the boot setting.
func (s subject) step(v verb, would, did string) decl.Step {
	wanted, word := active, "running"
	if v == verbStop {
		wanted, word = stopped, "dead"
	}
	if s.bootWork {
		did = s.bootComment(word)
	}
	return decl.Step{Would: would, Did: did, Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
		if err := s.removeMasks(ctx, w.Writer); err != nil {
			return err
		}
		err := s.manager.order(ctx, w.Writer, s.Name, v, s.NoBlock)
		if err == nil {
			err = s.await(ctx, w.Reader(), wanted)
		}
		if err != nil {
			return fmt.Errorf("Service %s failed to %s: %w", s.Name, v, err)
		}
		if report.Changes = s.changes(wanted == active); !s.bootWork {
			return nil
		}
		return s.setBoot(ctx, w, report)
	}}
}

const pollInterval = 100 * time.Millisecond

func (s subject) await(ctx context.Context, h decl.Reader, wanted activity) error {
	if !pause.For(ctx, seconds(s.InitDelay)) {
		return context.Cause(ctx)
	}
	if _, queues := s.manager.(systemd); queues && s.NoBlock {
		return nil
	}
	for deadline := time.Now().Add(seconds(s.Wait)); ; {
		now, err := s.manager.activity(ctx, h.Reader, s.Name, s.Signature)
		switch {
		case err != nil || now == wanted:
			return err
		case now == changing && time.Now().Before(deadline):
			if !pause.For(ctx, pollInterval) {
				return context.Cause(ctx)
			}
		default:
			return fmt.Errorf("the order succeeded, but the service is %s", now)
		}
	}
}

func (a activity) String() string {
	return [...]string{stopped: "not running", changing: "still starting or stopping", active: "running"}[a]
}

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }

func (s subject) bootComment(condition string) string {
	return fmt.Sprintf("Service %s has been %sd, and is %s", s.Name, bootVerb(s.Enable.Value), condition)
}

func (s subject) setBoot(ctx context.Context, w decl.Writer, report *decl.Report) error {
	if _, err := s.orderArgs.setBoot(ctx, w, s.Enable.Value); err != nil {
		return fmt.Errorf("Failed to %s service %s: %w", bootVerb(s.Enable.Value), s.Name, err)
	}
	after, err := inspect(ctx, w.Reader(), s.stateArgs)
	if err != nil {
		return err
	} else if after.bootWork {
		return fmt.Errorf("Failed to %s service %s: the command succeeded, but had no effect", bootVerb(s.Enable.Value), s.Name)
	}
	report.Changes = s.changes(true)
	return nil
}

// planBoot is the plan for a service of which only the boot setting may be wrong.
func (s subject) planBoot(satisfied string) decl.Plan {
	if !s.bootWork {
		return decl.Plan{Comment: satisfied}
	}
	return decl.Steps(decl.Step{
		Would: fmt.Sprintf("Service %s set to be %sd", s.Name, bootVerb(s.Enable.Value)),
		Did:   s.bootComment("in the desired state"), Do: s.setBoot,
	})
}

func (s subject) planRestart() decl.Plan {
	v, done := verbRestart, "restarted"
	switch {
	case s.now != active:
		v, done = verbStart, "started"
	case s.Reload && s.Force:
		v, done = verbForceReload, "forcefully reloaded"
	case s.Reload:
		v, done = verbReload, "reloaded"
	}
	return decl.Steps(s.step(v, "Service is set to be "+done, "Service "+done))
}

var runningState = decl.State[stateArgs]{
	Name: "service.running", Doc: "Ensure that a service is running, and restart it when something that it watches has changed.",
	Plan: func(ctx context.Context, h decl.Reader, a stateArgs) (decl.Plan, error) {
		switch s, err := inspectActivity(ctx, h, a); {
		case err != nil:
			return decl.Plan{}, err
		case !s.exists:
			return decl.Plan{}, s.unavailable("started")
		case s.now != active:
			name := string(a.Name)
			did := "Started service " + name
			if a.Enable.Set {
				did = fmt.Sprintf("Service %s is already %sd, and is running", name, bootVerb(a.Enable.Value))
			}
			return decl.Steps(s.step(verbStart, "Service "+name+" is set to start", did)), nil
		case s.bootWork && len(h.State.Triggers) > 0:
			// A state that reports changes is not asked for its Watch plan, so the restart would be lost.
			return s.planRestart(), nil
		default:
			return s.planBoot(fmt.Sprintf("The service %s is already running", a.Name)), nil
		}
	},
	Watch: func(ctx context.Context, h decl.Reader, a stateArgs) (decl.Plan, error) {
		s, err := inspectActivity(ctx, h, a)
		if err == nil && !s.exists {
			err = &decl.MissingError{Reason: s.unavailable("started").Reason, Would: "Service is set to be started"}
		}
		return s.planRestart(), err
	},
}

var deadState = decl.State[stateArgs]{
	Name: "service.dead", Doc: "Ensure that a service is not running.",
	Plan: func(ctx context.Context, h decl.Reader, a stateArgs) (decl.Plan, error) {
		switch s, err := inspectActivity(ctx, h, a); {
		case err != nil:
			return decl.Plan{}, err
		case !s.exists:
			absent := s.unavailable("stopped")
			return decl.Steps(decl.Step{Would: absent.Would, Did: absent.Reason}), nil
		case s.now != stopped:
			name := string(a.Name)
			return decl.Steps(s.step(verbStop, "Service "+name+" is set to be killed", "Service "+name+" was killed")), nil
		default:
			return s.planBoot(fmt.Sprintf("The service %s is already dead", a.Name)), nil
		}
	},
	Watch: func(ctx context.Context, h decl.Reader, a stateArgs) (decl.Plan, error) {
		s, err := inspectActivity(ctx, h, a)
		if s.now == stopped {
			return decl.Satisfied("Service is already stopped"), err
		}
		return decl.Steps(s.step(verbStop, "Service is set to be stopped", "Service stopped")), err
	},
}

func planBootAlone(ctx context.Context, h decl.Reader, a orderArgs, enable bool) (decl.Plan, error) {
	s, err := inspect(ctx, h, stateArgs{orderArgs: a, Enable: decl.Some(enable)})
	switch absent := s.unavailable("enabled"); {
	case err != nil:
		return decl.Plan{}, err
	case !s.exists && enable:
		return decl.Plan{}, absent
	case !s.exists:
		return decl.Plan{Comment: absent.Reason}, nil
	}
	return s.planBoot(fmt.Sprintf("Service %s is already %sd, and is in the desired state", a.Name, bootVerb(enable))), nil
}

var enabledState = decl.State[orderArgs]{
	Name: "service.enabled", Doc: "Ensure that a service starts at boot, without starting it now.",
	Plan: func(ctx context.Context, h decl.Reader, a orderArgs) (decl.Plan, error) {
		return planBootAlone(ctx, h, a, true)
	},
}

var disabledState = decl.State[orderArgs]{
	Name: "service.disabled", Doc: "Ensure that a service does not start at boot, without stopping it now.",
	Plan: func(ctx context.Context, h decl.Reader, a orderArgs) (decl.Plan, error) {
		return planBootAlone(ctx, h, a, false)
	},
}

func (m unitMask) plan(h decl.Reader, wanted bool) decl.Plan {
	kind := "masked"
	if m.Runtime {
		kind = "runtime masked"
	}
	done, already := kind, "is already "+kind
	if !wanted {
		done = strings.Replace(kind, "masked", "unmasked", 1)
		already = "was already " + done
	}
	if m.isSet(h.Reader) == wanted {
		return decl.Satisfied("Service %s %s", m.Name, already)
	}
	return decl.Steps(decl.Step{
		Would: fmt.Sprintf("Service %s would be %s", m.Name, done), Did: fmt.Sprintf("Service %s was %s", m.Name, done),
		Changes: value.MapOf(kind, value.MapOf("old", !wanted, "new", wanted)),
		Do:      func(ctx context.Context, w decl.Writer, _ *decl.Report) error { return m.set(ctx, w.Writer, wanted) },
	})
}

var maskedState = decl.State[unitMask]{
	Name: "service.masked", Doc: "Ensure that a systemd unit cannot be started.",
	Plan: func(_ context.Context, h decl.Reader, m unitMask) (decl.Plan, error) { return m.plan(h, true), nil },
}

var unmaskedState = decl.State[unitMask]{
	Name: "service.unmasked", Doc: "Ensure that a systemd unit is not masked.",
	Plan: func(_ context.Context, h decl.Reader, m unitMask) (decl.Plan, error) { return m.plan(h, false), nil },
}
