package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// guard asks onlyif, unless and creates. If one stops the state, it returns the state's outcome.
func (c *call) guard(ctx context.Context) (_ decl.Outcome, stopped bool) {
	var comments []string
	for _, name := range [...]string{"onlyif", "unless", "creates"} {
		conditions := value.Listed(c.state.Low.Get(name))
		if len(conditions) == 0 {
			continue
		}
		stops, comment, err := c.ask(ctx, name, conditions)
		if err != nil {
			return c.fault(name, err), true
		}
		stopped, comments = stopped || stops, append(comments, comment)
	}
	if !stopped {
		return decl.Outcome{}, false
	}
	skipped := outcome(decl.Succeeded, strings.Join(comments, "\n"))
	skipped.Extra.Set("skip_watch", value.Bool(true))
	return skipped, true
}

func (c *call) ask(ctx context.Context, guard string, conditions []value.Value) (stops bool, comment string, err error) {
	if guard != "creates" {
		holds, err := c.allHold(ctx, conditions)
		return holds == (guard == "unless"), fmt.Sprintf("%s condition is %t", guard, holds), err
	}
	for _, path := range conditions {
		if path, err = fillSlots(ctx, c.env, path); err != nil || !c.env.Host().Exists(value.Str(path)) {
			return false, "Creates files not found", err
		}
	}
	if path, alone := c.state.Low.Get(guard).(value.String); alone {
		return true, string(path) + " exists", nil
	}
	return true, "All files in creates exist", nil
}

// check lets check_cmd decide the state's result.
func (c *call) check(ctx context.Context) (decl.Verdict, string) {
	switch holds, err := c.allHold(ctx, value.Listed(c.state.Low.Get("check_cmd"))); {
	case err != nil:
		return decl.Failed, c.fault("check_cmd", err).Comment
	case holds:
		return decl.Succeeded, "check_cmd determined the state succeeded"
	}
	return decl.Failed, "check_cmd determined the state failed"
}

func (c *call) allHold(ctx context.Context, conditions []value.Value) (bool, error) {
	for _, condition := range conditions {
		if holds, err := c.holds(ctx, condition); !holds || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (c *call) holds(ctx context.Context, condition value.Value) (bool, error) {
	condition, err := fillSlots(ctx, c.env, condition)
	if err != nil {
		return false, err
	}
	switch condition := condition.(type) {
	case value.String:
		return c.commandSucceeds(ctx, condition)
	case *value.Map:
		return c.functionHolds(ctx, condition)
	case value.Bool: // an unquoted true or false
		return bool(condition), nil
	}
	return false, fmt.Errorf("a condition must be a command or a mapping with 'fun', but this is a %s", value.TypeOf(condition))
}

// commandSucceeds runs a shell command with the state's own cwd, env, runas and the like.
func (c *call) commandSucceeds(ctx context.Context, command value.String) (bool, error) {
	low, options := c.state.Low, value.MapOf("python_shell", true, "ignore_retcode", true)
	for _, name := range [...]string{"cwd", "root", "runas", "env", "prepend_path", "umask", "timeout", "success_retcodes", "shell"} {
		if v := low.Get(name); v != nil && !value.Contains(value.Listed(low.Get("cmd_opts_exclude")), value.String(name)) {
			filled, err := fillSlots(ctx, c.env, v)
			if err != nil {
				return false, err
			}
			options.Set(name, filled)
		}
	}
	result, err := c.env.Call(ctx, decl.FromState, "cmd.retcode", value.Args{Positional: []value.Value{command}, Named: options})
	_, misused := errors.AsType[*decl.InvocationError](err)
	_, absent := errors.AsType[*decl.UnknownError](err)
	if err != nil && !misused && !absent && ctx.Err() == nil {
		// As in Salt, a command that cannot start has failed: its user or folder may be yet to be made.
		c.env.Log.Warn("a condition could not run, and counts as false", "state", c.state.ID, "error", err)
		return false, nil
	}
	return result.Value == value.Int(0), err
}

func (c *call) functionHolds(ctx context.Context, condition *value.Map) (bool, error) {
	named := condition.Clone()
	function, _ := named.Delete("fun")
	positional, _ := named.Delete("args")
	path, _ := named.Delete("get_return")
	if function == nil {
		return false, errors.New("a condition that is a mapping needs 'fun'; put a command that holds ': ' in quotes")
	}
	result, err := c.env.Call(ctx, decl.FromState, value.Str(function), value.Args{Positional: value.Listed(positional), Named: named})
	if path != nil {
		result.Value, _ = value.Traverse(result.Value, value.Str(path), ":")
	}
	return result.Retcode == 0 && value.Truthy(result.Value), err
}
