package state

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/apply"
	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
)

type switchArgs struct {
	States decl.Names `arg:"states,required" doc:"SLS names, state functions or 'highstate', separated by commas. NAME.* covers all below NAME."`
}

var disable = decl.Action[switchArgs, *value.Map]{
	Name: "state.disable", Doc: "Keep states from running on this minion.",
	Run: func(ctx context.Context, w decl.Writer, a switchArgs) (*value.Map, error) {
		return a.set(ctx, w, "disabled")
	},
}

var enable = decl.Action[switchArgs, *value.Map]{
	Name: "state.enable", Doc: "Undo state.disable.",
	Run: func(ctx context.Context, w decl.Writer, a switchArgs) (*value.Map, error) {
		return a.set(ctx, w, "enabled")
	},
}

func (a switchArgs) set(ctx context.Context, w decl.Writer, wanted string) (*value.Map, error) {
	before, err := apply.Disabled(ctx, w.Env)
	if err != nil {
		return nil, err
	}
	after := slices.Clone(before)
	var messages []string
	for _, name := range a.States {
		already := ""
		switch i := slices.Index(after, name); {
		case i < 0 && wanted == "disabled":
			after = append(after, name)
		case i >= 0 && wanted == "enabled":
			after = slices.Delete(after, i, i+1)
		default:
			already = "already "
		}
		messages = append(messages, fmt.Sprintf("Info: %s state %s%s.", name, already, wanted))
	}
	if !slices.Equal(before, after) {
		_, err = w.Call(ctx, decl.FromState, "grains.setval", value.Positional(value.String(apply.DisabledGrain), value.Strings(after)))
	}
	return value.MapOf("res", true, "msg", strings.Join(messages, "\n")), err
}

var listDisabled = decl.Query[decl.NoArgs, []string]{
	Name: "state.list_disabled", Doc: "List what state.disable has turned off.",
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) ([]string, error) {
		return apply.Disabled(ctx, h.Env)
	},
}

// enabled is named, but it refuses SLS files that are disabled.
func (s *session) enabled(ctx context.Context, mods decl.Names) (*compile.High, error) {
	disabled, err := apply.Disabled(ctx, s.env)
	if err != nil {
		return nil, err
	}
	var messages []string
	for _, name := range mods {
		for _, pattern := range disabled {
			if name == pattern {
				messages = append(messages, fmt.Sprintf(`The state file "%s" is currently disabled, to re-enable, run state.enable %[1]s.`, name))
			} else if parent, ok := strings.CutSuffix(pattern, ".*"); ok && strings.HasPrefix(name+".", parent+".") {
				messages = append(messages, fmt.Sprintf(`The state file "%s" is currently disabled by "%s", to re-enable, run state.enable %[2]s.`, name, pattern))
			}
		}
	}
	if messages != nil {
		return nil, &refusal{compileFailed, messages}
	}
	return s.named(ctx, mods)
}

type runningArgs struct {
	Concurrent bool `arg:"concurrent" default:"false" doc:"Report nothing, as a concurrent run is never held up."`
}

var running = decl.Query[runningArgs, []string]{
	Name: "state.running", Doc: "Describe the state runs that are under way on this minion.",
	Run: func(_ context.Context, h decl.Reader, a runningArgs) (runs []string, _ error) {
		if h.Jobs == nil || a.Concurrent {
			return nil, nil
		}
		jobs, err := h.Jobs.Running()
		for _, other := range jobs {
			if other.StateRun {
				runs = append(runs, job.ID(other.JID).DescribeRun(other.Function, other.PID))
			}
		}
		return runs, err
	},
}
