package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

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
