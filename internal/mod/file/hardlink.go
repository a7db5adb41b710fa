package file

import (
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type hardlinkArgs struct {
	pathArg
	Target   string `arg:"target,required" doc:"The file to link to."`
	Force    bool   `arg:"force" doc:"Replace a file that is not a hard link."`
	MakeDirs bool   `arg:"makedirs" doc:"Create missing parent directories, with user, group and dir_mode."`
	ownerArgs
	DirMode mode `arg:"dir_mode" doc:"The permissions of those directories."`
}

var hardlinkState = decl.State[hardlinkArgs]{
	Name: "file.hardlink",
	Doc:  "Ensure that a path is a hard link to a file.",
	Plan: atPath(planHardlink),
}

func planHardlink(_ context.Context, h decl.Reader, path string, a hardlinkArgs) (decl.Plan, error) {
	target, err := lookFor(h.Reader, a.Target, true)
	if err != nil {
		return decl.Plan{}, err
	}
	now, err := look(h.Reader, path)
	step := decl.Step{
		Would:   fmt.Sprintf("Hard link %s to %s is set for creation", path, a.Target),
		Did:     fmt.Sprintf("Created new hard link %s -> %s", path, a.Target),
		Changes: value.MapOf("new", path),
		Do: func(_ context.Context, w decl.Writer, _ *decl.Report) error {
			if err := needParent(w.Writer, path, a.MakeDirs, a.linkOwner(h.Reader, a.DirMode)); err != nil {
				return err
			}
			return w.ReplaceLink(target.path, path)
		},
	}
	switch {
	case err != nil:
		return decl.Plan{}, err
	case !target.exists:
		return decl.Plan{}, fmt.Errorf("Target %s for hard link does not exist", a.Target)
	case target.IsDir() || now.IsDir():
		return decl.Plan{}, fmt.Errorf("Unable to hard link %s to %s: one is a directory", path, a.Target)
	case !now.exists:
	case now.SameFile(target.Info):
		return decl.Plan{
			Comment:    fmt.Sprintf("Target of hard link %s is already pointing to %s", path, a.Target),
			DryComment: fmt.Sprintf("The hard link %s is presently targetting %s", path, a.Target), //nolint:misspell // Salt's wording.
		}, nil
	case now.Links > 1:
		step.Would, step.Forecast = fmt.Sprintf("Link %s target is set to be changed to %s", path, a.Target), value.MapOf("change", path)
		step.Did = fmt.Sprintf("Set target of hard link %s -> %s", path, a.Target)
	case a.Force:
		step.Would, step.Forecast = inTheWay(path, "hard link", a.Target), value.NewMap()
		step.Changes.Set("forced", value.String("File for hard link was forcibly replaced"))
	default:
		return decl.Plan{}, fmt.Errorf("File exists where the hard link %s should be: set force", path)
	}
	return decl.Steps(step), nil
}
