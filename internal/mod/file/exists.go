package file

import (
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
)

var existsState = decl.State[pathArg]{
	Name: "file.exists",
	Doc:  "Fail unless a path exists. Nothing is changed.",
	Plan: func(_ context.Context, h decl.Reader, a pathArg) (decl.Plan, error) {
		path := expandHome(h.Reader, a.Name)
		if !h.Exists(path) {
			return decl.Plan{}, fmt.Errorf("Specified path %s does not exist", path)
		}
		return decl.Satisfied("Path %s exists", path), nil
	},
}

var missingState = decl.State[pathArg]{
	Name: "file.missing",
	Doc:  "Fail if a path exists. Nothing is changed.",
	Plan: func(_ context.Context, h decl.Reader, a pathArg) (decl.Plan, error) {
		path := expandHome(h.Reader, a.Name)
		if h.Exists(path) {
			return decl.Plan{}, fmt.Errorf("Specified path %s exists", path)
		}
		return decl.Satisfied("Path %s is missing", path), nil
	},
}
