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

var renameState = decl.State[renameArgs]{
	Name: "file.rename",
	Doc:  "Move a file or directory on this machine, if it is still there.",
	Plan: atPath(func(_ context.Context, h decl.Reader, path string, a renameArgs) (decl.Plan, error) {
		original, err := lookFor(h.Reader, a.Source, false)
		if err != nil || !original.exists {
			return decl.Satisfied(`Source file "%s" has already been moved out of place`, a.Source), err
		}
		now, err := look(h.Reader, filepath.Clean(path))
		if err != nil || now.exists && (!a.Force || now.path == original.path) {
			return notOverwritten(path), err
		}
		plan := oneStep(fmt.Sprintf(`File "%s" is set to be moved to "%s"`, a.Source, path),
			fmt.Sprintf(`Moved "%s" to "%s"`, a.Source, path), value.MapOf(path, a.Source),
			func(w host.Writer) error {
				if err := needParent(w, now.path, a.MakeDirs, perms{}); err != nil {
					return err
				}
				return moveOver(w, original.path, now.path)
			})
		plan.Steps[0].Forecast = value.NewMap()
		return plan, nil
	}),
}

type endsArgs struct {
	From string `arg:"src,required" doc:"The absolute path of the original."`
	To   string `arg:"dst,required" doc:"Where it goes."`
}

func (a endsArgs) absolute(h host.Reader) (from, to string, err error) {
	from, fromErr := absolute(h, a.From)
	to, toErr := absolute(h, a.To)
	return from, to, cmp.Or(fromErr, toErr)
}

var renameFunction = decl.Action[endsArgs, bool]{
	Name: "file.rename",
	Doc:  "Rename a file or directory within its file system.",
	Run: func(_ context.Context, w decl.Writer, a endsArgs) (bool, error) {
		from, to, err := a.absolute(w.Writer.Reader)
		if err != nil {
			return false, err
		}
		return true, w.Rename(from, to)
	},
}

type moveArgs struct {
	endsArgs
	OnlyRename bool `arg:"disallow_copy_and_unlink" doc:"Fail if dst is on another file system."`
}

var moveFunction = decl.Action[moveArgs, *value.Map]{
	Name: "file.move",
	Doc:  "Move a file or directory, into dst if that is a directory.",
	Run: func(_ context.Context, w decl.Writer, a moveArgs) (*value.Map, error) {
		from, to, err := a.absolute(w.Writer.Reader)
		if err != nil {
			return nil, err
		}
		result := value.MapOf("result", true, "comment", fmt.Sprintf("'%s' moved to '%s'", from, to))
		if a.OnlyRename {
			return result, w.Rename(from, to)
		}
		if isDir(w.Writer.Reader, to) {
			if to = filepath.Join(to, filepath.Base(from)); w.Exists(to) {
				return nil, fmt.Errorf("Destination path '%s' already exists", to)
			}
		}
		return result, move(w.Writer, from, to)
	},
}
