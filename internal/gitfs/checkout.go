package gitfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	maxEntries   = 200_000
	maxLinkHops  = 40
	maxLinkBytes = 4096
	// A checkout outlasts its last use by this long, for the runs that began with it.
	keepTrees = 24 * time.Hour
)

var errNowhere = errors.New("it leads to nothing in the commit")

// checkout writes one part of a commit to a new folder. Files are hard links, so many commits cost little room.
type checkout struct {
	*remote
	repo    repository
	top     entry
	root    []string
	trees   map[plumbing.Hash]map[string]entry
	out     string
	written int
}

// checkOut makes the commit's folder appear whole or not at all. The caller holds the lock.
func (r *remote) checkOut(ctx context.Context, repo repository, commit Commit, c choice) error {
	dir, now := r.treeDir(commit, c.GitEnv), time.Now()
	if os.Chtimes(dir, now, now) == nil {
		return nil
	}
	_, fields, _, err := repo.header(plumbing.NewHash(commit.ID))
	if err != nil {
		return err
	}
	draft := filepath.Join(r.dir, "trees", "draft")
	defer os.RemoveAll(draft)
	if err := errors.Join(os.RemoveAll(draft), os.MkdirAll(draft, 0o700), os.MkdirAll(filepath.Join(r.dir, "blobs"), 0o700)); err != nil {
		return err
	}
	co := &checkout{remote: r, repo: repo, top: entry{folder, plumbing.NewHash(fields["tree"])}, trees: map[plumbing.Hash]map[string]entry{}, out: draft}
	switch found, err := co.resolve(nil, c.Root); {
	case err == nil && found.kind == folder:
		co.root = found.at
		if err := co.writeFolder(ctx, found, path.Clean(c.Mountpoint), nil); err != nil {
			return err
		}
	case err != nil && !errors.Is(err, errNowhere): // a branch that lacks the root has no files
		return err
	}
	return os.Rename(draft, dir)
}

func (c *checkout) tree(id plumbing.Hash) (map[string]entry, error) {
	if entries, ok := c.trees[id]; ok {
		return entries, nil
	}
	content, _, err := c.repo.reader(plumbing.TreeObject, id)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	entries, err := parseTree(content)
	if err == nil {
		c.trees[id] = entries
	}
	return entries, err
}

// located is an entry that is not a link, and its path in the commit.
type located struct {
	entry
	at []string
	// strayed says that the way to it left the root.
	strayed bool
}

// resolve follows a path from a folder as the kernel would, but within the commit alone.
func (c *checkout) resolve(from []string, target string) (located, error) {
	found, above := located{entry: c.top}, []entry(nil)
	steps := append(slices.Clone(from), strings.Split(target, "/")...)
	for taken, hops := 0, 0; len(steps) > 0; taken++ {
		step := steps[0]
		switch steps = steps[1:]; {
		case found.kind != folder || step == ".." && len(above) == 0:
			return found, errNowhere
		case step == "..":
			found.entry, found.at, above = above[len(above)-1], found.at[:len(above)-1], above[:len(above)-1]
		case step != "" && step != ".":
			entries, err := c.tree(found.id)
			if err != nil {
				return found, err
			}
			switch next := entries[step]; next.kind {
			case link:
				text, err := c.linkText(next)
				if hops++; err == nil && hops > maxLinkHops {
					err = errNowhere
				}
				if err != nil {
					return found, err
				}
				steps = append(strings.Split(text, "/"), steps...)
			case other:
				return found, errNowhere
			default:
				found.entry, found.at, above = next, append(found.at, step), append(above, found.entry)
			}
		}
		found.strayed = found.strayed || taken >= len(from) && !startsWith(found.at, c.root)
	}
	return found, nil
}

func startsWith(steps, prefix []string) bool {
	return len(steps) >= len(prefix) && slices.Equal(steps[:len(prefix)], prefix)
}

func (c *checkout) linkText(e entry) (string, error) {
	content, _, err := c.repo.reader(plumbing.BlobObject, e.id)
	if err != nil {
		return "", err
	}
	defer content.Close()
	text, err := io.ReadAll(io.LimitReader(content, maxLinkBytes))
	if err == nil && (len(text) == 0 || len(text) == maxLinkBytes || text[0] == '/') {
		err = errNowhere
	}
	return string(text), err
}

// writeFolder is given the folders that are being copied in the place of links, outermost first.
func (c *checkout) writeFolder(ctx context.Context, dir located, to string, copying []plumbing.Hash) error {
	entries, err := c.tree(dir.id)
	if err == nil {
		err = errors.Join(c.makeFolder(to), ctx.Err())
	}
	for name, e := range entries {
		if c.written++; c.written > maxEntries {
			return fmt.Errorf("it has more than %d files and folders", maxEntries)
		}
		if err == nil && !strings.EqualFold(name, ".git") {
			err = c.write(ctx, located{entry: e, at: append(slices.Clip(dir.at), name)}, path.Join(to, name), copying)
		}
	}
	return err
}

// makeFolder gives the same modes whatever the umask is. The cache's own folder keeps others out.
func (c *checkout) makeFolder(name string) error {
	if name == "." {
		return nil
	}
	full := filepath.Join(c.out, name)
	if !exists(filepath.Dir(full)) {
		if err := c.makeFolder(path.Dir(name)); err != nil {
			return err
		}
	}
	if err := os.Mkdir(full, 0o700); err != nil {
		return err
	}
	return os.Chmod(full, 0o755)
}

func (c *checkout) write(ctx context.Context, e located, to string, copying []plumbing.Hash) error {
	switch e.kind {
	case folder:
		return c.writeFolder(ctx, e, to, copying)
	case plainFile, program:
		return c.writeBlob(e.entry, filepath.Join(c.out, to))
	case link:
		return c.writeLink(ctx, e, to, copying)
	default:
		return nil
	}
}

// writeLink keeps a link that stays within the root. One that leads elsewhere in the commit becomes a copy, and any other is left out.
func (c *checkout) writeLink(ctx context.Context, e located, to string, copying []plumbing.Hash) error {
	text, err := c.linkText(e.entry)
	var target located
	if err == nil {
		target, err = c.resolve(e.at[:len(e.at)-1], text)
	}
	switch {
	case errors.Is(err, errNowhere):
		c.log.Warn("not serving a link that leads to nothing in its commit", "remote", c.String(), "path", path.Join(e.at...))
		return nil
	case err != nil:
		return err
	case !target.strayed && len(copying) == 0:
		return os.Symlink(text, filepath.Join(c.out, to))
	case target.kind == folder && (startsWith(e.at, target.at) || slices.Contains(copying, target.id)):
		return nil // it would hold itself
	}
	return c.write(ctx, target, to, append(slices.Clip(copying), target.id))
}

func (c *checkout) writeBlob(e entry, to string) error {
	mode := fs.FileMode(0o644)
	if e.kind == program {
		mode = 0o755
	}
	shared := filepath.Join(c.dir, "blobs", fmt.Sprintf("%s-%o", e.id, mode))
	if os.Link(shared, to) == nil {
		return nil
	}
	content, _, err := c.repo.reader(plumbing.BlobObject, e.id) // it is new, or has all the links that it can have
	if err != nil {
		return err
	}
	defer content.Close()
	if err := writeFile(shared, content, mode); err != nil {
		return err
	}
	if os.Link(shared, to) == nil {
		return nil
	}
	return os.Rename(shared, to) // the file system has no hard links
}

// writeFile is atomic and synced. The caller holds the lock.
func writeFile(name string, content io.Reader, mode fs.FileMode) error {
	file, err := os.OpenFile(name+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		os.Remove(file.Name())
		return err
	}
	return os.Rename(file.Name(), name)
}

// prune deletes the checkouts that no fetch has wanted for long, and the files that only they held.
func (r *remote) prune() {
	pruned := false
	eachIn(filepath.Join(r.dir, "trees"), func(name string, info fs.FileInfo) {
		// Without its name, a folder that a crash left half deleted is never served.
		if doomed := filepath.Join(r.dir, "trees", "draft"); time.Since(info.ModTime()) > keepTrees && os.Rename(name, doomed) == nil {
			pruned = os.RemoveAll(doomed) == nil || pruned
		}
	})
	if pruned {
		eachIn(filepath.Join(r.dir, "blobs"), func(name string, info fs.FileInfo) {
			if info.Sys().(*syscall.Stat_t).Nlink == 1 {
				os.Remove(name)
			}
		})
	}
}

func eachIn(dir string, visit func(name string, info fs.FileInfo)) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			visit(filepath.Join(dir, entry.Name()), info)
		}
	}
}
