package runner

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/value"
)

type anyArgs struct {
	Positional []value.Value `arg:"*" doc:"Any arguments."`
	Named      *value.Map    `arg:"**" doc:"Any named arguments."`
}

type sleepArgs struct {
	Seconds float64 `arg:"s_time" default:"10" doc:"How long to sleep."`
}

const streamEvents = 100

func (s *Services) testModule() decl.Module {
	return decl.Module{Name: "test", Defs: []decl.Def{
		&decl.Action[anyArgs, *value.Map]{
			Name: "test.arg", Doc: "Return the arguments, except those whose names start with two underscores.",
			Run: func(_ context.Context, _ decl.Writer, a anyArgs) (*value.Map, error) {
				public := value.NewMap()
				for name, v := range a.Named.Fields() {
					if !strings.HasPrefix(name, "__") {
						public.Set(name, v)
					}
				}
				return value.MapOf("args", value.ListOf(a.Positional...), "kwargs", public), nil
			},
		},
		&decl.Action[anyArgs, *value.Map]{
			Name: "test.raw_arg", Doc: "Return all the arguments.",
			Run: func(_ context.Context, _ decl.Writer, a anyArgs) (*value.Map, error) {
				return value.MapOf("args", value.ListOf(a.Positional...), "kwargs", a.Named), nil
			},
		},
		&decl.Action[sleepArgs, bool]{
			Name: "test.sleep", Doc: "Sleep, then return True.",
			Run: func(ctx context.Context, _ decl.Writer, a sleepArgs) (bool, error) {
				if !pause.For(ctx, time.Duration(a.Seconds*float64(time.Second))) {
					return false, ctx.Err()
				}
				return true, nil
			},
		},
		&decl.Action[decl.NoArgs, string]{
			Name: "test.stdout_print", Doc: "Log 'foo', and return 'bar'.",
			Run: func(_ context.Context, w decl.Writer, _ decl.NoArgs) (string, error) {
				w.Log.Info("foo")
				return "bar", nil
			},
		},
		&decl.Action[decl.NoArgs, bool]{
			Name: "test.stream", Doc: "Send 100 progress events, then return True.",
			Run: func(ctx context.Context, w decl.Writer, _ decl.NoArgs) (bool, error) {
				for percent := 1; percent <= streamEvents; percent++ {
					data := value.MapOf("message", fmt.Sprintf("Runner is %d%% done", percent))
					if err := w.Master.SendEvent(ctx, "salt/run/"+w.JID+"/progress", data); err != nil {
						return false, err
					}
				}
				return true, nil
			},
		},
		// A Query, so that the secrets among the settings stay out of the job cache.
		&decl.Query[decl.NoArgs, *value.Map]{
			Name: "test.get_opts", Doc: "Return the master's settings.",
			Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) { return h.Opts(), nil },
		},
	}}
}
