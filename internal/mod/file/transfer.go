package file

import (
	"errors"
	"fmt"
	"path/filepath"
	"syscall"

	"github.com/brine-cm/brine/internal/host"
)

// copyTree copies a file, a link or a whole directory, merging into a directory
// that exists. permsFor gives each copy its owner and mode. Links are copied, never followed.
func copyTree(w host.Writer, from entry, to string, permsFor func(host.Info) perms) error {
	if from.IsDir() && within(from.path, to) {
		return fmt.Errorf("%s cannot be copied into itself", from.path)
	}
	if err := copyEntry(w, from, to, permsFor(from.Info)); err != nil || !from.IsDir() {
		return err
	}
	err := walk(w.Reader, from.path, func(e entry, _ int) (bool, error) {
		return false, copyTree(w, e, filepath.Join(to, filepath.Base(e.path)), permsFor)
	})
	if err != nil {
		return err
	}
	return permsFor(from.Info).enforce(w, to)
}

func copyEntry(w host.Writer, from entry, to string, p perms) error {
	switch {
	case from.IsDir(): // it stays private, and writable, until it is filled
		if existing, err := look(w.Reader, to); err != nil || existing.IsDir() {
			return err
		}
		return w.Mkdir(to, 0o700)
	case from.IsSymlink():
		target, err := w.Readlink(from.path)
		if err != nil {
			return err
		}
		return makeSymlink(w, target, to, p)
	case from.IsRegular():
		if err := fileContent(w.Reader, from.path).writeTo(w, to, p); err != nil {
			return err
		}
		return w.Chtimes(to, from.Accessed, from.Modified)
	}
	return fmt.Errorf("%s is a special file, which cannot be copied", from.path)
}

func makeSymlink(w host.Writer, target, path string, p perms) error {
	if err := w.ReplaceSymlink(target, path); err != nil {
		return err
	}
	return p.enforce(w, path)
}

// copyOver replaces whatever is at path, but only once the copy is whole.
func copyOver(w host.Writer, original entry, path string, permsFor func(host.Info) perms) error {
	now, err := look(w.Reader, path)
	switch {
	case err != nil:
		return err
	case original.IsRegular() && !now.IsDir():
		return fileContent(w.Reader, original.path).writeTo(w, path, permsFor(original.Info))
	case now.IsDir() && holds(w.Reader, path, original.path):
		return fmt.Errorf("%s cannot be replaced by %s, which is in it", path, original.path)
	}
	temp := host.TempBeside(path)
	if err = copyTree(w, original, temp, permsFor); err == nil {
		err = makeRoom(w, entry{original.Info, temp, true}, path)
	}
	if err == nil {
		err = w.Rename(temp, path)
	}
	return errors.Join(err, w.RemoveAll(temp))
}

// move renames, or across file systems copies and then removes.
func move(w host.Writer, from, to string) error {
	if err := w.Rename(from, to); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	original, err := look(w.Reader, from)
	if err != nil {
		return err
	} else if original.IsDir() && w.Exists(to) {
		return fmt.Errorf("%s is in the way of the directory %s", to, from)
	}
	return moveByCopying(w, original, to)
}

// moveByCopying leaves both ends as they were unless the copy is whole.
func moveByCopying(w host.Writer, original entry, to string) error {
	err := copyOver(w, original, to, permsOf)
	if err == nil && original.IsRegular() {
		err = w.Chtimes(to, original.Accessed, original.Modified)
	}
	if err != nil {
		return err
	}
	return removeAll(w, original.path)
}

// moveOver is move, but it replaces whatever is at the destination.
func moveOver(w host.Writer, from, to string) error {
	original, err := look(w.Reader, from)
	if err != nil {
		return err
	}
	here, err1 := w.Stat(filepath.Dir(from))
	there, err2 := w.Stat(filepath.Dir(to))
	if err1 == nil && err2 == nil && here.Device != there.Device {
		return moveByCopying(w, original, to)
	}
	if err := makeRoom(w, original, to); err != nil {
		return err
	}
	return move(w, from, to)
}

// makeRoom removes what is at path, unless newcomer can replace it atomically.
func makeRoom(w host.Writer, newcomer entry, path string) error {
	old, err := look(w.Reader, path)
	if err != nil || !old.exists || !old.IsDir() && !newcomer.IsDir() {
		return err
	}
	if old.IsDir() && holds(w.Reader, path, newcomer.path) {
		return fmt.Errorf("%s cannot be replaced by %s, which is in it", path, newcomer.path)
	}
	if newcomer.IsDir() && holds(w.Reader, newcomer.path, path) {
		return fmt.Errorf("%s cannot be moved into itself", newcomer.path)
	}
	return removeAll(w, path)
}

// holds is within for two existing paths that may be reached through symbolic links.
func holds(h host.Reader, dir, path string) bool {
	realDir, _ := h.EvalSymlinks(dir)
	realParent, _ := h.EvalSymlinks(filepath.Dir(path))
	return within(realDir, filepath.Join(realParent, filepath.Base(path)))
}
