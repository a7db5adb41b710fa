package file

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

type prunedArgs struct {
	pathArg
	Recurse      bool `arg:"recurse" doc:"Remove the empty directories in it first."`
	IgnoreErrors bool `arg:"ignore_errors" doc:"Recurse, and accept directories that have to stay."`
	OlderThan    int  `arg:"older_than" doc:"Remove only directories unchanged for this many days."`
}

// emptyDirs lists the directories that can go, parents first, and reports whether dir itself can.
func emptyDirs(h host.Reader, dir entry, recurse bool, days int) (found []string, whole bool, _ error) {
	whole = days <= 0 || time.Since(dir.Modified) >= time.Duration(days)*day
	err := walk(h, dir.path, func(e entry, _ int) (bool, error) {
		if !recurse || !e.IsDir() {
			whole = false
			return false, nil
		}
		below, gone, err := emptyDirs(h, e, recurse, days)
		found, whole = append(found, below...), whole && gone
		return false, err
	})
	if whole {
		found = slices.Insert(found, 0, dir.path)
	}
	return found, whole, err
}

func removeEmpty(w host.Writer, top string, dirs []string) error {
	return w.InTree(filepath.Dir(top), func(tree host.Tree) error {
		for _, dir := range slices.Backward(dirs) {
			if err := tree.Remove(dir); err != nil {
				return err
			}
		}
		return nil
	})
}

func notEmpty(path string) error {
	return fmt.Errorf("Failed to remove directory %s: it is not empty, or not old enough", path)
}

var prunedState = decl.State[prunedArgs]{
	Name: "file.pruned",
	Doc:  "Ensure that a directory is absent, if it is empty.",
	Plan: atPath(func(_ context.Context, h decl.Reader, path string, a prunedArgs) (decl.Plan, error) {
		now, err := look(h.Reader, filepath.Clean(path))
		if err != nil || !now.IsDir() {
			return decl.Satisfied("Directory %s is not present", path), err
		}
		recurse := a.Recurse || a.IgnoreErrors
		dirs, whole, err := emptyDirs(h.Reader, now, recurse, a.OlderThan)
		switch {
		case err != nil || !whole && !a.IgnoreErrors:
			return decl.Plan{}, cmp.Or(err, notEmpty(path))
		case len(dirs) == 0:
			return decl.Satisfied("No empty directories under %s", path), nil
		}
		plan := oneStep("Directory "+path+" is set for removal", "Removed directory "+path, value.MapOf("deleted", path),
			func(w host.Writer) error { return removeEmpty(w, now.path, dirs) })
		if step := &plan.Steps[0]; recurse {
			step.Did, step.Forecast, step.Changes = "Recursively removed empty directories under "+path, step.Changes, value.MapOf("deleted", dirs)
		}
		return plan, nil
	}),
}

type rmdirArgs struct {
	fileArg
	Recurse   bool `arg:"recurse" doc:"Remove the empty directories in it first."`
	Verbose   bool `arg:"verbose,unsupported" doc:"Return what was removed."`
	OlderThan int  `arg:"older_than" doc:"Remove only directories unchanged for this many days."`
}

var rmdir = decl.Action[rmdirArgs, bool]{
	Name: "file.rmdir",
	Doc:  "Remove an empty directory, and report whether it is gone.",
	Run: func(_ context.Context, w decl.Writer, a rmdirArgs) (bool, error) {
		now, err := lookFor(w.Writer.Reader, a.Path, false)
		if err != nil || !now.IsDir() {
			return false, cmp.Or(err, fmt.Errorf("%s is not a directory", a.Path))
		}
		dirs, whole, err := emptyDirs(w.Writer.Reader, now, a.Recurse, a.OlderThan)
		if err != nil {
			return false, err
		}
		return whole, removeEmpty(w.Writer, now.path, dirs)
	},
}
