package runner

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type sendEventArgs struct {
	Tag  string     `arg:"tag,required" doc:"The event's tag."`
	Data *value.Map `arg:"data" doc:"The event's data."`
}

func (s *Services) eventModule() decl.Module {
	return decl.Module{Name: "event", Defs: []decl.Def{
		&decl.Action[sendEventArgs, bool]{
			Name: "event.send", Doc: "Add an event to the master's log.",
			Run: func(ctx context.Context, w decl.Writer, a sendEventArgs) (bool, error) {
				return true, w.Master.SendEvent(ctx, a.Tag, a.Data)
			},
		},
	}}
}
