package host

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Perm is a file's permission bits as chmod takes them, with setuid, setgid and sticky.
type Perm uint32

// Info describes a file.
type Info struct {
	Type                        fs.FileMode // only the type bits; 0 is a regular file
	Perm                        Perm
	Size                        int64
	UID, GID                    int
	Device, Inode, Links, Rdev  uint64
	Accessed, Modified, Changed time.Time
}

// IsDir reports whether the file is a directory.
func (i Info) IsDir() bool { return i.Type.IsDir() }

// IsRegular reports whether the file is a regular file.
func (i Info) IsRegular() bool { return i.Type.IsRegular() }

// IsSymlink reports whether the file is a symbolic link.
func (i Info) IsSymlink() bool { return i.Type&fs.ModeSymlink != 0 }

// SameFile reports whether both describe one file.
func (i Info) SameFile(other Info) bool { return i.Device == other.Device && i.Inode == other.Inode }

// IsAbsent reports whether err says that there is no such file.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Stat describes the file at path, following symbolic links.
func (Reader) Stat(path string) (Info, error) { return describe(os.Stat(path)) }

// Lstat describes the file at path, without following a final symbolic link.
func (Reader) Lstat(path string) (Info, error) { return describe(os.Lstat(path)) }

//nolint:unconvert // The widths of these fields differ between architectures.
func describe(info fs.FileInfo, err error) (Info, error) {
	if err != nil {
		return Info{}, err
	}
	raw := info.Sys().(*syscall.Stat_t)
	return Info{
		Type: info.Mode().Type(), Perm: Perm(raw.Mode & 0o7777), Size: info.Size(),
		UID: int(raw.Uid), GID: int(raw.Gid),
		Device: uint64(raw.Dev), Inode: raw.Ino, Links: uint64(raw.Nlink), Rdev: uint64(raw.Rdev),
		Accessed: time.Unix(raw.Atim.Unix()), Modified: info.ModTime(), Changed: time.Unix(raw.Ctim.Unix()),
	}, nil
}

// Exists reports whether path leads to a file of any kind.
func (r Reader) Exists(path string) bool {
	_, err := r.Stat(path)
	return err == nil
}

// ReadFile returns the content of a file.
func (Reader) ReadFile(path string) ([]byte, error) { return os.ReadFile(path) }

// Open opens a file for reading. It saves the five calls in which os.Open finds that a regular file cannot be polled.
func (Reader) Open(path string) (io.ReadSeekCloser, error) {
	for {
		switch descriptor, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0); {
		case err == nil:
			return os.NewFile(uintptr(descriptor), path), nil
		case !errors.Is(err, syscall.EINTR):
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// ReadDir lists a directory, sorted by name.
func (Reader) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// WalkDir walks the tree at root in lexical order, without following symbolic links.
func (Reader) WalkDir(root string, visit fs.WalkDirFunc) error { return filepath.WalkDir(root, visit) }

// Readlink returns what a symbolic link points to.
func (Reader) Readlink(path string) (string, error) { return os.Readlink(path) }

// EvalSymlinks returns path with every symbolic link resolved.
func (Reader) EvalSymlinks(path string) (string, error) { return filepath.EvalSymlinks(path) }

// TempDir returns the folder for temporary files.
func (Reader) TempDir() string { return os.TempDir() }

// Followed returns path with every symbolic link resolved, or as it is if it leads nowhere.
// Writing there replaces the file behind a link, and not the link.
func (r Reader) Followed(path string) string {
	if target, err := r.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// SystemdBooted is the test of sd_booted(3): systemd may be installed and yet not run the machine.
func (r Reader) SystemdBooted() bool { return r.Exists("/run/systemd/system") }

// Access reports whether this process may use a file as access(2)'s mode asks.
func (Reader) Access(path string, mode uint32) bool { return unix.Access(path, mode) == nil }

// Statfs describes the file system that holds path.
func (Reader) Statfs(path string) (stat unix.Statfs_t, err error) {
	err = unix.Statfs(path, &stat)
	return stat, pathError("statfs", path, err)
}

// Glob returns the paths that match a shell pattern.
func (Reader) Glob(pattern string) ([]string, error) { return filepath.Glob(pattern) }
