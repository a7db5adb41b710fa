package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// wantedFile is a regular file as a state describes it.
type wantedFile struct {
	name     string // as it is reported
	now      entry
	content  *content // nil leaves what the file holds alone
	perms    perms
	flags    decl.Opt[inodeFlags]
	makeDirs bool
	dirMode  mode
	backup   string
	hideDiff bool
	// sourced says that the content comes from a source, for which Salt reports even a default mode.
	sourced bool
	// check may refuse the content before it is written.
	check func(context.Context, decl.Writer, *wantedFile) error
}

func (f *wantedFile) plan(h host.Reader) (decl.Plan, error) {
	switch {
	case !f.now.exists:
		return f.planNew(h), nil
	case f.now.IsDir():
		return decl.Plan{}, fmt.Errorf("Specified target %s is a directory", f.name)
	case f.content != nil && !f.now.IsRegular() && !f.now.IsSymlink():
		return decl.Plan{}, fmt.Errorf("Specified target %s is not a regular file", f.name)
	}
	changes, err := f.drift(h)
	switch {
	case err != nil:
		return decl.Plan{}, err
	case changes.Len() == 0 && f.content == nil:
		return decl.Plan{
			Comment:    "File " + f.name + " exists with proper permissions. No changes made.",
			DryComment: "File " + f.name + " not updated",
		}, nil
	case changes.Len() == 0:
		return decl.Plan{
			Comment:    "File " + f.name + " is in the correct state",
			DryComment: "The file " + f.name + " is in the correct state",
		}, nil
	}
	step := f.step(changes)
	if f.content == nil {
		step.Would, step.Did = "File "+f.name+" not updated", ""
		if changes.Has("mode") {
			step.Would = fmt.Sprintf("File %s will be updated with permissions %s from its current state of %s",
				f.name, octal(f.perms.mode.perm), octal(f.now.Perm))
		}
	}
	return decl.Steps(step), nil
}

func (f *wantedFile) planNew(h host.Reader) decl.Plan {
	step := f.step(value.MapOf("diff", "New file"))
	if f.content == nil {
		f.content = new(textContent(""))
		step.Did, step.Changes = "Empty file", value.MapOf("new", "file "+f.name+" created")
	}
	step.Changes.Update(f.perms.driftOfNew(h))
	if f.flags.Set {
		step.Changes.Set("attrs", value.MapOf("old", "", "new", f.flags.Value.String()))
	}
	step.Forecast = value.MapOf("newfile", f.name)
	return decl.Steps(step)
}

func (f *wantedFile) step(changes *value.Map) decl.Step {
	return decl.Step{
		Would: "The file " + f.name + " is set to be changed\n" +
			"Note: No changes made, actual changes may\nbe different due to other states.",
		Did:     "File " + f.name + " updated",
		Changes: changes,
		Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
			if err := f.apply(ctx, w, changes.Has("diff") || !f.now.exists); err != nil {
				return err
			}
			if f.now.exists || !f.sourced || f.perms.mode.set {
				return nil
			}
			info, err := w.Stat(f.now.path)
			report.Changes = changes.Clone()
			report.Changes.Update(perms{mode: modeOf(info.Perm)}.driftOfNew(w.Writer.Reader))
			return err
		},
	}
}

func (f *wantedFile) drift(h host.Reader) (*value.Map, error) {
	changes := value.NewMap()
	if f.content != nil {
		change, err := f.contentChange(h)
		if err != nil {
			return nil, err
		}
		if change != "" {
			changes.Set("diff", value.String(change))
		}
	}
	changes.Update(f.perms.drift(f.now.Info))
	if f.flags.Set {
		old, err := readFlags(h, f.now.path)
		if err != nil {
			return nil, err
		}
		if flags := f.flags.Value.appliedTo(old); flags != old {
			changes.Set("attrs", value.MapOf("old", old.String(), "new", flags.String()))
		}
	}
	return changes, nil
}

func (f *wantedFile) contentChange(h host.Reader) (string, error) {
	if f.now.IsSymlink() {
		if info, err := h.Stat(f.now.path); err != nil || !info.IsRegular() {
			return "Replace symbolic link with file", nil
		}
	}
	switch same, err := f.content.isIn(h, f.now.path); {
	case same || err != nil:
		return "", err
	case f.hideDiff:
		return "<show_changes=False>", nil
	}
	change, err := describeChange(fileContent(h, f.now.path), *f.content)
	return cmp.Or(change, "Replace file"), err // it may have changed since it was compared
}

func (f *wantedFile) apply(ctx context.Context, w decl.Writer, write bool) (err error) {
	if err := needParent(w.Writer, f.now.path, f.makeDirs, f.perms.withMode(cmp.Or(f.dirMode, f.perms.mode.searchable()))); err != nil {
		return err
	}
	if write && f.check != nil {
		if err := f.check(ctx, w, f); err != nil {
			return err
		}
	}
	if f.flags.Set {
		if err := changeFlags(w.Writer, f.now.path, func(old inodeFlags) inodeFlags { return old &^ lockFlags }); err != nil && f.now.exists {
			return err
		}
		defer func() { err = errors.Join(err, changeFlags(w.Writer, f.now.path, f.flags.Value.appliedTo)) }()
	}
	if !write {
		return f.perms.repair(w.Writer, f.now.path, f.now.Info)
	}
	if policy := cmp.Or(f.backup, w.Config.BackupMode); f.now.isFile() && (policy == "minion" || policy == "both") {
		if err := backUp(w, f.now.path); err != nil {
			return err
		}
	}
	return f.content.writeTo(w.Writer, f.now.path, f.perms)
}
