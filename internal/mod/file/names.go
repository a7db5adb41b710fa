package file

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
)

type joinArgs struct {
	Parts []string `arg:"*" doc:"The parts. An absolute one discards those before it."`
}

// nameFunctions follow Python's os.path, which unlike package filepath cleans nothing unasked.
func nameFunctions() []decl.Def {
	return []decl.Def{
		pure("file.basename", "Return what follows the last slash of a path.", func(a fileArg) string {
			_, base := filepath.Split(a.Path)
			return base
		}),
		pure("file.dirname", "Return what precedes the last slash of a path.", func(a fileArg) string { return dirname(a.Path) }),
		pure("file.normpath", "Return a path without needless slashes and dots.", func(a fileArg) string { return filepath.Clean(a.Path) }),
		pure("file.pardir", "Return the name of a parent directory.", func(decl.NoArgs) string { return ".." }),
		pure("file.join", "Join the parts of a path.", func(a joinArgs) (path string) {
			for _, part := range a.Parts {
				switch {
				case path == "" || filepath.IsAbs(part):
					path = part
				case strings.HasSuffix(path, "/"):
					path += part
				default:
					path += "/" + part
				}
			}
			return path
		}),
	}
}

func dirname(path string) string {
	dir, _ := filepath.Split(path)
	return cmp.Or(strings.TrimRight(dir, "/"), dir)
}
