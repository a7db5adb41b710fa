package archive

import (
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
)

type ownerArgs struct {
	User    string `arg:"user" doc:"The user who owns what is extracted."`
	Group   string `arg:"group" doc:"The group that owns what is extracted."`
	Subtree string `arg:"enforce_ownership_on" doc:"Set the owner on this tree inside name, instead of on the archive's paths."`
}

// ownership is who should own which paths below dest.
type ownership struct {
	host.Owner
	dest, subtree string
}

func (a ownerArgs) resolve(h decl.Reader, dest string) (ownership, error) {
	o := ownership{host.Owner{UID: -1, GID: -1}, dest, a.Subtree}
	if a.Subtree != "" && !isWithin(a.Subtree, dest) {
		return o, fmt.Errorf("Value for 'enforce_ownership_on' must be within %s", dest)
	}
	if a.User != "" {
		user, err := h.LookupUser(a.User)
		if err != nil {
			return o, decl.Missing("User %s does not exist", a.User)
		}
		o.UID = user.UID
	}
	if a.Group != "" {
		group, err := h.LookupGroup(a.Group)
		if err != nil {
			return o, decl.Missing("Group %s does not exist", a.Group)
		}
		o.GID = group.GID
	}
	return o, nil
}

// strays lists the paths that have another owner.
func (o ownership) strays(h host.Reader, entries listing) (paths []string, err error) {
	if o.UID < 0 && o.GID < 0 {
		return nil, nil
	}
	check := func(path string) {
		if info, err := h.Lstat(path); err == nil && (o.UID >= 0 && info.UID != o.UID || o.GID >= 0 && info.GID != o.GID) {
			paths = append(paths, path)
		}
	}
	if o.subtree == "" {
		for _, e := range entries.tree() {
			check(o.dest + "/" + e.Name) // not cleaned: "." is the folder that a link at dest leads to
		}
		return paths, nil
	}
	err = h.WalkDir(filepath.Clean(o.subtree), func(path string, _ fs.DirEntry, err error) error {
		check(path)
		return err
	})
	return paths, err
}

func (o ownership) enforce(w decl.Writer, entries listing) (changed bool, err error) {
	paths, err := o.strays(w.Writer.Reader, entries)
	if err != nil || len(paths) == 0 {
		return false, err
	}
	return true, w.InTree(o.dest, func(tree host.Tree) error {
		for _, path := range paths {
			if err := tree.Lchown(path, o.Owner); err != nil {
				return err
			}
		}
		return nil
	})
}

// createDest makes the destination and its parents for the user, and returns what it made, outermost first.
func (o ownership) createDest(w decl.Writer, dir string) (created []string, err error) {
	if w.Exists(dir) {
		return nil, nil
	}
	if created, err = o.createDest(w, filepath.Dir(dir)); err != nil {
		return created, err
	}
	if err := w.Mkdir(dir, 0o777); err != nil {
		return created, err
	}
	return append(created, dir), w.Lchown(dir, host.Owner{UID: o.UID, GID: -1})
}
