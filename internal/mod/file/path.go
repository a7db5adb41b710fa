package file

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/brine-cm/brine/internal/host"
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

// realPath resolves symbolic links as far as they lead.
func realPath(h host.Reader, path string) string {
	if resolved, err := h.EvalSymlinks(path); err == nil {
		return resolved
	}
	e, _ := lookThrough(h, path)
	return cmp.Or(e.path, path)
}

// expandGlob is Python's glob, in which a wildcard does not match a leading dot.
func expandGlob(h host.Reader, pattern string) []string {
	paths, _ := h.Glob(strings.ReplaceAll(pattern, "[!", "[^"))
	return slices.DeleteFunc(paths, func(path string) bool {
		return strings.HasPrefix(filepath.Base(path), ".") && !strings.HasPrefix(filepath.Base(pattern), ".")
	})
}
