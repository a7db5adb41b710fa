package git

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

func short(id string) string { return id[:min(len(id), 7)] }

func oldAndNew(was, now string) *value.Map {
	return value.MapOf("old", value.TextOrNone(was), "new", value.TextOrNone(now))
}

// sentences joins remarks as Salt does: a lone one has no full stop.
func sentences(remarks []string) string {
	if len(remarks) < 2 {
		return strings.Join(remarks, "")
	}
	return strings.Join(remarks, ". ") + "."
}

type clonedArgs struct {
	cloneOfArgs
	Branch string `arg:"branch" doc:"The branch to check out; by default the remote's."`
}

var clonedState = decl.State[clonedArgs]{
	Name: "git.cloned",
	Doc:  "Ensure that a repository has been cloned. It is not fetched again.",
	Plan: func(ctx context.Context, h decl.Reader, a clonedArgs) (decl.Plan, error) {
		c := a.inspect(ctx, h)
		c.names(a.Branch)
		if !c.exists() {
			c.occupied(false, "")
			where := "cloned to " + a.Target
			if a.Branch != "" {
				where += " with branch '" + a.Branch + "'"
			}
			return decl.Steps(decl.Step{
				Would: a.shown() + " would be " + where, Did: a.shown() + " " + where, Changes: a.newClone(),
				Do: a.do(func(c clone, _ decl.Writer, _ *decl.Report) { c.create(program.Option("branch", a.Branch)...) }),
			}), c.err
		}
		switch now := c.branch(); a.Branch {
		case "":
			return decl.Satisfied("Repository already exists at %s", a.Target), c.err
		case now:
			return decl.Satisfied("Repository already exists at %s and is checked out to branch '%s'", a.Target, now), c.err
		default:
			if now == "" && c.commit("refs/tags/"+a.Branch) == c.commit("HEAD") {
				return decl.Satisfied("Repository already exists at %s and is checked out to tag '%s'", a.Target, a.Branch), c.err
			}
			return decl.Steps(decl.Step{
				Would: "Branch would be changed to '" + a.Branch + "'", Did: "Branch changed to '" + a.Branch + "'",
				Changes: value.MapOf("branch", oldAndNew(now, a.Branch)),
				Do:      a.do(func(c clone, _ decl.Writer, _ *decl.Report) { c.git("checkout", a.Branch, "--") }),
			}), c.err
		}
	},
}

type presentArgs struct {
	Name  string `arg:"name,required" doc:"The repository's absolute path."`
	Force bool   `arg:"force" doc:"Empty a folder that holds something else."`
	Bare  bool   `arg:"bare" default:"true" doc:"Make a repository without a working tree."`
	layoutArgs
	userArgs
	encodingArg
}

var presentState = decl.State[presentArgs]{
	Name: "git.present",
	Doc:  "Ensure that a folder holds a repository.",
	Plan: func(ctx context.Context, h decl.Reader, a presentArgs) (decl.Plan, error) {
		r := inspect(ctx, h, a.Name, a.User)
		if r.exists() {
			return decl.Plan{}, r.err
		}
		kind, occupied := "repository", r.occupied(a.Force, "force")
		if a.Bare {
			kind = "bare repository"
		}
		step := decl.Step{Would: "New " + kind + " would be created", Did: "Initialized " + kind + " in " + a.Name, Changes: value.MapOf("new", a.Name)}
		if occupied {
			step.Would = fmt.Sprintf("Target directory %s exists. Since force=True, the contents of %[1]s would be deleted, "+
				"and a %s would be initialized in its place.", a.Name, kind)
			step.Changes.Set("forced init", value.Bool(true))
		}
		step.Do = func(ctx context.Context, w decl.Writer, _ *decl.Report) error {
			r := change(ctx, w, a.Name, a.User)
			if occupied {
				r.empty(w)
			}
			r.outside(func() { r.run("init", a.words(a.Bare), words("--", a.Name)) })
			return r.err
		}
		return decl.Steps(step), r.err
	},
}
