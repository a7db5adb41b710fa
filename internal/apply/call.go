package apply

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/profile"
	"github.com/brine-cm/brine/internal/value"
)

// A call is one state's turn: its guards, its function, its reaction to watch, and retries.
type call struct {
	env      *decl.Env
	graph    *compile.Graph
	state    *compile.State
	function *decl.StateFunction
	unknown  error // why there is no function
	// settled, if set, is the outcome, and nothing is run.
	settled   *decl.Outcome
	triggers  []string
	dry, mock bool
	onlyWatch bool
	attempts  int
}

func (c *call) run(ctx context.Context) *Result {
	result := &Result{State: c.state, Started: time.Now()}
	result.Outcome = c.decide(ctx)
	result.Duration, result.repeats = time.Since(result.Started), max(0, c.attempts-1)
	if c.env.Profile != nil {
		c.env.Profile.Since(result.Started, profile.State, c.describe())
	}
	return result
}

func (c *call) describe() string {
	if s := c.state; s.At.Line > 0 {
		return fmt.Sprintf("%s: %s (%s)", s.FullFunction(), s.ID, s.At)
	}
	return c.state.FullFunction() + ": " + c.state.ID
}

func (c *call) decide(ctx context.Context) decl.Outcome {
	s := c.state
	switch {
	case ctx.Err() != nil:
		return failure(fmt.Errorf("the run was stopped before this state: %w", context.Cause(ctx)))
	case c.settled != nil:
		return *c.settled
	case c.unknown != nil:
		return failure(diag.Errorf(s.At, "State '%s' was not found in SLS '%s'\nReason: %w", s.FullFunction(), s.SLS, c.unknown))
	}
	c.env = c.env.In(cmp.Or(s.Low.Text("saltenv"), s.SaltEnv))
	if c.setsUmask() {
		mask, err := strconv.ParseUint(strings.TrimPrefix(s.Low.Text("umask"), "0o"), 8, 9)
		if err != nil {
			return c.fault("umask", fmt.Errorf("'%s' is not an octal number", s.Low.Text("umask")))
		}
		defer host.SetUmask(host.SetUmask(int(mask)))
	}
	own := c.retried(ctx, c.onlyWatch)
	if len(c.triggers) > 0 && c.function.CanWatch && !c.mock && own.Changes.Len() == 0 && !own.Extra.Has("skip_watch") {
		return c.retried(ctx, true)
	}
	return own
}

// handles reports whether the state has an argument that is left to the framework.
func (c *call) handles(name string) bool {
	return c.function != nil && c.state.Low.Get(name) != nil && !c.function.Declares(name)
}

func (c *call) setsUmask() bool { return c.handles("umask") }

func (c *call) fault(argument string, err error) decl.Outcome {
	return failure(diag.Errorf(c.state.ArgumentAt(argument), "%s: %w", argument, err))
}

type retryArgs struct {
	Attempts int         `arg:"attempts" default:"2"`
	Until    value.Value `arg:"until" default:"true"`
	Interval float64     `arg:"interval" default:"30"`
	Splay    float64     `arg:"splay" default:"0"`
	Other    *value.Map  `arg:"**"`
}

func (c *call) retried(ctx context.Context, watch bool) decl.Outcome {
	if !value.Truthy(c.state.Low.Get("retry")) {
		return c.attempt(ctx, watch)
	}
	retry, err := decl.Bind[retryArgs](value.Args{Named: c.state.Low.Map("retry")})
	if err != nil {
		return c.fault("retry", err)
	}
	for name := range retry.Other.Fields() {
		c.env.Log.Warn(diag.Errorf(c.state.ArgumentAt("retry"), "retry has no setting '%s'%s", name,
			diag.DidYouMean(name, []string{"attempts", "until", "interval", "splay"})).Error())
	}
	last := c.attempt(ctx, watch)
	if c.dry {
		last.Comment += fmt.Sprintf("  The state would be retried every %v seconds (with a splay of up to %v seconds) "+
			"a maximum of %d times or until a result of %s is returned", retry.Interval, retry.Splay, retry.Attempts, value.Str(retry.Until))
		return last
	}
	var history strings.Builder
	for n := 1; n < retry.Attempts && !value.Equal(last.Verdict.Value(), retry.Until) && retry.wait(ctx); n++ {
		fmt.Fprintf(&history, "Attempt %d: Returned a result of \"%s\", with the following comment: \"%s\"\n",
			n, value.Str(last.Verdict.Value()), last.Comment)
		last = c.attempt(ctx, watch)
	}
	last.Comment = history.String() + last.Comment
	return last
}

// wait reports false if the run was stopped meanwhile.
func (r retryArgs) wait(ctx context.Context) bool {
	return pause.For(ctx, time.Duration((r.Interval+r.Splay*rand.Float64())*float64(time.Second)))
}

func (c *call) attempt(ctx context.Context, watch bool) decl.Outcome {
	c.attempts++
	ended, stopped := c.guard(ctx)
	switch {
	case stopped && ended.Verdict == decl.Failed:
		return ended
	case stopped:
	case c.mock:
		return outcome(decl.Succeeded, "Not called, mocked")
	default:
		ended = c.invoke(ctx, watch)
	}
	// A change that a dry run left undone cannot be checked.
	if c.handles("check_cmd") && ended.Verdict != decl.Pending {
		ended.Verdict, ended.Comment = c.check(ctx)
	}
	return ended
}

func (c *call) invoke(ctx context.Context, watch bool) decl.Outcome {
	s, args := c.state, c.state.Args(c.function)
	if c.attempts == 1 && !c.onlyWatch {
		for _, warning := range s.Warnings(c.function, args) {
			c.env.Log.Warn(warning.Error())
		}
	}
	for name, v := range args.Fields() {
		filled, err := fillSlots(ctx, c.env, v)
		if err != nil {
			return c.fault(name, err)
		}
		args.Set(name, filled)
	}
	if c.handles("runas") {
		switch user, err := c.env.Host().LookupUser(s.Low.Text("runas")); {
		case err == nil:
			ctx = host.WithRunAs(ctx, user)
		case c.dry: // an earlier state may be yet to add the user
			return outcome(decl.Pending, c.fault("runas", err).Comment)
		default:
			return c.fault("runas", err)
		}
	}
	ended := c.function.Run(ctx, c.env, decl.StateCall{
		ID: s.ID, SLS: s.SLS, At: s.At, Args: args, Low: s.Low, Dry: c.dry, Watch: watch, Triggers: c.triggers,
		Required: c.graph.Required(s),
	})
	ended.Name = cmp.Or(ended.Name, args.Text("name"))
	return ended
}
