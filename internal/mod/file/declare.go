package file

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// pathArg is the name of a state that manages a path.
type pathArg struct {
	Name string `arg:"name,required" doc:"The absolute path."`
}

func (p pathArg) name() string { return p.Name }

// atPath makes a state's Plan from one that is given its name as an absolute path.
func atPath[A interface{ name() string }](
	plan func(context.Context, decl.Reader, string, A) (decl.Plan, error),
) func(context.Context, decl.Reader, A) (decl.Plan, error) {
	return func(ctx context.Context, h decl.Reader, a A) (decl.Plan, error) {
		path, err := absolute(h.Reader, a.name())
		if err != nil {
			return decl.Plan{}, err
		}
		planned, err := plan(ctx, h, path, a)
		if path != a.name() {
			planned.Name = path
		}
		return planned, err
	}
}

// oneStep is the plan of a state that makes one change.
func oneStep(would, did string, changes *value.Map, do func(host.Writer) error) decl.Plan {
	return decl.Steps(decl.Step{Would: would, Did: did, Changes: changes,
		Do: func(_ context.Context, w decl.Writer, _ *decl.Report) error { return do(w.Writer) }})
}

// fileArg is the first argument of most execution functions.
type fileArg struct {
	Path string `arg:"path,required" doc:"The path."`
}

func (a fileArg) expanded(h host.Reader) string { return expandHome(h, a.Path) }

// pure declares a function of its arguments alone.
func pure[A any](name, doc string, run func(A) string) decl.Def {
	return &decl.Query[A, string]{Name: name, Doc: doc, Traits: decl.Traits{Tracked: true},
		Run: func(_ context.Context, _ decl.Reader, a A) (string, error) { return run(a), nil }}
}

// query declares a function that needs only to look at the machine.
func query[A, R any](name, doc string, run func(host.Reader, A) (R, error)) decl.Def {
	return &decl.Query[A, R]{Name: name, Doc: doc,
		Run: func(_ context.Context, h decl.Reader, a A) (R, error) { return run(h.Reader, a) }}
}

// action declares a function that needs only to change the machine.
func action[A, R any](name, doc string, run func(host.Writer, A) (R, error)) decl.Def {
	return &decl.Action[A, R]{Name: name, Doc: doc,
		Run: func(_ context.Context, w decl.Writer, a A) (R, error) { return run(w.Writer, a) }}
}
