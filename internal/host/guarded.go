package host

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// MaxGuarded is the most bytes that ReadGuarded takes into memory.
	MaxGuarded = 64 << 20
	maxLinks   = 40
)

// Fresh holds the attributes of a file, and of the folder that it lies in, for when they do not exist yet.
type Fresh struct {
	Owner, DirOwner Owner
	Perm, DirPerm   Perm
}

// ReadGuarded reads a regular file on a path that another user may control, such as one in their home.
// A symbolic link that a user made is followed only to what that user owns.
func (Reader) ReadGuarded(path string) ([]byte, error) {
	place, err := findPlace(path, nil)
	if err != nil {
		return nil, pathError("read", path, err)
	}
	defer place.close()
	content, err := place.read()
	return content, pathError("read", path, err)
}

// WriteGuarded replaces a file atomically, with ReadGuarded's care for links. It makes the folders that are missing.
func (w Writer) WriteGuarded(path, content string, fresh Fresh) error {
	place, err := findPlace(path, &fresh)
	if err != nil {
		return pathError("write", path, err)
	}
	defer place.close()
	// Through /proc, the open folder is used, whatever has happened to its name.
	pinned := "/proc/self/fd/" + strconv.Itoa(place.dir) + "/" + place.name
	attrs := Attributes{Owner: &fresh.Owner, Perm: &fresh.Perm}
	if old, err := w.Lstat(pinned); err == nil && old.IsRegular() {
		attrs = Attributes{Owner: &Owner{old.UID, old.GID}, Perm: &old.Perm}
	}
	err = w.WriteFile(pinned, strings.NewReader(content), attrs)
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return pathError("write", path, err)
}

// place is a name in an open folder.
type place struct {
	dir    int
	name   string
	links  int
	linker uint32 // the user whose link was followed on the way, or 0
}

// findPlace walks path one name at a time, so that nothing can be swapped between a check and its use.
func findPlace(path string, fresh *Fresh) (*place, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	p := &place{dir: -1}
	for rest := splitPath(path); len(rest) > 0 && err == nil; {
		rest, err = p.step(rest[0], rest[1:], fresh)
	}
	if err == nil {
		err = p.checkOwner(p.dir)
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func splitPath(path string) (names []string) {
	if filepath.IsAbs(path) {
		names = []string{"/"}
	}
	return append(names, strings.FieldsFunc(path, func(r rune) bool { return r == '/' })...)
}

// step takes one name, and returns those that are left.
func (p *place) step(name string, rest []string, fresh *Fresh) ([]string, error) {
	p.name = name
	fd, err := unix.Openat(p.dir, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	switch missing := errors.Is(err, unix.ENOENT); {
	case missing && len(rest) == 0:
		return nil, nil
	case missing && fresh != nil && len(rest) == 1:
		return rest, p.mkdir(fresh.DirOwner, fresh.DirPerm)
	case missing && fresh != nil:
		return rest, p.mkdir(Owner{-1, -1}, 0o755)
	case err != nil:
		return nil, err
	}
	var stat unix.Stat_t
	err = unix.Fstat(fd, &stat)
	isLink := stat.Mode&unix.S_IFMT == unix.S_IFLNK
	if err == nil && !isLink && len(rest) > 0 {
		p.enter(fd)
		return rest, nil
	}
	defer unix.Close(fd)
	if err != nil {
		return nil, err
	}
	if !isLink {
		return nil, p.checkOwner(fd)
	}
	target, err := p.follow(fd, stat.Uid)
	return append(splitPath(target), rest...), err
}

func (p *place) follow(link int, owner uint32) (target string, err error) {
	if p.links++; p.links > maxLinks {
		return "", unix.ELOOP
	}
	if owner != 0 && int(owner) != os.Geteuid() {
		if err := p.checkOwner(link); err != nil {
			return "", err
		}
		p.linker = owner
	}
	buffer := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(link, "", buffer)
	return string(buffer[:max(n, 0)]), err
}

func (p *place) checkOwner(fd int) error {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || p.linker == 0 || stat.Uid == p.linker {
		return err
	}
	return fmt.Errorf("a symbolic link of uid %d leads to a place that this user does not own", p.linker)
}

func (p *place) mkdir(owner Owner, perm Perm) error {
	if err := p.checkOwner(p.dir); err != nil {
		return err
	}
	if err := unix.Mkdirat(p.dir, p.name, 0o700); err != nil {
		return err
	}
	fd, err := unix.Openat(p.dir, p.name, unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	p.enter(fd)
	entries := make([]byte, 4096)
	n, err := unix.ReadDirent(fd, entries)
	if err != nil {
		return err
	}
	if _, count, _ := unix.ParseDirent(entries[:n], 1, nil); count > 0 {
		return errors.New("a new folder was swapped for another")
	}
	return errors.Join(unix.Fchown(fd, owner.UID, owner.GID), unix.Fchmod(fd, uint32(perm)))
}

func (p *place) read() ([]byte, error) {
	fd, err := unix.Openat(p.dir, p.name, unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), p.name)
	defer file.Close()
	var stat, folder unix.Stat_t
	switch err := errors.Join(unix.Fstat(fd, &stat), unix.Fstat(p.dir, &folder), p.checkOwner(fd)); {
	case err != nil:
		return nil, err
	case stat.Mode&unix.S_IFMT != unix.S_IFREG:
		return nil, errors.New("it is not a regular file")
	case stat.Nlink > 1 && folder.Uid != 0 && stat.Uid != folder.Uid:
		return nil, errors.New("it is a hard link to another user's file")
	case stat.Size > MaxGuarded:
		return nil, fmt.Errorf("it is larger than %d MiB", MaxGuarded>>20)
	}
	return io.ReadAll(io.LimitReader(file, MaxGuarded))
}

func (p *place) enter(dir int) {
	p.close()
	p.dir = dir
}

func (p *place) close() {
	if p.dir >= 0 {
		unix.Close(p.dir)
	}
}
