package event

import (
	"context"
	"errors"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type stateArgs struct {
	Tag  string     `arg:"name,required" doc:"The event's tag."`
	Data *value.Map `arg:"data" doc:"The event's data."`
	extras
	ShowChanged bool       `arg:"show_changed" default:"true" doc:"Report the event as a change."`
	Function    string     `arg:"sfun" doc:"Has no effect; Salt uses it inside watch."`
	More        *value.Map `arg:"**" doc:"More keys of the data."`
}

var sendState = decl.State[stateArgs]{
	Name:    "event.send",
	Doc:     "Add an event to the master's log.",
	Aliases: []string{"event.fire_master"},
	Always:  true,
	Plan:    planEvent,
	Watch:   planEvent,
}

var waitState = decl.State[stateArgs]{
	Name:  "event.wait",
	Doc:   "Add an event to the master's log when a watched state has changed.",
	Plan:  func(context.Context, decl.Reader, stateArgs) (decl.Plan, error) { return decl.Plan{}, nil },
	Watch: planEvent,
}

func planEvent(_ context.Context, _ decl.Reader, a stateArgs) (decl.Plan, error) {
	step := decl.Step{
		Would: "Event would have been fired", Did: "Event fired",
		Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error {
			sent, err := sendArgs{a.Tag, a.Data, a.extras, a.More}.send(ctx, w)
			if err == nil && !sent {
				return errors.New("there is no master to send the event to")
			}
			return err
		},
	}
	if a.ShowChanged {
		step.Changes = value.MapOf("tag", a.Tag, "data", nil)
		if a.Data != nil {
			step.Changes.Set("data", a.Data)
		}
	}
	return decl.Steps(step), nil
}
