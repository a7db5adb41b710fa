package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// cloneOfArgs say which repository is cloned where.
type cloneOfArgs struct {
	Name   string `arg:"name,required" doc:"The repository's address."`
	Target string `arg:"target,required" doc:"The checkout's absolute path."`
	userArgs
	accessArgs
	encodingArg
}

// clone is a checkout, which may not exist yet, with the address of its origin.
type clone struct {
	*repository
	address string
}

func (a cloneOfArgs) inspect(ctx context.Context, h decl.Reader) clone {
	r := inspect(ctx, h, a.Target, a.User)
	if err := program.Absolute("target", a.Target); err != nil {
		r.err = err
	}
	r.names(a.Name)
	return clone{r, r.login(a.Name, a.accessArgs)}
}

// do makes a step's action from commands, which note in the report what they have done.
func (a cloneOfArgs) do(commands func(clone, decl.Writer, *decl.Report)) func(context.Context, decl.Writer, *decl.Report) error {
	return func(ctx context.Context, w decl.Writer, report *decl.Report) error {
		c := a.inspect(ctx, w.Reader())
		c.execute = w.Run
		commands(c, w, report)
		return c.err
	}
}

func (a cloneOfArgs) shown() string { return program.Redact(a.Name) }

func (a cloneOfArgs) newClone() *value.Map { return value.MapOf("new", a.shown()+" => "+a.Target) }

func (c clone) create(options ...string) {
	target := c.dir
	c.outside(func() { c.run("clone", options, words("--", c.address, target)) })
}

func (c clone) remoteRefs() (refs *value.Map) {
	c.outside(func() { refs = parseRefs(c.git("ls-remote", "--", c.address)) })
	return refs
}

// pointsElsewhere returns a remote's address if it has to change. One that already holds the right password stays.
func (c clone) pointsElsewhere(remote string, a cloneOfArgs) (now string, differs bool) {
	now = c.setting("remote." + remote + ".url")
	return now, now != c.address && now != a.Name
}

func (r *repository) updateSubmodules() { r.git("submodule", "update", "--init", "--recursive") }

// occupied reports whether the folder, which is no repository, has to be emptied, and fails unless that is allowed.
func (r *repository) occupied(allowed bool, argument string) bool {
	entries, err := r.h.ReadDir(r.dir)
	if err != nil && (r.h.Exists(r.dir) || !host.IsAbsent(err)) {
		r.fail(err)
	}
	if len(entries) > 0 && !allowed {
		advice := ""
		if argument != "" {
			advice = fmt.Sprintf(". Set the '%s' option to True to remove this directory's contents and proceed", argument)
		}
		r.fail(fmt.Errorf("Target '%s' exists, is non-empty and is not a git repository%s", r.dir, advice))
	}
	return len(entries) > 0
}

// empty keeps the folder itself, with its owner.
func (r *repository) empty(w decl.Writer) {
	entries, err := w.ReadDir(r.dir)
	r.fail(err)
	if resolved, _ := w.EvalSymlinks(r.dir); resolved == "/" {
		r.fail(errors.New("the root directory is never emptied"))
	}
	for _, entry := range entries {
		if r.err == nil {
			r.fail(w.RemoveAll(filepath.Join(r.dir, entry.Name())))
		}
	}
}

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
