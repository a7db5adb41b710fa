package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

type renameArgs struct {
	pathArg
	Source   string `arg:"source,required" doc:"The absolute path of the original."`
	Force    bool   `arg:"force" doc:"Replace what is at name."`
	MakeDirs bool   `arg:"makedirs" doc:"Create missing parent directories."`
}

type copyArgs struct {
	renameArgs
	Preserve bool `arg:"preserve" doc:"Keep the original's owner and mode, and ignore user, group and mode."`
	ownerArgs
	Mode    mode `arg:"mode" doc:"The copy's permissions; by default the original's."`
	DirMode mode `arg:"dir_mode" doc:"The permissions of the directories that makedirs creates."`
	Subdir  bool `arg:"subdir" doc:"If name is a directory, put the copy in it."`
}

var copyState = decl.State[copyArgs]{
	Name: "file.copy",
	Doc:  "Copy a file or directory on this machine, unless the copy exists.",
	Plan: atPath(planCopy),
}

func notOverwritten(path string) decl.Plan {
	return decl.Satisfied(`The target file "%s" exists and will not be overwritten`, path)
}

func planCopy(_ context.Context, h decl.Reader, name string, a copyArgs) (decl.Plan, error) {
	original, err := lookFor(h.Reader, a.Source, true)
	if err != nil || !original.exists {
		return decl.Plan{}, cmp.Or(err, fmt.Errorf(`Source file "%s" is not present`, a.Source))
	}
	path := filepath.Clean(name)
	if a.Subdir && isDir(h.Reader, path) {
		path = filepath.Join(path, filepath.Base(a.Source))
	}
	now, err := look(h.Reader, path)
	if err != nil || now.exists && !a.Force {
		return notOverwritten(path), err
	}
	did := fmt.Sprintf(`Copied "%s" to "%s"`, a.Source, name)
	if now.isFile() && original.isFile() {
		if same, _ := fileContent(h.Reader, original.path).isIn(h.Reader, path); same {
			did += " - files are identical but force flag is set"
		}
	}
	p, permsFor := a.permsFor(h.Reader, original)
	changes, me := value.MapOf(path, a.Source), h.Identity()
	if !a.Preserve {
		changes.Update(p.drift(host.Info{UID: me.UID, GID: me.GID, Perm: original.Perm}))
	}
	plan := oneStep(fmt.Sprintf(`File "%s" is set to be copied to "%s"`, a.Source, path), did, changes, func(w host.Writer) error {
		if err := needParent(w, path, a.MakeDirs, p.withMode(cmp.Or(a.DirMode, a.Mode.searchable()))); err != nil {
			return err
		}
		return copyOver(w, original, path, permsFor)
	})
	plan.Steps[0].Forecast = value.NewMap()
	return plan, nil
}

// permsFor returns the perms of the copy, and those of each file in it.
func (a copyArgs) permsFor(h host.Reader, original entry) (perms, func(host.Info) perms) {
	if a.Preserve {
		return permsOf(original.Info), permsOf
	}
	me := h.Identity()
	p := ownerArgs{cmp.Or[value.Value](a.User, value.Int(me.UID)), cmp.Or[value.Value](a.Group, value.Int(me.GID))}.perms(h, a.Mode)
	return p, func(info host.Info) perms {
		if a.Mode.set && info.SameFile(original.Info) {
			return p
		}
		if info.IsRegular() && p.withMode(mode{}).drift(info).Len() > 0 {
			info.Perm &^= 0o6000 // nobody asked for a program that runs as the new owner
		}
		return p.withMode(modeOf(info.Perm))
	}
}

type copyCallArgs struct {
	endsArgs
	Recurse        bool `arg:"recurse" doc:"Copy a directory."`
	RemoveExisting bool `arg:"remove_existing" doc:"Replace a directory at dst instead of adding to it."`
}

var copyFunction = decl.Action[copyCallArgs, bool]{
	Name: "file.copy",
	Doc:  "Copy a file or directory, with its owner and mode.",
	Run: func(_ context.Context, w decl.Writer, a copyCallArgs) (bool, error) {
		original, err := lookFor(w.Writer.Reader, a.From, true)
		if err != nil {
			return false, err
		}
		now, err := lookFor(w.Writer.Reader, a.To, true)
		permsFor := func(info host.Info) perms { return permsToKeep(w.Writer.Reader, info) }
		switch {
		case err != nil:
			return false, err
		case !original.exists:
			return false, fmt.Errorf("No such file or directory '%s'", a.From)
		case original.IsDir() && !a.Recurse, now.IsDir() && !original.IsDir():
			return false, errors.New("Cannot copy to or from a directory, except one directory to another with recurse")
		case now.IsDir() && !a.RemoveExisting:
			return true, copyTree(w.Writer, original, now.path, permsFor)
		}
		if err := needParent(w.Writer, now.path, original.IsDir(), perms{}); err != nil {
			return false, err
		}
		return true, copyOver(w.Writer, original, now.path, permsFor)
	},
}
