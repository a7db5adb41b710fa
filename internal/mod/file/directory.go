package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

type directoryArgs struct {
	pathArg
	ownerArgs
	Recurse        texts           `arg:"recurse" doc:"What applies below it too: user, group, mode; and ignore_files, ignore_dirs, silent."`
	MaxDepth       decl.Opt[int]   `arg:"max_depth" doc:"How many levels recurse descends."`
	DirMode        mode            `arg:"dir_mode" doc:"The permissions of directories."`
	Mode           mode            `arg:"mode" doc:"The default of dir_mode."`
	FileMode       mode            `arg:"file_mode" doc:"The permissions of files under recurse; by default dir_mode."`
	MakeDirs       bool            `arg:"makedirs" doc:"Create missing parent directories."`
	Clean          bool            `arg:"clean" doc:"Remove all that no required file state manages."`
	ExcludePat     source.Patterns `arg:"exclude_pat" doc:"What clean spares: globs, or regular expressions after E@."`
	FollowSymlinks bool            `arg:"follow_symlinks" doc:"Set the owner and mode of what a symbolic link leads to."`
	obstacleArgs
	AllowSymlink bool `arg:"allow_symlink" default:"true" doc:"Accept a symbolic link to a directory."`
	ChildrenOnly bool `arg:"children_only" doc:"Leave the owner and mode of the directory itself alone."`
	windowsArgs
}

var directoryState = decl.State[directoryArgs]{
	Name: "file.directory",
	Doc:  "Ensure that a directory exists, with the given owner and mode.",
	Plan: atPath(planDirectory),
}

func planDirectory(ctx context.Context, h decl.Reader, path string, a directoryArgs) (decl.Plan, error) {
	if err := a.validate(); err != nil {
		return decl.Plan{}, err
	}
	path = filepath.Clean(path)
	p := a.perms(h.Reader, cmp.Or(a.DirMode, a.Mode))
	now, err := look(h.Reader, path)
	if err != nil {
		return decl.Plan{}, err
	}
	if usable := now.IsDir() || now.IsSymlink() && a.AllowSymlink && isDir(h.Reader, path); !usable {
		return a.planNew(h.Reader, now, p)
	}
	repairs, err := a.repairs(h.Reader, now, p)
	if err != nil {
		return decl.Plan{}, err
	}
	var steps []decl.Step
	if len(repairs) > 0 {
		steps = append(steps, a.repairStep(path, repairs))
	}
	if a.Clean {
		if steps, err = a.addCleaning(ctx, h, path, steps); err != nil {
			return decl.Plan{}, err
		}
	}
	return decl.Plan{Steps: steps, Comment: "The directory " + path + " is in the correct state"}, nil
}

func (a directoryArgs) recurses(option string) bool { return slices.Contains(a.Recurse, option) }

func (a directoryArgs) validate() error {
	options := []string{"user", "group", "mode", "ignore_files", "ignore_dirs", "silent"}
	for _, option := range a.Recurse {
		if !slices.Contains(options, option) {
			return fmt.Errorf("'recurse' is a list of %s, but holds '%s'", strings.Join(options, ", "), option)
		}
	}
	switch {
	case a.recurses("ignore_files") && a.recurses("ignore_dirs"):
		return errors.New("'recurse' cannot hold both ignore_files and ignore_dirs")
	case a.Clean && a.MaxDepth.Set:
		return errors.New("Cannot specify both max_depth and clean")
	case a.Mode.keep || a.DirMode.keep || a.FileMode.keep:
		return errors.New("a directory has no source whose mode it could keep")
	}
	return nil
}

// listChanges words a forecast that maps paths to their changes.
func listChanges(forecast *value.Map) string {
	var text strings.Builder
	text.WriteString("The following files will be changed:\n")
	for path := range forecast.Fields() {
		for key, v := range forecast.Map(path).Fields() {
			fmt.Fprintf(&text, "%s: %s - %s\n", path, key, value.Str(v))
		}
	}
	return text.String()
}

func (a directoryArgs) planNew(h host.Reader, now entry, p perms) (_ decl.Plan, err error) {
	changes := value.MapOf(now.path, value.MapOf("directory", "new"))
	step := decl.Step{Would: listChanges(changes), Changes: changes, Forecast: changes.Clone()}
	var backup string
	if now.exists {
		if backup, err = a.backupPath(h, now, "directory"); err != nil {
			return decl.Plan{}, err
		}
		if backup != "" {
			step.Would = now.path + " would be backed up and replaced with a new directory"
			step.Forecast.Set("backup", value.String(now.path+" would be renamed to "+backup))
		} else {
			step.Forecast.Set("forced", value.String(kindOf(now)+" would be forcibly replaced"))
			step.Changes.Set("forced", value.String(kindOf(now)+" was forcibly replaced"))
		}
	}
	step.Do = func(_ context.Context, w decl.Writer, _ *decl.Report) error {
		err := needParent(w.Writer, now.path, a.MakeDirs, p)
		if err == nil && backup != "" {
			err = moveOver(w.Writer, now.path, backup)
		} else if err == nil && now.exists {
			err = w.Remove(now.path)
		}
		if err != nil {
			return err
		}
		return makeDir(w.Writer, now.path, p)
	}
	return decl.Steps(step), nil
}

// repair is an entry whose owner or mode has drifted.
type repair struct {
	name   string // differs from now.path if a symbolic link was followed
	now    entry
	perms  perms
	report *value.Map
}

// recursive returns the part of p that applies below the directory.
func (a directoryArgs) recursive(p perms) (below perms) {
	if a.recurses("user") {
		below.user = p.user
	}
	if a.recurses("group") {
		below.group = p.group
	}
	if a.recurses("mode") {
		below.mode = p.mode
	}
	return below
}

func (a directoryArgs) repairs(h host.Reader, top entry, p perms) (found []repair, err error) {
	consider := func(e entry, wanted, reported perms) (err error) {
		name := e.path
		if e.IsSymlink() && a.FollowSymlinks {
			e, err = lookThrough(h, name)
		}
		if drift := wanted.drift(e.Info); e.exists && drift.Len() > 0 {
			if part := reported.drift(e.Info); part.Len() > 0 {
				drift = part
			}
			found = append(found, repair{name, e, wanted, drift})
		}
		return err
	}
	dirs, files := a.recursive(p), a.recursive(p.withMode(cmp.Or(a.FileMode, p.mode)))
	if len(a.Recurse) > 0 && a.MaxDepth.Or(1) > 0 {
		err = walk(h, top.path, func(e entry, depth int) (enter bool, err error) {
			switch isDirectory := e.IsDir() || e.IsSymlink() && isDir(h, e.path); {
			case isDirectory && !a.recurses("ignore_dirs"):
				err = consider(e, dirs, dirs)
			case !isDirectory && !a.recurses("ignore_files"):
				err = consider(e, files, files)
			}
			return !a.MaxDepth.Set || depth < a.MaxDepth.Value, err
		})
	}
	if err == nil && !a.ChildrenOnly {
		err = consider(top, p, dirs) // under recurse, Salt reports only what recurses
	}
	return found, err
}

func (a directoryArgs) repairStep(dir string, repairs []repair) decl.Step {
	forecast, summary := value.NewMap(), value.NewMap()
	for _, r := range repairs {
		forecast.Set(r.name, r.report)
		summary.Update(r.perms.drift(r.now.Info))
	}
	step := decl.Step{Would: listChanges(forecast), Did: "Directory " + dir + " updated", Forecast: forecast, Changes: forecast.Clone()}
	if a.recurses("silent") {
		step.Changes = value.MapOf("recursion", "Changes silenced")
	}
	if a.ChildrenOnly {
		step.Did = "Directory " + dir + "/* updated"
	}
	step.Changes.Update(summary)
	step.Do = func(_ context.Context, w decl.Writer, _ *decl.Report) error {
		return w.InTree(dir, func(tree host.Tree) error {
			for _, r := range repairs {
				var setter permSetter = tree
				if r.name == dir || r.name != r.now.path {
					setter = w.Writer
				}
				if err := r.perms.repair(setter, r.now.path, r.now.Info); err != nil && !host.IsAbsent(err) {
					return err
				}
			}
			return nil
		})
	}
	return step
}

func (a directoryArgs) addCleaning(ctx context.Context, h decl.Reader, dir string, steps []decl.Step) ([]decl.Step, error) {
	c, err := newCleaner(ctx, h, dir, a.ExcludePat)
	if err != nil {
		return nil, err
	}
	all, top, err := c.strays(h.Reader)
	if err != nil || len(all) == 0 {
		return steps, err
	}
	step := removal(dir, top, host.Tree.RemoveAll)
	step.Did, step.Forecast = "Files cleaned from directory "+dir, value.NewMap()
	if len(steps) > 0 { // one comment covers both steps
		step.Forecast.Update(steps[0].Forecast)
		steps[0].Would, steps[0].Did = "", ""
	}
	for _, path := range all {
		step.Forecast.Set(path, value.MapOf("removed", "Removed due to clean"))
		if !a.recurses("silent") {
			step.Changes.Set(path, step.Forecast.Get(path))
		}
	}
	step.Would = listChanges(step.Forecast)
	return append(steps, step), nil
}
