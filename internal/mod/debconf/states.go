package debconf

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type setStateArgs struct {
	Name   string     `arg:"name,required" doc:"The package."`
	Data   *value.Map `arg:"data,required" doc:"Each question, with a mapping of its type and value."`
	Others *value.Map `arg:"**,warn" doc:"Without effect."`
}

func (a setStateArgs) answers() (answers []answer, err error) {
	for question, v := range a.Data.Fields() {
		given, _ := v.(*value.Map)
		if !given.Has("type") || !given.Has("value") {
			return nil, fmt.Errorf("data: %s must be a mapping of type and value", question)
		}
		wanted := answer{a.Name, question, given.Text("type"), strings.TrimSpace(textOf(given.Get("value"), given.Text("type")))}
		if err := wanted.check(); err != nil {
			return nil, err
		}
		answers = append(answers, wanted)
	}
	return answers, nil
}

var setState = decl.State[setStateArgs]{
	Name: "debconf.set", Doc: "Ensure that a package's questions have the given answers.",
	Plan: func(ctx context.Context, h decl.Reader, a setStateArgs) (decl.Plan, error) {
		wanted, err := a.answers()
		if err != nil {
			return decl.Plan{}, err
		}
		current, err := selections(ctx, h.Reader)
		if err != nil {
			return decl.Plan{}, err
		}
		var lines strings.Builder
		step := decl.Step{Changes: value.NewMap(), Forecast: value.NewMap()}
		for _, w := range wanted {
			// A question keeps the type of its template, whatever it is answered as.
			if slices.ContainsFunc(current, func(c answer) bool { return c.owner == w.owner && c.question == w.question && c.text == w.text }) {
				continue
			}
			lines.WriteString(w.String())
			if w.kind == "password" {
				w.text = "(password hidden)"
			}
			step.Changes.Set(w.question, value.String(w.text))
			step.Forecast.Set(w.question, value.String("New value: "+w.text))
		}
		if lines.Len() == 0 {
			return decl.Satisfied("All specified answers are already set"), nil
		}
		step.Do = func(ctx context.Context, w decl.Writer, _ *decl.Report) error {
			return load(ctx, w.Writer, lines.String())
		}
		return decl.Steps(step), nil
	},
}

type setFileStateArgs struct {
	Name   string `arg:"name" doc:"Any name."`
	Source string `arg:"source,required" doc:"The address of a file in the format of debconf-set-selections."`
	templating
}

var setFileState = decl.State[setFileStateArgs]{
	Name: "debconf.set_file", Doc: "Load answers from a file or a template, in every run. It reports no changes.", Always: true,
	Plan: func(_ context.Context, _ decl.Reader, a setFileStateArgs) (decl.Plan, error) {
		return decl.Steps(decl.Step{
			Would: "Debconf selections would have been set.", Did: "Debconf selections were set.",
			Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error { return a.load(ctx, w, a.Source) },
		}), nil
	},
}
