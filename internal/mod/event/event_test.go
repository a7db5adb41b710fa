package event

import (
	"context"
	"slices"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/value"
)

type eventLog []string

func (l *eventLog) SendEvent(_ context.Context, tag string, data *value.Map) error {
	*l = append(*l, tag+" "+value.Repr(data))
	return nil
}

func TestEventsCarryWhatWasAskedFor(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}, Pillar: "{port: 80, password: hunter2}"})
	decltest.Expect(t, env, "event.send | nowhere => False")
	if outcome := decltest.Run(t, env, "event.send", "name: nowhere", false); outcome.Verdict != decl.Failed {
		t.Errorf("without a master the state gave %+v", outcome)
	}
	var sent eventLog
	env.Master = &sent
	t.Setenv("RELEASE", "7")
	decltest.Expect(t, env, `
		event.send | a | {x: 1} | y=2 => True
		event.send | b | with_grains=True | with_pillar=port | with_env=[RELEASE] => True
		event.fire_master | {x: 1} | c => True
		event.send | d | preload={id: other} => error: not supported
		event.fire | {} | local => True`)
	decltest.Converge(t, env, "event.send", "{name: e, data: {x: 1}}")
	decltest.Run(t, env, "event.wait", "name: f", false)
	want := []string{
		"a {'y': 2, 'x': 1}", "b {'environ': {'RELEASE': '7'}, 'grains': {'id': 'solo'}, 'pillar': {'port': 80}}", "c {'x': 1}", "e {'x': 1}",
	}
	if !slices.Equal(sent, want) {
		t.Errorf("sent %q, want %q", sent, want)
	}
}
