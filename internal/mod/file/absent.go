package file

import (
	"context"
	"path/filepath"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

var absentState = decl.State[pathArg]{
	Name: "file.absent",
	Doc:  "Ensure that nothing is at a path. A directory is removed with all that it holds.",
	Plan: atPath(func(_ context.Context, h decl.Reader, path string, _ pathArg) (decl.Plan, error) {
		now, err := look(h.Reader, filepath.Clean(path))
		if err != nil || !now.exists {
			return decl.Satisfied("File %s is not present", path), err
		}
		would, did := "File "+path+" is set for removal", "Removed file "+path
		if now.IsDir() {
			would, did = "Directory "+path+" is set for removal", "Removed directory "+path
		}
		remove := func(w host.Writer) error { return removeAll(w, now.path) }
		return oneStep(would, did, value.MapOf("removed", path), remove), refuseRoot(h.Reader, now.path)
	}),
}
