package file

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

type symlinkArgs struct {
	pathArg
	Target string `arg:"target,required" doc:"What the link points to."`
	obstacleArgs
	MakeDirs bool `arg:"makedirs" doc:"Create missing parent directories."`
	ownerArgs
	Mode mode `arg:"mode" doc:"The permissions of the directories that makedirs creates."`
	windowsArgs
	Atomic       bool `arg:"atomic" doc:"Has no effect: a link is always replaced atomically."`
	OnlyRename   bool `arg:"disallow_copy_and_unlink" doc:"Fail if backupname is on another file system."`
	InheritOwner bool `arg:"inherit_user_and_group" doc:"Keep the owner of a link that exists, unless one is given."`
}

var symlinkState = decl.State[symlinkArgs]{
	Name: "file.symlink",
	Doc:  "Ensure that a symbolic link exists.",
	Plan: atPath(func(_ context.Context, h decl.Reader, path string, a symlinkArgs) (decl.Plan, error) {
		return planSymlink(h.Reader, filepath.Clean(path), a)
	}),
}

// linkOwner is by default the minion's user, and the group is by default the user's own.
func (o ownerArgs) linkOwner(h host.Reader, m mode) perms {
	if p := o.perms(h, m); p.user.given == nil {
		o.User = userName(h, h.Identity().UID)
	}
	if user, err := h.LookupUser(value.Str(o.User)); err == nil && (o.Group == nil || o.Group == value.String("")) {
		o.Group = groupName(h, user.GID)
	}
	return o.perms(h, m)
}

func ownership(h host.Reader, user, group value.Value, info host.Info) string {
	return value.Str(cmp.Or(user, userName(h, info.UID))) + ":" + value.Str(cmp.Or(group, groupName(h, info.GID)))
}

func planSymlink(h host.Reader, path string, a symlinkArgs) (decl.Plan, error) {
	now, err := look(h, path)
	if err != nil {
		return decl.Plan{}, err
	}
	if a.InheritOwner && now.IsSymlink() {
		a.User, a.Group = cmp.Or(a.User, userName(h, now.UID)), cmp.Or(a.Group, groupName(h, now.GID))
	}
	p := a.linkOwner(h, a.Mode)
	if target, err := h.Readlink(path); err == nil && filepath.Clean(target) == filepath.Clean(a.Target) {
		return planLinkOwner(h, now, p), nil
	}
	step := decl.Step{
		Would:   fmt.Sprintf("Symlink %s to %s is set for creation", path, a.Target) + a.parentNote(h, path),
		Did:     fmt.Sprintf("Created new symlink %s -> %s", path, a.Target),
		Changes: value.MapOf("new", path),
	}
	var backup string
	if now.IsSymlink() {
		step.Would, step.Forecast = fmt.Sprintf("Link %s target is set to be changed to %s", path, a.Target), value.MapOf("change", path)
	} else if now.exists {
		if backup, err = a.backupPath(h, now, "symlink"); err != nil {
			return decl.Plan{}, err
		}
		step.Would, step.Forecast = inTheWay(path, "symlink", a.Target), value.NewMap()
	}
	step.Do = func(_ context.Context, w decl.Writer, _ *decl.Report) error {
		if err := needParent(w.Writer, path, a.MakeDirs, p); err != nil {
			return err
		}
		if err := a.clear(w.Writer, now, backup); err != nil {
			return err
		}
		return makeSymlink(w.Writer, a.Target, path, p)
	}
	return decl.Steps(step), nil
}

// parentNote is what a dry run adds about a link whose folder is missing.
func (a symlinkArgs) parentNote(h host.Reader, path string) string {
	switch parent := filepath.Dir(path); {
	case isDir(h, parent):
		return ""
	case a.MakeDirs:
		return "\n" + parent + " will be created"
	default:
		return "\nDirectory " + parent + " for symlink is not present"
	}
}

func inTheWay(path, kind, target string) string {
	return fmt.Sprintf("The file or directory %s is set for removal to make way for a new %s targeting %s", path, kind, target)
}

func (a symlinkArgs) clear(w host.Writer, obstacle entry, backup string) error {
	switch {
	case backup != "" && a.OnlyRename:
		if err := makeRoom(w, obstacle, backup); err != nil {
			return err
		}
		return w.Rename(obstacle.path, backup)
	case backup != "":
		return moveOver(w, obstacle.path, backup)
	case obstacle.IsDir():
		return removeAll(w, obstacle.path)
	}
	return nil
}

func planLinkOwner(h host.Reader, link entry, p perms) decl.Plan {
	was, wanted := ownership(h, nil, nil, link.Info), ownership(h, p.user.given, p.group.given, link.Info)
	if p.drift(link.Info).Len() == 0 {
		return decl.Plan{
			Comment:    "Symlink " + link.path + " is present and owned by " + wanted,
			DryComment: "The symlink " + link.path + " is present",
		}
	}
	plan := oneStep(
		fmt.Sprintf("The symlink %s is present, but the ownership of the symlink would be changed from %s to %s", link.path, was, wanted),
		fmt.Sprintf("Set ownership of symlink %s to %s", link.path, wanted),
		value.MapOf("ownership", wanted),
		func(w host.Writer) error { return p.repair(w, link.path, link.Info) })
	plan.Steps[0].Forecast = value.MapOf("ownership", was)
	return plan
}
