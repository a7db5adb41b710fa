package archive

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
)

// stage is a private folder inside the destination. An archive is unpacked there, where no link
// leads anywhere yet, and moved into place only once it has been read to its end.
type stage struct {
	w         decl.Writer
	tree      host.Tree
	dest, dir string
	owners    map[[2]string]host.Owner // by name, since a lookup that fails is slow
}

func withStage(w decl.Writer, dest string, use func(stage) error) error {
	dir := filepath.Join(dest, ".brine-"+rand.Text()[:12]+"~")
	if err := w.Mkdir(dir, 0o700); err != nil {
		return err
	}
	return w.InTree(dest, func(tree host.Tree) error {
		// One level down, the mode of an entry "./" cannot open the stage to others.
		s := stage{w, tree, dest, filepath.Join(dir, "content"), map[[2]string]host.Owner{}}
		err := tree.MkdirAll(s.dir)
		if err == nil {
			err = use(s)
		}
		return errors.Join(err, tree.RemoveAll(dir))
	})
}

// unpack returns the members' names.
func (s stage) unpack(ctx context.Context, f file, keepPerms bool, skip func(name string) bool) (names []string, err error) {
	err = s.w.InTree(s.dir, func(tree host.Tree) error {
		var folders []member
		err := f.walk(ctx, s.w.Writer.Reader, func(m member) error {
			if skip != nil && skip(m.Name) {
				return nil
			}
			if m.tar != nil {
				m.Name = strings.TrimSuffix(m.Name, "/")
			}
			if !keepPerms {
				m.perm = nil
			}
			names = append(names, m.Name)
			err := s.create(tree, m)
			if m.Type.IsDir() {
				folders = append(folders, m)
			} else if err == nil && m.HardLink == "" {
				err = s.describe(tree, m)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", m.Name, err)
			}
			return nil
		})
		for _, m := range slices.Backward(folders) { // last, since filling a folder changes its time and needs its permissions
			if err == nil {
				err = s.describe(tree, m)
			}
		}
		return err
	})
	return names, err
}

func (s stage) create(tree host.Tree, m member) error {
	at := filepath.Join(s.dir, m.Name)
	if m.Type.IsDir() {
		return tree.MkdirAll(at)
	}
	if err := tree.MkdirAll(filepath.Dir(at)); err != nil {
		return err
	}
	original := filepath.Join(s.dir, m.HardLink)
	if original == at { // tar writes this for a file that it was given twice
		return nil
	}
	if err := tree.Remove(at); err != nil && !host.IsAbsent(err) { // a later member replaces an earlier one
		return err
	}
	switch {
	case m.HardLink != "":
		return tree.Link(original, at)
	case m.Type&fs.ModeNamedPipe != 0:
		return s.w.Mknod(at, host.FIFO, 0, 0)
	case m.Type&fs.ModeCharDevice != 0:
		return s.w.Mknod(at, host.CharDevice, uint32(m.tar.Devmajor), uint32(m.tar.Devminor))
	case m.Type&fs.ModeDevice != 0:
		return s.w.Mknod(at, host.BlockDevice, uint32(m.tar.Devmajor), uint32(m.tar.Devminor))
	}
	content, err := m.open()
	if err != nil {
		return err
	}
	if !m.isLink() {
		return tree.Create(at, content)
	}
	target, err := io.ReadAll(io.LimitReader(content, maxNameBytes))
	if err != nil {
		return err
	}
	return tree.Symlink(string(target), at)
}

// describe gives a member its owner, mode and time.
func (s stage) describe(tree host.Tree, m member) error {
	at := filepath.Join(s.dir, m.Name)
	if m.tar != nil && s.w.Identity().UID == 0 {
		if err := tree.Lchown(at, s.owner(m)); err != nil {
			return err
		}
	}
	if m.isLink() {
		return nil
	}
	if m.perm != nil {
		if err := tree.Chmod(at, *m.perm); err != nil {
			return err
		}
	}
	return tree.Touch(at, m.modified)
}

// owner prefers names to numbers, as tar does.
func (s stage) owner(m member) host.Owner {
	key := [2]string{m.tar.Uname, m.tar.Gname}
	named, known := s.owners[key]
	if !known {
		named = host.Owner{UID: -1, GID: -1}
		if user, err := s.w.LookupUser(key[0]); err == nil && key[0] != "" {
			named.UID = user.UID
		}
		if group, err := s.w.LookupGroup(key[1]); err == nil && key[1] != "" {
			named.GID = group.GID
		}
		s.owners[key] = named
	}
	if named.UID < 0 {
		named.UID = m.tar.Uid
	}
	if named.GID < 0 {
		named.GID = m.tar.Gid
	}
	return named
}

// replacing says which existing files an archive replaces.
type replacing int

const (
	replaceAll replacing = iota
	replaceOlder
	replaceNone
)

// install moves what is staged below name into place. A folder that exists keeps its owner and mode.
func (s stage) install(name string, policy replacing) error {
	children, err := s.w.ReadDir(filepath.Join(s.dir, name))
	if err != nil {
		return err
	}
	for _, child := range children {
		name := filepath.Join(name, child.Name())
		from, to := filepath.Join(s.dir, name), filepath.Join(s.dest, name)
		staged, err := s.w.Lstat(from)
		if err != nil {
			return err
		}
		switch existing, absent := s.w.Lstat(to); {
		case child.IsDir() && isFolderWithin(s.w.Writer.Reader, to, s.dest):
			err = s.install(name, policy)
		case absent != nil, policy == replaceAll, policy == replaceOlder && existing.Modified.Before(staged.Modified):
			err = s.tree.Move(from, to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
