package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// maxLinks is the longest chain of symbolic links that Linux follows.
const maxLinks = 40

// expandHome replaces a leading ~ or ~user.
func expandHome(h host.Reader, path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, _, _ := strings.Cut(path[1:], "/")
	rest := path[1+len(name):]
	if name == "" {
		if home, ok := h.Getenv("HOME"); ok {
			return strings.TrimRight(home, "/") + rest
		}
		name = strconv.Itoa(h.Identity().UID)
	}
	if user, err := h.LookupUser(name); err == nil {
		return strings.TrimRight(user.Home, "/") + rest
	}
	return path
}

// absolute expands path, and refuses it unless it is then absolute.
func absolute(h host.Reader, path string) (string, error) {
	if path = expandHome(h, path); !filepath.IsAbs(path) {
		return "", fmt.Errorf("Specified file %s is not an absolute path", path)
	}
	return path, nil
}

// pathArg is the name of a state that manages a path.
type pathArg struct {
	Name string `arg:"name,required" doc:"The absolute path."`
}

func (p pathArg) name() string { return p.Name }

// atPath makes a state's Plan from one that is given its name as an absolute path.
func atPath[A interface{ name() string }](
	plan func(context.Context, decl.Reader, string, A) (decl.Plan, error),
) func(context.Context, decl.Reader, A) (decl.Plan, error) {
	return func(ctx context.Context, h decl.Reader, a A) (decl.Plan, error) {
		path, err := absolute(h.Reader, a.name())
		if err != nil {
			return decl.Plan{}, err
		}
		planned, err := plan(ctx, h, path, a)
		if path != a.name() {
			planned.Name = path
		}
		return planned, err
	}
}

// oneStep is the plan of a state that makes one change.
func oneStep(would, did string, changes *value.Map, do func(host.Writer) error) decl.Plan {
	return decl.Steps(decl.Step{Would: would, Did: did, Changes: changes,
		Do: func(_ context.Context, w decl.Writer, _ *decl.Report) error { return do(w.Writer) }})
}

// entry is what was found at a path.
type entry struct {
	host.Info
	path   string
	exists bool
}

func (e entry) isFile() bool { return e.exists && e.IsRegular() }

// look describes path itself, even if it is a symbolic link.
func look(h host.Reader, path string) (entry, error) {
	info, err := h.Lstat(path)
	if host.IsAbsent(err) {
		return entry{path: path}, nil
	}
	return entry{info, path, err == nil}, err
}

// lookThrough describes where path leads, which need not exist.
func lookThrough(h host.Reader, path string) (entry, error) {
	for range maxLinks {
		e, err := look(h, path)
		if err != nil || !e.IsSymlink() {
			return e, err
		}
		if path, err = linkDestination(h, path); err != nil {
			return entry{}, err
		}
	}
	return entry{}, &fs.PathError{Op: "open", Path: path, Err: syscall.ELOOP}
}

func linkDestination(h host.Reader, link string) (string, error) {
	target, err := h.Readlink(link)
	if err != nil || filepath.IsAbs(target) {
		return target, err
	}
	dir, err := h.EvalSymlinks(filepath.Dir(link))
	return filepath.Join(dir, target), err
}

func lookAt(h host.Reader, path string, follow bool) (entry, error) {
	if follow {
		return lookThrough(h, path)
	}
	return look(h, path)
}

// lookFor is lookAt for a path as the user wrote it, which must be absolute.
func lookFor(h host.Reader, path string, follow bool) (entry, error) {
	path, err := absolute(h, path)
	if err != nil {
		return entry{}, err
	}
	return lookAt(h, filepath.Clean(path), follow)
}

func isDir(h host.Reader, path string) bool {
	info, err := h.Stat(path)
	return err == nil && info.IsDir()
}

// within reports whether path is dir or is below it.
func within(dir, path string) bool {
	name, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(name)
}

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
