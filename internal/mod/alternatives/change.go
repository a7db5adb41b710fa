package alternatives

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/program"
)

// run takes only absolute paths, so that none is read as an option.
func run(ctx context.Context, w decl.Writer, action string, name groupName, paths ...string) (string, error) {
	if err := absolute(paths...); err != nil {
		return "", err
	}
	return program.Run(ctx, w, append([]string{tool, action, string(name)}, paths...)...)
}

func absolute(paths ...string) error {
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("'%s' is not an absolute path", path)
		}
	}
	return nil
}

type installArgs struct {
	nameArgs
	Link     string `arg:"link,required" doc:"The shared link, such as /usr/bin/editor."`
	Path     string `arg:"path,required" doc:"The alternative."`
	Priority int    `arg:"priority,required" doc:"In automatic mode, the highest is chosen."`
}

var install = decl.Action[installArgs, string]{
	Name: "alternatives.install", Doc: "Register an alternative.",
	Run: func(ctx context.Context, w decl.Writer, a installArgs) (string, error) {
		if err := absolute(a.Link, a.Path); err != nil {
			return "", err
		}
		return program.Run(ctx, w, tool, "--install", a.Link, string(a.Name), a.Path, strconv.Itoa(a.Priority))
	},
}

var remove = decl.Action[pathArgs, string]{
	Name: "alternatives.remove", Doc: "Remove an alternative.",
	Run: func(ctx context.Context, w decl.Writer, a pathArgs) (string, error) {
		return run(ctx, w, "--remove", a.Name, a.Path)
	},
}

var set = decl.Action[pathArgs, string]{
	Name: "alternatives.set", Doc: "Choose an alternative.",
	Run: func(ctx context.Context, w decl.Writer, a pathArgs) (string, error) {
		return run(ctx, w, "--set", a.Name, a.Path)
	},
}

var auto = decl.Action[nameArgs, string]{
	Name: "alternatives.auto", Doc: "Let priority choose the alternative.",
	Run: func(ctx context.Context, w decl.Writer, a nameArgs) (string, error) {
		return run(ctx, w, "--auto", a.Name)
	},
}
