package beacon

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brine-cm/brine/internal/host"
)

// change is something that happened to a path, as the watch on watched saw it.
type change struct {
	watched, path string
	mask          mask
}

type watch struct {
	path string
	root *root
	info fs.FileInfo
}

// notifier keeps the kernel's watches in step with the trees under its roots. See inotify(7).
type notifier struct {
	file     *os.File
	control  syscall.RawConn
	roots    map[string]*root
	watches  map[int]watch
	rootWDs  map[string]int // for the roots that are watched
	buffer   []byte
	complain func(error)
}

func newNotifier(roots map[string]*root, complain func(error)) (*notifier, error) {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("cannot use inotify; see fs.inotify.max_user_instances: %w", err)
	}
	n := &notifier{
		file: os.NewFile(uintptr(fd), "inotify"), roots: roots, watches: map[int]watch{}, rootWDs: map[string]int{},
		buffer: make([]byte, 16<<10), complain: complain,
	}
	n.control, err = n.file.SyscallConn()
	return n, err
}

// watchRoots adds the roots that have no watch, and reports whether they all have one now.
func (n *notifier) watchRoots() (all bool) {
	all = true
	for path, r := range n.roots {
		if _, watched := n.watches[n.rootWDs[path]]; watched {
			continue
		}
		if n.rootWDs[path] = n.add(path, r); n.rootWDs[path] == 0 {
			all = false
		} else if r.Recurse {
			n.addBelow(path, r)
		}
	}
	return all
}

// add returns the new watch's number, or 0 if there is none.
func (n *notifier) add(path string, r *root) (wd int) {
	wanted := r.Mask&^(unix.IN_IGNORED|unix.IN_UNMOUNT|unix.IN_ISDIR) | unix.IN_MOVE_SELF
	if r.AutoAdd {
		wanted |= unix.IN_CREATE | unix.IN_MOVED_TO
	}
	var err error
	if closed := n.control.Control(func(fd uintptr) { wd, err = unix.InotifyAddWatch(int(fd), path, uint32(wanted)) }); closed != nil {
		return 0
	}
	switch {
	case err == nil:
		info, _ := os.Stat(path)
		n.watches[wd] = watch{path, r, info}
		return wd
	case errors.Is(err, unix.ENOSPC):
		n.complain(errors.New("some paths are not watched; raise fs.inotify.max_user_watches"))
	case !host.IsAbsent(err):
		n.complain(fmt.Errorf("cannot watch %s: %w", path, err))
	}
	return 0
}

// addBelow watches the folders under dir, and returns all that it found there as created.
func (n *notifier) addBelow(dir string, r *root) (found []change) {
	entries, _ := os.ReadDir(dir) // it may be a file, or have gone
	for _, entry := range entries {
		c := change{dir, filepath.Join(dir, entry.Name()), unix.IN_CREATE}
		if entry.IsDir() {
			c.mask |= unix.IN_ISDIR
		}
		if r.Mask&unix.IN_CREATE != 0 && !r.excludes(c.path) {
			found = append(found, c)
		}
		if entry.IsDir() {
			found = append(found, n.addFolder(c.path, r)...)
		}
	}
	return found
}

// addFolder leaves alone a folder that is a root itself, because that has its own settings.
func (n *notifier) addFolder(dir string, r *root) []change {
	if n.roots[dir] != nil || r.excludes(dir) || n.add(dir, r) == 0 {
		return nil
	}
	return n.addBelow(dir, r)
}

// dropMoved ends the watches at and under a path that now leads elsewhere, since they would report false paths.
func (n *notifier) dropMoved(moved watch) {
	if now, err := os.Stat(moved.path); err == nil && os.SameFile(now, moved.info) {
		return
	}
	for wd, w := range n.watches {
		if w.path != moved.path && !strings.HasPrefix(w.path, moved.path+"/") {
			continue
		}
		if now, err := os.Stat(w.path); err != nil || !os.SameFile(now, w.info) {
			_ = n.control.Control(func(fd uintptr) { _, _ = unix.InotifyRmWatch(int(fd), uint32(wd)) }) // it may have ended already
			delete(n.watches, wd)
		}
	}
}

// read waits for changes, without a limit if the deadline is zero.
func (n *notifier) read(deadline time.Time) (changes []change, _ error) {
	if err := n.file.SetReadDeadline(deadline); err != nil {
		return nil, err
	}
	size, err := n.file.Read(n.buffer)
	for rest := n.buffer[:size]; len(rest) >= unix.SizeofInotifyEvent; {
		word := func(i int) uint32 { return binary.NativeEndian.Uint32(rest[4*i:]) }
		end := unix.SizeofInotifyEvent + int(word(3))
		name := unix.ByteSliceToString(rest[unix.SizeofInotifyEvent:end])
		changes = append(changes, n.handle(int(int32(word(0))), mask(word(1)), name)...)
		rest = rest[end:]
	}
	return changes, err
}

func (n *notifier) handle(wd int, what mask, name string) (changes []change) {
	if what&unix.IN_Q_OVERFLOW != 0 {
		n.complain(errors.New("the kernel dropped events; raise fs.inotify.max_queued_events"))
		clear(n.rootWDs) // so that folders which were missed get their watches
	}
	w, known := n.watches[wd]
	if !known {
		return nil
	}
	path := filepath.Join(w.path, name)
	// As in Salt, IN_IGNORED comes unasked: it is the only sign that a watched file was replaced.
	if what&(w.root.Mask&unix.IN_ALL_EVENTS|unix.IN_IGNORED) != 0 && !w.root.excludes(path) {
		changes = append(changes, change{w.path, path, what})
	}
	switch {
	case what&unix.IN_IGNORED != 0:
		delete(n.watches, wd)
	case what&unix.IN_MOVE_SELF != 0:
		n.dropMoved(w)
	case w.root.AutoAdd && what&unix.IN_ISDIR != 0 && what&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0:
		// What was put in a new folder before its watch began would otherwise be missed.
		if found := n.addFolder(path, w.root); what&unix.IN_CREATE != 0 {
			changes = append(changes, found...)
		}
	}
	return changes
}
