package file

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/brine-cm/brine/internal/host"
)

// walk visits what is below dir, without following symbolic links: first the
// files of a directory, then its directories, and then what is in those that
// visit chooses to enter. The entries of dir itself have depth 1.
func walk(h host.Reader, dir string, visit func(e entry, depth int) (enter bool, err error)) error {
	return walkFrom(h, dir, 1, visit)
}

func walkFrom(h host.Reader, dir string, depth int, visit func(entry, int) (bool, error)) error {
	listed, err := h.ReadDir(dir)
	if err != nil && !host.IsAbsent(err) {
		return err
	}
	files := slices.DeleteFunc(slices.Clone(listed), fs.DirEntry.IsDir)
	dirs := slices.DeleteFunc(listed, func(d fs.DirEntry) bool { return !d.IsDir() })
	var entered []string
	for _, item := range append(files, dirs...) {
		e, err := look(h, filepath.Join(dir, item.Name()))
		enter := false
		if e.exists {
			enter, err = visit(e, depth)
		}
		if err != nil {
			return err
		}
		if enter && e.IsDir() {
			entered = append(entered, e.path)
		}
	}
	for _, path := range entered {
		if err := walkFrom(h, path, depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}

// makeDir creates one directory, which is private until it has its owner and mode.
func makeDir(w host.Writer, path string, p perms) error {
	initial := host.Perm(0o777)
	if p.mode.set {
		initial = 0o700
	}
	if err := w.Mkdir(path, initial); errors.Is(err, fs.ErrExist) && isDir(w.Reader, path) {
		return nil // a parallel state made it
	} else if err != nil {
		return err
	}
	return p.enforce(w, path)
}

// makeDirs creates a directory and its parents. Those that exist are left as they are.
func makeDirs(w host.Writer, path string, p perms) error {
	if path = filepath.Clean(path); isDir(w.Reader, path) {
		return nil
	}
	if err := needParent(w, path, true, p); err != nil {
		return err
	}
	return makeDir(w, path, p)
}

// needParent ensures that path can be created with the owner in p.
func needParent(w host.Writer, path string, create bool, p perms) error {
	parent := filepath.Dir(filepath.Clean(path))
	switch err := p.check(); {
	case err != nil || isDir(w.Reader, parent):
		return err
	case create && parent != path:
		return makeDirs(w, parent, p)
	}
	return fmt.Errorf("Parent directory not present: create %s, or set makedirs", parent)
}

// removeAll removes whatever is at path, unless that is the root directory.
func removeAll(w host.Writer, path string) error {
	if err := refuseRoot(w.Reader, path); err != nil {
		return err
	}
	return w.RemoveAll(filepath.Clean(path))
}

func refuseRoot(h host.Reader, path string) error {
	info, err := h.Lstat(path)
	if err != nil || !info.IsDir() {
		return nil
	}
	if root, err := h.Lstat("/"); err != nil || root.SameFile(info) {
		return fmt.Errorf("Refusing to remove what is in %s, which is the root directory", path)
	}
	return nil
}
