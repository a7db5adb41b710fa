package decl_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/value"
)

func TestFrameworkFollowsAPlan(t *testing.T) {
	var done string
	step := func(name string, err error) decl.Step {
		return decl.Step{
			Would: "would " + name, Did: "did " + name, Changes: value.MapOf(name, 1),
			Do: func(context.Context, decl.Writer, *decl.Report) error { done += name; return err },
		}
	}
	reporting := decl.Step{Would: "guess", Changes: value.MapOf("guess", 1), Do: func(_ context.Context, _ decl.Writer, r *decl.Report) error {
		r.Comment, r.Changes = "fact", value.MapOf("fact", 1)
		return nil
	}}
	for name, c := range map[string]struct {
		plan            decl.Plan
		err             error
		dry, real, done string
	}{
		"satisfied": {plan: decl.Satisfied("fine"), dry: `True "fine" {}`, real: `True "fine" {}`},
		"steps": {
			plan: decl.Steps(step("a", nil), step("b", nil)), done: "ab",
			dry: `None "would a\nwould b" {'a': 1, 'b': 1}`, real: `True "did a\ndid b" {'a': 1, 'b': 1}`,
		},
		"a step fails": {
			plan: decl.Steps(step("a", nil), step("b", errors.New("broke")), step("c", nil)), done: "ab",
			dry: `None "would a\nwould b\nwould c" {'a': 1, 'b': 1, 'c': 1}`, real: `False "did a\nbroke" {'a': 1}`,
		},
		"a report": {plan: decl.Steps(reporting), dry: `None "guess" {'guess': 1}`, real: `True "fact" {'fact': 1}`},
		"missing":  {err: decl.Missing("no user"), dry: `None "no user" {}`, real: `False "no user" {}`},
		"an error": {plan: decl.Steps(step("a", nil)), err: errors.New("bad"), dry: `False "bad" {}`, real: `False "bad" {}`},
		"a panic": {
			plan: decl.Steps(decl.Step{Do: func(context.Context, decl.Writer, *decl.Report) error { panic("oops") }}),
			dry:  `None "" {}`, real: `False "x.y crashed, which is a fault in Brine: oops" {}`,
		},
	} {
		state := &decl.State[decl.NoArgs]{Name: "x.y", Plan: func(context.Context, decl.Reader, decl.NoArgs) (decl.Plan, error) { return c.plan, c.err }}
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{{Name: "x", Defs: []decl.Def{state}}}})
		for _, run := range []struct {
			dry        bool
			want, done string
		}{{true, c.dry, ""}, {false, c.real, c.done}} {
			done = ""
			outcome := decltest.Run(t, env, "x.y", "{name: z}", run.dry)
			got := fmt.Sprintf("%s %q %s", value.Repr(outcome.Verdict.Value()), outcome.Comment, value.Repr(outcome.Changes))
			if got != run.want || done != run.done {
				t.Errorf("%s, dry=%v: got %s after %q, want %s after %q", name, run.dry, got, done, run.want, run.done)
			}
		}
	}
}
