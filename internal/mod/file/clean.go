package file

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

// cleaner finds what "clean" removes from a directory.
type cleaner struct {
	dir     string
	exclude source.Patterns
	// kept holds the paths that stay. It is true for those that stay with all that is in them.
	kept map[string]bool
}

// newCleaner spares what is managed by the file states that this one requires.
func newCleaner(ctx context.Context, h decl.Reader, dir string, exclude source.Patterns) (*cleaner, error) {
	c := &cleaner{dir, exclude, map[string]bool{}}
	for low := range h.State.Required {
		path := filepath.Clean(expandHome(h.Reader, low.Text("name")))
		switch {
		case low.Text("state") != "file":
		case low.Text("fun") == "recurse":
			if err := c.keepCopied(ctx, h, path, low); err != nil {
				return nil, err
			}
		case path == dir:
			c.kept[dir] = true
		default:
			c.keep(path, true)
		}
	}
	return c, refuseRoot(h.Reader, dir+"/")
}

func (c *cleaner) keepCopied(ctx context.Context, h decl.Reader, dir string, low *value.Map) error {
	var sources source.List
	if err := sources.Parse(low.Get("source")); err != nil {
		return err
	}
	_, files, err := listTree(ctx, h, sources, cmp.Or(low.Text("saltenv"), low.Text("__env__")))
	c.keep(dir, false)
	for _, file := range files {
		c.keep(filepath.Join(dir, file.Path), false)
	}
	return err
}

func (c *cleaner) keep(path string, whole bool) {
	for ; path != c.dir && within(c.dir, path); path, whole = filepath.Dir(path), false {
		c.kept[path] = c.kept[path] || whole
	}
}

// strays returns everything to remove, and among that the topmost paths.
func (c *cleaner) strays(h host.Reader) (all, top []string, err error) {
	if c.kept[c.dir] {
		return nil, nil, nil
	}
	err = walk(h, c.dir, func(e entry, _ int) (bool, error) {
		name, _ := filepath.Rel(c.dir, e.path)
		excluded, err := c.exclude.Match(name)
		if excluded {
			c.keep(e.path, false)
		}
		all = append(all, e.path)
		return !c.kept[e.path], err
	})
	stays := func(path string) bool { _, kept := c.kept[path]; return kept || path == c.dir }
	all = slices.DeleteFunc(all, stays)
	for _, path := range all {
		if stays(filepath.Dir(path)) {
			top = append(top, path)
		}
	}
	return all, top, err
}

// removal returns the step that removes paths from the tree at dir.
func removal(dir string, paths []string, remove func(host.Tree, string) error) decl.Step {
	return decl.Step{
		Changes: value.MapOf("removed", paths),
		Do: func(_ context.Context, w decl.Writer, report *decl.Report) error {
			return w.InTree(dir, func(tree host.Tree) error {
				for i, path := range paths {
					if err := remove(tree, path); err != nil && !host.IsAbsent(err) {
						if i > 0 {
							report.Changes = value.MapOf("removed", paths[:i])
						}
						return err
					}
				}
				return nil
			})
		},
	}
}
