package file

import (
	"context"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

type timesArgs struct {
	pathArg
	Accessed decl.Opt[float64] `arg:"atime" doc:"The time of the last access, in Unix seconds; by default now."`
	Modified decl.Opt[float64] `arg:"mtime" doc:"The time of the last change, in Unix seconds; by default now."`
}

func (a timesArgs) touch(w host.Writer, file entry) error {
	if !file.exists {
		if err := textContent("").writeTo(w, file.path, perms{}); err != nil {
			return err
		}
	}
	at := func(seconds decl.Opt[float64]) time.Time {
		if !seconds.Set {
			return time.Now()
		}
		return time.UnixMicro(int64(seconds.Value * 1e6))
	}
	return w.Chtimes(file.path, at(a.Accessed), at(a.Modified))
}

type touchArgs struct {
	timesArgs
	MakeDirs bool `arg:"makedirs" doc:"Create missing parent directories."`
}

var touchState = decl.State[touchArgs]{
	Name:   "file.touch",
	Doc:    "Create an empty file, or set the times of one that exists.",
	Always: true,
	Plan: atPath(func(_ context.Context, h decl.Reader, path string, a touchArgs) (decl.Plan, error) {
		now, err := lookThrough(h.Reader, path)
		would, did, changes := "File "+path+" is set to be created", "Created empty file "+path, value.MapOf("new", path)
		if now.exists {
			would, changes = "Times set to be updated on file "+path, value.MapOf("touched", path)
			did = "Updated times on " + strings.ToLower(kindOf(now)) + " " + path
		}
		return oneStep(would, did, changes, func(w host.Writer) error {
			if err := needParent(w, now.path, a.MakeDirs, perms{}); err != nil {
				return err
			}
			return a.touch(w, now)
		}), err
	}),
}

var touchFunction = decl.Action[timesArgs, bool]{
	Name: "file.touch",
	Doc:  "Create an empty file, or set the times of one that exists.",
	Run: func(_ context.Context, w decl.Writer, a timesArgs) (bool, error) {
		now, err := lookThrough(w.Writer.Reader, expandHome(w.Writer.Reader, a.Name))
		if err != nil {
			return false, err
		}
		return true, a.touch(w.Writer, now)
	},
}
