package archive

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/host"
)

type listing []entry

func (e entry) isLink() bool { return e.Type&fs.ModeSymlink != 0 }

func (l listing) encrypted() bool {
	return slices.ContainsFunc(l, func(e entry) bool { return e.Encrypted })
}

// strip drops leading parts of every name, as tar's --strip-components does.
func (l listing) strip(count int) (stripped listing) {
	if count <= 0 {
		return l
	}
	for _, e := range l {
		if parts := strings.FieldsFunc(e.Name, func(c rune) bool { return c == '/' }); len(parts) > count {
			e.Name = strings.Join(parts[count:], "/")
			stripped = append(stripped, e)
		}
	}
	return stripped
}

// confined fails if unpacking could write outside the destination.
func (l listing) confined() error {
	links := map[string]bool{}
	for _, e := range l {
		if e.isLink() {
			links[path.Clean(e.Name)] = true
		}
	}
	for _, e := range l {
		if e.HardLink != "" && links[path.Clean(e.HardLink)] {
			links[path.Clean(e.Name)] = true
		}
	}
	for _, e := range l {
		for _, name := range []string{e.Name, e.HardLink} {
			if path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..") {
				return fmt.Errorf("the archive holds '%s', which leads outside the destination", name)
			}
			for parent := path.Dir(path.Clean(name)); parent != "."; parent = path.Dir(parent) {
				if links[parent] {
					return fmt.Errorf("the archive holds '%s', which lies behind its symbolic link '%s'", name, parent)
				}
			}
		}
		if path.Clean(e.Name) == "." && !e.Type.IsDir() {
			return fmt.Errorf("the archive holds '%s', which would replace the destination", e.Name)
		}
	}
	return nil
}

// tree has each path once, also the folders that are only implied, with parents first. The listing must be confined.
func (l listing) tree() (paths listing) {
	index := map[string]int{}
	var add func(e entry)
	add = func(e entry) {
		if i, seen := index[e.Name]; seen {
			paths[i] = e
			return
		}
		parent := path.Dir(e.Name)
		if _, seen := index[parent]; !seen && parent != "." {
			add(entry{Name: parent, Type: fs.ModeDir})
		}
		index[e.Name] = len(paths)
		paths = append(paths, e)
	}
	for _, e := range l {
		e.Name = path.Clean(e.Name)
		add(e)
	}
	return paths
}

// survey compares the listing with a destination. An obstacle is of the wrong type, or a link that leads out.
func (l listing) survey(h host.Reader, dest string) (missing bool, obstacles []string, err error) {
	gone := map[string]bool{}
	for _, e := range l.tree() {
		at := filepath.Join(dest, e.Name)
		if e.Name == "." {
			continue
		}
		info, err := h.Lstat(at)
		switch {
		case gone[path.Dir(e.Name)] || host.IsAbsent(err):
		case err != nil:
			return false, nil, err
		case e.Type.IsDir() && isFolderWithin(h, at, dest):
			continue
		case e.Type.IsDir() || info.IsDir() || e.HardLink == "" && e.isLink() != info.IsSymlink():
			obstacles = append(obstacles, at)
		default:
			continue
		}
		missing, gone[e.Name] = true, true
	}
	return missing, obstacles, nil
}

// isFolderWithin accepts a relative link that stays inside, such as /lib where the destination is /.
func isFolderWithin(h host.Reader, at, dest string) bool {
	info, err := h.Lstat(at)
	if err != nil || !info.IsSymlink() {
		return err == nil && info.IsDir()
	}
	target, _ := h.Readlink(at)
	resolved, _ := h.EvalSymlinks(at)
	root, _ := h.EvalSymlinks(dest)
	info, err = h.Stat(at)
	return err == nil && info.IsDir() && !filepath.IsAbs(target) && isWithin(resolved, root)
}

func isWithin(name, dir string) bool {
	relative, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(relative)
}

// contents is what archive.list reports.
type contents struct {
	Dirs     []string `value:"dirs"`
	Files    []string `value:"files"`
	Links    []string `value:"links"`
	TopDirs  []string `value:"top_level_dirs"`
	TopFiles []string `value:"top_level_files"`
	TopLinks []string `value:"top_level_links"`
}

func (l listing) contents() (c contents) {
	for _, e := range l {
		name := strings.TrimSuffix(e.Name, "/")
		all, top := &c.Files, &c.TopFiles
		switch {
		case e.Type.IsDir():
			all, top, name = &c.Dirs, &c.TopDirs, name+"/"
		case e.isLink():
			all, top = &c.Links, &c.TopLinks
		}
		*all = append(*all, name)
		if first, _, nested := strings.Cut(name, "/"); nested {
			top, name = &c.TopDirs, first+"/"
		}
		*top = append(*top, name)
	}
	for _, names := range []*[]string{&c.Dirs, &c.Files, &c.Links, &c.TopDirs, &c.TopFiles, &c.TopLinks} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
	return c
}
