package slsutil

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type saltEnvArg struct {
	SaltEnv string `arg:"saltenv" default:"base" doc:"The environment to look in."`
}

func (e saltEnvArg) stat(ctx context.Context, h decl.Reader, name string) (file decl.File, exists bool, err error) {
	if name = path.Clean(name); !fs.ValidPath(name) || name == "." {
		return file, false, nil
	}
	file, err = h.Roots(e.SaltEnv).Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return file, false, nil
	}
	return file, err == nil, err
}

type pathArgs struct {
	Path string `arg:"path,required" doc:"A path in the file roots."`
	saltEnvArg
}

var fileExists = decl.Query[pathArgs, bool]{
	Name: "slsutil.file_exists", Doc: "Report whether the file roots hold a file.", Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a pathArgs) (bool, error) {
		file, exists, err := a.stat(ctx, h, a.Path)
		return exists && !file.Dir, err
	},
}

var dirExists = decl.Query[pathArgs, bool]{
	Name: "slsutil.dir_exists", Doc: "Report whether the file roots hold a directory.", Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a pathArgs) (bool, error) {
		file, exists, err := a.stat(ctx, h, a.Path)
		return exists && file.Dir, err
	},
}

var pathExists = decl.Query[pathArgs, bool]{
	Name: "slsutil.path_exists", Doc: "Report whether the file roots hold a file or directory.", Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a pathArgs) (bool, error) {
		_, exists, err := a.stat(ctx, h, a.Path)
		return exists, err
	},
}

type findupArgs struct {
	Start string   `arg:"startpath,required" doc:"Where in the file roots to start; empty text is the top."`
	Names []string `arg:"filenames,required" doc:"The name to look for, or a list of them."`
	saltEnvArg
}

var findup = decl.Query[findupArgs, string]{
	Name: "slsutil.findup", Doc: "Return the path of the nearest file by a name, in a directory or those above it.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a findupArgs) (string, error) {
		if _, exists, err := a.stat(ctx, h, a.Start); err != nil {
			return "", err
		} else if !exists && a.Start != "" {
			return "", fmt.Errorf("Starting path not found in the state tree: %s", a.Start)
		}
		for dir := path.Clean(a.Start); ; dir = path.Dir(dir) {
			for _, name := range a.Names {
				if _, exists, err := a.stat(ctx, h, path.Join(dir, name)); exists || err != nil {
					return path.Join(dir, name), err
				}
			}
			if dir == "." {
				return "", fmt.Errorf("File pattern(s) not found in path ancestry: %s", value.Repr(value.Strings(a.Names)))
			}
		}
	},
}
