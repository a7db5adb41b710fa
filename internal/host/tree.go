package host

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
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

// MkdirAll creates a directory and its parents. The umask applies.
func (t Tree) MkdirAll(path string) error {
	return t.at(path, func(name string) error { return t.root.MkdirAll(name, 0o777) })
}

// Create writes a file that does not exist yet. The umask applies.
func (t Tree) Create(path string, content io.Reader) error {
	return t.at(path, func(name string) error {
		file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	})
}

// Symlink makes path a symbolic link, which may point anywhere.
func (t Tree) Symlink(target, path string) error {
	return t.at(path, func(name string) error { return t.root.Symlink(target, name) })
}

// Link makes path a hard link to another file of the tree.
func (t Tree) Link(target, path string) error { return t.between(target, path, t.root.Link) }

// Rename moves a file within the tree and its file system.
func (t Tree) Rename(from, to string) error { return t.between(from, to, t.root.Rename) }

func (t Tree) between(from, to string, change func(from, to string) error) error {
	return t.at(from, func(from string) error { return t.at(to, func(to string) error { return change(from, to) }) })
}

// Touch sets the time at which a file was last modified.
func (t Tree) Touch(path string, modified time.Time) error {
	return t.at(path, func(name string) error { return t.root.Chtimes(name, modified, modified) })
}

// Move is Rename, but it copies a file, link or directory that has to cross a mount point.
func (t Tree) Move(from, to string) error {
	if err := t.Rename(from, to); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	temp := TempBeside(to)
	err := t.copyAll(from, temp)
	if err == nil {
		err = t.Rename(temp, to)
	}
	if err != nil {
		return errors.Join(err, t.RemoveAll(temp))
	}
	return t.RemoveAll(from)
}

func (t Tree) copyAll(from, to string) error {
	return t.at(from, func(name string) error {
		info, err := describe(t.root.Lstat(name))
		if err != nil {
			return err
		}
		owner := Owner{info.UID, info.GID}
		if info.IsSymlink() {
			target, err := t.root.Readlink(name)
			if err != nil {
				return err
			}
			return errors.Join(t.Symlink(target, to), t.Lchown(to, owner))
		}
		if !info.IsDir() && !info.IsRegular() {
			return pathError("copy", from, syscall.EXDEV)
		}
		if err := t.copyContent(name, from, to, info.IsDir()); err != nil {
			return err
		}
		return errors.Join(t.Lchown(to, owner), t.Chmod(to, info.Perm), t.Touch(to, info.Modified))
	})
}

func (t Tree) copyContent(name, from, to string, isDir bool) error {
	file, err := t.root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if !isDir {
		return t.Create(to, file)
	}
	children, err := file.Readdirnames(0)
	err = errors.Join(err, t.MkdirAll(to))
	for i := 0; i < len(children) && err == nil; i++ {
		err = t.copyAll(filepath.Join(from, children[i]), filepath.Join(to, children[i]))
	}
	return err
}
