package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

type recurseArgs struct {
	pathArg
	Source     source.List `arg:"source,required" doc:"The salt:// directory to copy. Of a list, the first that exists."`
	KeepSource bool        `arg:"keep_source" default:"true" doc:"Has no effect: the cache of the file roots looks after itself."`
	Clean      bool        `arg:"clean" doc:"Remove all that neither the source nor a required file state holds."`
	ownerArgs
	DirMode  mode     `arg:"dir_mode" doc:"The permissions of directories."`
	FileMode mode     `arg:"file_mode" doc:"The permissions of files, or keep for those of the source."`
	SymMode  mode     `arg:"sym_mode" doc:"Has no effect: on Linux a symbolic link has no mode."`
	Template optional `arg:"template" doc:"The engine that renders every file, such as jinja."`
	contextArgs
	Replace       bool            `arg:"replace" default:"true" doc:"Change the content of files that exist."`
	IncludeEmpty  bool            `arg:"include_empty" doc:"Create empty directories too."`
	Backup        string          `arg:"backup" doc:"With minion, keep old content in the cache."`
	IncludePat    source.Patterns `arg:"include_pat" doc:"Copy only these: globs, or regular expressions after E@."`
	ExcludePat    source.Patterns `arg:"exclude_pat" doc:"Neither copy nor clean these."`
	MaxDepth      decl.Opt[int]   `arg:"maxdepth" doc:"How many levels of directories to copy."`
	KeepSymlinks  bool            `arg:"keep_symlinks" doc:"Copy a symbolic link as a link."`
	ForceSymlinks bool            `arg:"force_symlinks" doc:"Remove what is in the way of such a link."`
	ShowChanges   bool            `arg:"show_changes,alias=show_diff" default:"true" doc:"Report diffs."`
	checkArgs
	windowsArgs
	Variables *value.Map `arg:"**,warn" doc:"Further variables for the templates."`
}

var recurseState = decl.State[recurseArgs]{
	Name: "file.recurse",
	Doc:  "Ensure that a directory holds a copy of a tree in the file roots.",
	Plan: atPath(planRecurse),
}

// listTree lists the first of sources that exists, with paths relative to it.
func listTree(ctx context.Context, h decl.Reader, sources source.List, saltenv string) (source.Address, []decl.File, error) {
	address, _, err := sources.First(ctx, h, source.Options{SaltEnv: saltenv})
	if err != nil {
		return source.Address{}, nil, err
	}
	from, err := source.Parse(h, address, saltenv)
	if err != nil || from.Kind != source.Salt {
		return from, nil, fmt.Errorf("Invalid source '%s' (must be a salt:// URI)", from)
	}
	roots := h.Roots(from.SaltEnv)
	if top, err := roots.Stat(ctx, from.Path); host.IsAbsent(err) || err == nil && !top.Dir {
		return from, nil, fmt.Errorf("The directory '%s' does not exist on the salt fileserver in saltenv '%s'", from.Path, from.SaltEnv)
	}
	files, err := roots.List(ctx, from.Path)
	files = slices.Clone(files)
	for i := range files {
		files[i].Path = strings.TrimPrefix(files[i].Path, path.Clean(from.Path)+"/")
	}
	return from, files, err
}

// choose returns the directories to create, parents first, and the files and links to put in them.
func (a recurseArgs) choose(listed []decl.File) (dirs []string, leaves []decl.File, err error) {
	needed, skipped := map[string]bool{".": true}, map[string]bool{}
	for _, file := range listed {
		asLink := a.KeepSymlinks && file.Link != ""
		if skipped[path.Dir(file.Path)] || a.MaxDepth.Set && strings.Count(file.Path, "/") > a.MaxDepth.Value {
			skipped[file.Path] = true
			continue
		}
		skipped[file.Path] = asLink
		selected, err := source.Selected(file.Path, a.IncludePat, a.ExcludePat)
		if err != nil {
			return nil, nil, err
		}
		dir := file.Path
		switch {
		case selected && (asLink || !file.Dir):
			leaves, dir = append(leaves, file), path.Dir(dir)
		case !selected || !a.IncludeEmpty:
			continue
		}
		for ; !needed[dir]; dir = path.Dir(dir) {
			needed[dir] = true
		}
	}
	delete(needed, ".")
	return slices.Sorted(maps.Keys(needed)), leaves, nil
}

// treeCopy gathers the steps of the states that make up a file.recurse.
type treeCopy struct {
	recurseArgs
	h     decl.Reader
	dir   string
	from  source.Address
	steps []decl.Step
}

func planRecurse(ctx context.Context, h decl.Reader, dir string, a recurseArgs) (decl.Plan, error) {
	if a.Variables.Has("mode") {
		return decl.Plan{}, errors.New("'mode' is not allowed in 'file.recurse': use 'file_mode' and 'dir_mode'")
	}
	from, listed, err := listTree(ctx, h, a.Source, "")
	if err != nil {
		return decl.Plan{}, err
	}
	dirs, leaves, err := a.choose(listed)
	if err != nil {
		return decl.Plan{}, err
	}
	t := &treeCopy{recurseArgs: a, h: h, dir: filepath.Clean(dir), from: from}
	topIsNew := !h.Exists(t.dir)
	for _, name := range append([]string{"."}, dirs...) {
		if err := t.addDirectory(ctx, filepath.Join(t.dir, name)); err != nil {
			return decl.Plan{}, err
		}
	}
	for _, leaf := range leaves {
		if err := t.addLeaf(ctx, leaf); err != nil {
			return decl.Plan{}, err
		}
	}
	if a.Clean {
		if err := t.addCleaning(ctx, dirs, leaves); err != nil {
			return decl.Plan{}, err
		}
	}
	if topIsNew && len(t.steps) > 1 {
		t.steps[0].Changes = nil // as in Salt, the new files tell of it
	}
	if len(t.steps) > 0 {
		t.steps[len(t.steps)-1].Did = "Recursively updated " + dir
	}
	return decl.Plan{Steps: t.steps, Comment: "The directory " + dir + " is in the correct state"}, nil
}

func (t *treeCopy) add(heading string, step decl.Step) {
	step.Would, step.Did = "#### "+heading+" ####\n"+step.Would, ""
	if len(t.steps) > 0 {
		step.Would = "\n" + step.Would
	}
	t.steps = append(t.steps, step)
}

// addPlan reports the changes of one path under that path.
func (t *treeCopy) addPlan(path string, plan decl.Plan) {
	for _, step := range plan.Steps {
		t.add(path, decl.Step{
			Would:    step.Would,
			Changes:  value.MapOf(path, step.Changes),
			Forecast: value.MapOf(path, cmp.Or(step.Forecast, step.Changes)),
			Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
				err := step.Do(ctx, w, report)
				if report.Changes != nil {
					report.Changes = value.MapOf(path, report.Changes)
				}
				return err
			},
		})
	}
}

// refuseEscape fails if path is a symbolic link that leads out of the tree, or nowhere.
func (t *treeCopy) refuseEscape(now entry) error {
	if !now.IsSymlink() || now.path == t.dir {
		return nil
	}
	top, _ := t.h.EvalSymlinks(t.dir)
	if destination, err := t.h.EvalSymlinks(now.path); err != nil || !within(top, destination) {
		return fmt.Errorf("%s is a symbolic link that leads to nothing in %s: remove it, or list it in exclude_pat", now.path, t.dir)
	}
	return nil
}

func (t *treeCopy) addDirectory(ctx context.Context, path string) error {
	now, err := look(t.h.Reader, path)
	if err = cmp.Or(err, t.refuseEscape(now)); err != nil {
		return err
	}
	plan, err := planDirectory(ctx, t.h, path, directoryArgs{
		ownerArgs: t.ownerArgs, DirMode: t.DirMode, MakeDirs: true, AllowSymlink: true,
		obstacleArgs: obstacleArgs{Force: t.Clean && path != t.dir},
	})
	t.addPlan(path, plan)
	return err
}

func (t *treeCopy) addLeaf(ctx context.Context, leaf decl.File) error {
	target := filepath.Join(t.dir, leaf.Path)
	if t.KeepSymlinks && leaf.Link != "" {
		plan, err := planSymlink(t.h.Reader, target, symlinkArgs{
			Target: leaf.Link, ownerArgs: t.ownerArgs, obstacleArgs: obstacleArgs{Force: t.ForceSymlinks},
		})
		t.addPlan(target, plan)
		return err
	}
	now, err := look(t.h.Reader, target)
	if err = cmp.Or(err, t.refuseEscape(now)); err != nil {
		return err
	}
	if now.IsDir() && t.Clean {
		t.addPlan(target, oneStep("Directory "+target+" is set to be replaced with a file", "",
			value.MapOf("diff", "Replaced directory with a new file"), func(w host.Writer) error { return removeAll(w, target) }))
		now = entry{path: target}
	} else if now.IsSymlink() {
		if now, err = lookThrough(t.h.Reader, target); err != nil {
			return err
		}
	}
	plan, err := managedArgs{
		Source:    source.List{{Address: t.from.Sibling(path.Join(t.from.Path, leaf.Path)).String()}},
		ownerArgs: t.ownerArgs, Mode: t.FileMode, Template: t.Template, contextArgs: t.contextArgs, Variables: t.Variables,
		Replace: decl.Some(t.Replace), Backup: t.Backup, ShowChanges: t.ShowChanges, checkArgs: t.checkArgs,
	}.planAt(ctx, t.h, target, now)
	t.addPlan(target, plan)
	return err
}

func (t *treeCopy) addCleaning(ctx context.Context, dirs []string, leaves []decl.File) error {
	c, err := newCleaner(ctx, t.h, t.dir, t.ExcludePat)
	if err != nil {
		return err
	}
	for _, name := range dirs {
		c.keep(filepath.Join(t.dir, name), false)
	}
	for _, leaf := range leaves {
		c.keep(filepath.Join(t.dir, leaf.Path), true)
	}
	_, top, err := c.strays(t.h.Reader)
	if len(top) > 0 {
		step := removal(t.dir, top, host.Tree.RemoveAll)
		step.Would = strings.Join(top, "\n")
		t.add("removed", step)
	}
	return err
}
