// Package files serves the file roots: straight from this machine's folders, or
// from a master as a manifest of hashes and a cache of content.
package files

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/pyre"
)

// anyEnv is the name of the root that serves every environment which has none of its own.
const anyEnv = "__env__"

// Local serves folders on this machine. Every file is opened through an
// os.Root, so no path or symbolic link leads out of the configured folders.
type Local struct {
	// Escapes, if set, is told of the links that lead out.
	Escapes *Escapes
	// Git, if set before the first use, is served too.
	Git Trees

	roots          []config.Root
	ignoreGlobs    []string
	ignorePatterns []*pyre.Regexp
	ignoreLinks    bool
	followLinks    bool
	gitFirst       bool

	mu      sync.Mutex
	opened  map[string]*os.Root
	fetched map[string][]string
}

// NewLocal serves the given roots, as the configuration's file server settings direct.
func NewLocal(roots []config.Root, c *config.Minion) (*Local, error) {
	l := &Local{
		roots: roots, ignoreGlobs: c.FileIgnoreGlob, ignoreLinks: c.IgnoreSymlinks, followLinks: c.FollowSymlinks,
		gitFirst: slices.Index(c.Backends(), "gitfs") == 0, opened: map[string]*os.Root{}, fetched: map[string][]string{},
	}
	for _, pattern := range c.FileIgnoreRegex {
		compiled, err := pyre.Compile(pattern, 0)
		if err != nil {
			return nil, c.Errorf("file_ignore_regex", "%w", err)
		}
		l.ignorePatterns = append(l.ignorePatterns, compiled)
	}
	return l, nil
}

// Close releases the folders. Until then a folder that is swapped for another is still the one that is served.
func (l *Local) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, root := range l.opened {
		root.Close()
	}
	clear(l.opened)
}

// Envs lists the environments, base first.
func (l *Local) Envs(context.Context) ([]string, error) {
	envs, err := l.AllEnvs()
	return slices.DeleteFunc(envs, IsGitPillarEnv), err
}

func (l *Local) rootDirs(saltenv string) (dirs []string) {
	if IsGitPillarEnv(saltenv) {
		return nil
	}
	for _, root := range l.roots {
		if root.Env == saltenv {
			return root.Dirs
		}
		if root.Env == anyEnv && filepath.IsLocal(saltenv) && path.Clean(saltenv) == saltenv && saltenv != "." {
			for _, dir := range root.Dirs {
				dirs = append(dirs, strings.ReplaceAll(dir, anyEnv, saltenv))
			}
		}
	}
	return dirs
}

func (l *Local) root(dir string) (*os.Root, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if root := l.opened[dir]; root != nil {
		return root, nil
	}
	root, err := os.OpenRoot(dir)
	if err == nil {
		l.opened[dir] = root
	}
	return root, err
}

func (l *Local) ignores(name string) bool {
	return slices.ContainsFunc(l.ignoreGlobs, func(pattern string) bool { return glob.Match(pattern, name) }) ||
		slices.ContainsFunc(l.ignorePatterns, func(pattern *pyre.Regexp) bool {
			match, err := pattern.Search(name)
			return match != nil || err != nil
		})
}

// place is where an entry's content really is.
type place struct {
	root *os.Root
	name string
}

func (p place) open() (*os.File, error) {
	return p.root.OpenFile(p.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

type found struct {
	decl.File
	place
	info fs.FileInfo
}

func notFound(saltenv, name string) error {
	return fmt.Errorf("salt://%s is not in the environment '%s': %w", name, saltenv, fs.ErrNotExist)
}

// cleanPath reports false for a path that would leave the roots.
func cleanPath(name string) (string, bool) {
	name = path.Clean(strings.TrimLeft(name, "/"))
	return name, fs.ValidPath(name)
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}

func (l *Local) find(saltenv, name string) (found, error) {
	name, ok := cleanPath(name)
	if !ok {
		return found{}, notFound(saltenv, name)
	}
	dirs, err := l.dirs(saltenv)
	if err != nil {
		return found{}, err
	}
	for _, dir := range dirs {
		root, err := l.root(dir)
		if err == nil {
			var entry found
			if entry, err = l.describe(place{root, name}, name); err == nil {
				return entry, nil
			}
		}
		if !isAbsent(err) {
			return found{}, err
		}
	}
	return found{}, notFound(saltenv, name)
}

// describe gives fs.ErrNotExist for whatever is not served.
func (l *Local) describe(at place, name string) (found, error) {
	return l.describeVia(at, at, name)
}

// describeVia is describe with a shorter way to the same place. A root opens every folder on the way.
func (l *Local) describeVia(shortcut, at place, name string) (found, error) {
	if l.ignores(name) {
		return found{}, fs.ErrNotExist
	}
	entry := found{File: decl.File{Path: name}, place: at}
	info, err := shortcut.root.Lstat(shortcut.name)
	if isAbsent(err) || errors.Is(err, fs.ErrPermission) {
		return found{}, err
	}
	if err != nil || info.Mode()&fs.ModeSymlink != 0 {
		if entry.place, entry.Link, err = l.follow(at); err != nil {
			return found{}, err
		}
		if info, err = entry.root.Stat(entry.name); err != nil {
			return found{}, err
		}
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return found{}, fs.ErrNotExist
	}
	entry.info, entry.Dir, entry.Perm = info, info.IsDir(), uint32(info.Mode().Perm())
	if !entry.Dir {
		entry.Size = info.Size()
	}
	return entry, nil
}

// follow resolves symbolic links. They may lead into any folder that is served, and nowhere else.
func (l *Local) follow(at place) (_ place, link string, _ error) {
	full := filepath.Join(at.root.Name(), at.name)
	target, err := filepath.EvalSymlinks(full)
	if err != nil || l.ignoreLinks {
		return place{}, "", fs.ErrNotExist
	}
	link, _ = os.Readlink(full)
	dirs := []string{at.root.Name()}
	for _, root := range l.roots {
		dirs = append(dirs, root.Dirs...)
	}
	for _, dir := range dirs {
		resolved, err := filepath.EvalSymlinks(dir)
		if err != nil {
			continue
		}
		if name, err := filepath.Rel(resolved, target); err == nil && filepath.IsLocal(name) {
			root, err := l.root(dir)
			return place{root, name}, link, err
		}
	}
	l.Escapes.note(full, target)
	return place{}, "", fs.ErrNotExist
}

// Stat describes a file or directory.
func (l *Local) Stat(_ context.Context, saltenv, name string) (decl.File, error) {
	entry, err := l.find(saltenv, name)
	return entry.File, err
}

// Open opens a file.
func (l *Local) Open(_ context.Context, saltenv, name string) (io.ReadCloser, error) {
	entry, err := l.findFile(saltenv, name)
	if err != nil {
		return nil, err
	}
	return entry.open()
}

// Locate returns the file's name on this machine.
func (l *Local) Locate(_ context.Context, saltenv, name string) (string, error) {
	entry, err := l.findFile(saltenv, name)
	if err != nil {
		return "", err
	}
	return filepath.Join(entry.root.Name(), entry.name), nil
}

func (l *Local) findFile(saltenv, name string) (found, error) {
	entry, err := l.find(saltenv, name)
	if err == nil && entry.Dir {
		err = notFound(saltenv, name)
	}
	return entry, err
}

// Hash returns the file's SHA-256.
func (l *Local) Hash(ctx context.Context, saltenv, name string) (string, error) {
	file, err := l.Open(ctx, saltenv, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// List returns everything below dir, sorted by path. Where folders hold the same path, the first wins.
func (l *Local) List(_ context.Context, saltenv, dir string) ([]decl.File, error) {
	entries, err := l.list(saltenv, dir)
	listed := make([]decl.File, len(entries))
	for i, entry := range entries {
		listed[i] = entry.File
	}
	return listed, err
}

func (l *Local) list(saltenv, dir string) ([]*found, error) {
	dir, ok := cleanPath(dir)
	if !ok {
		return nil, nil
	}
	folders, err := l.dirs(saltenv)
	if err != nil {
		return nil, err
	}
	entries := map[string]*found{}
	for _, folder := range folders {
		root, err := l.root(folder)
		if err == nil {
			var top found
			if top, err = l.describe(place{root, dir}, dir); err == nil && top.Dir {
				err = l.walk(top, nil, entries)
			}
		}
		if err != nil && !isAbsent(err) {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(entries), func(a, b *found) int { return strings.Compare(a.Path, b.Path) }), nil
}

func (l *Local) walk(dir found, parents []fs.FileInfo, entries map[string]*found) error {
	if slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, dir.info) }) {
		return nil // a link to one of its own parents
	}
	inside, err := dir.root.OpenRoot(dir.name)
	if err != nil {
		return err
	}
	defer inside.Close()
	folder, err := inside.Open(".")
	if err != nil {
		return err
	}
	names, err := folder.Readdirnames(-1)
	folder.Close()
	if err != nil {
		return err
	}
	for _, name := range names {
		if name == ".git" {
			continue
		}
		entry, err := l.describeVia(place{inside, name}, place{dir.root, path.Join(dir.name, name)}, path.Join(dir.Path, name))
		if err == nil {
			if _, taken := entries[entry.Path]; !taken {
				entries[entry.Path] = &entry
			}
			if entry.Dir && (entry.Link == "" || l.followLinks) {
				err = l.walk(entry, append(parents, dir.info), entries)
			}
		}
		if err != nil && !isAbsent(err) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}
