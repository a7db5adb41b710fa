package host

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Tree changes what is below a directory. Whoever owns that directory may swap
// a part of it for a symbolic link at any time: no change follows one out.
// Its methods take whole paths, as Writer's do.
type Tree struct{ root *os.Root }

// InTree calls change with the tree at dir.
func (Writer) InTree(dir string, change func(Tree) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return change(Tree{root})
}

func (t Tree) at(path string, change func(name string) error) error {
	name, err := filepath.Rel(t.root.Name(), path)
	if err != nil {
		return err
	}
	return change(name)
}

// Lchown sets the owner of a file, or of a symbolic link itself.
func (t Tree) Lchown(path string, owner Owner) error {
	return t.at(path, func(name string) error { return t.root.Lchown(name, owner.UID, owner.GID) })
}

// Chmod sets a file's permissions.
func (t Tree) Chmod(path string, perm Perm) error {
	mode := fs.FileMode(perm).Perm()
	for bit, special := range map[Perm]fs.FileMode{0o4000: fs.ModeSetuid, 0o2000: fs.ModeSetgid, 0o1000: fs.ModeSticky} {
		if perm&bit != 0 {
			mode |= special
		}
	}
	return t.at(path, func(name string) error { return t.root.Chmod(name, mode) })
}

// Remove removes a file or an empty directory.
func (t Tree) Remove(path string) error { return t.at(path, t.root.Remove) }

// RemoveAll removes a file or a whole directory.
func (t Tree) RemoveAll(path string) error { return t.at(path, t.root.RemoveAll) }
