package pkgrepo

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/file/edit"
)

// edits holds the new texts of files. One without text is removed.
type edits map[string]string

func (e edits) save(w host.Writer) error {
	for _, path := range slices.Sorted(maps.Keys(e)) {
		if err := saveFile(w, path, e[path]); err != nil {
			return err
		}
	}
	return nil
}

func saveFile(w host.Writer, path, text string) error {
	if text == "" && path != sourcesList {
		if err := w.Remove(path); !host.IsAbsent(err) {
			return err
		}
		return nil
	}
	var attributes host.Attributes
	if target, err := w.EvalSymlinks(path); err == nil {
		path = target
	} else {
		attributes.Perm = new(host.Perm(0o644)) // apt reads keys as another user, whatever the umask
	}
	if err := w.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return w.WriteFile(path, strings.NewReader(text), attributes)
}

// readText returns "" for a file that is not there, and otherwise text whose last line is ended.
func readText(h host.Reader, path string) (string, error) {
	text, err := conffile.Text(h, path)
	return edit.Ended(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")), err
}
