package host

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// NodeType is a kind of special file.
type NodeType uint32

// The special files that Mknod makes.
const (
	CharDevice  NodeType = unix.S_IFCHR
	BlockDevice NodeType = unix.S_IFBLK
	FIFO        NodeType = unix.S_IFIFO
)

// Mknod creates a special file that only its owner may use.
func (Writer) Mknod(path string, kind NodeType, major, minor uint32) error {
	return pathError("mknod", path, unix.Mknod(path, uint32(kind)|0o600, int(unix.Mkdev(major, minor))))
}

// DeviceNumbers returns the major and minor number of a device file.
func (i Info) DeviceNumbers() (major, minor uint32) { return unix.Major(i.Rdev), unix.Minor(i.Rdev) }

// SameFile reports whether both describe one file.
func (i Info) SameFile(other Info) bool { return i.Device == other.Device && i.Inode == other.Inode }

// WriteInPlace changes a file without replacing it, and so not atomically. It
// writes at offset, and then cuts the file off there if truncate is set.
func (Writer) WriteInPlace(path string, offset int64, content io.Reader, truncate bool) (err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	written, err := io.Copy(file, content)
	if err != nil || !truncate {
		return err
	}
	return file.Truncate(offset + written)
}

// Append adds to the end of a file, which it creates if need be.
func (Writer) Append(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|unix.O_NONBLOCK, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// ReplaceLink makes path a hard link to target, atomically replacing a file there.
func (Writer) ReplaceLink(target, path string) error {
	temp := sibling(path)
	if err := os.Link(target, temp); err != nil {
		return &fs.PathError{Op: "link", Path: path, Err: errors.Unwrap(err)}
	}
	defer os.Remove(temp)
	return os.Rename(temp, path)
}

// InodeFlags returns the flags that lsattr shows.
func (Reader) InodeFlags(path string) (flags uint32, err error) {
	err = withDescriptor("lsattr", path, func(fd int) error {
		flags, err = unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS)
		return err
	})
	return flags, err
}

// SetInodeFlags sets the flags that chattr changes.
func (Writer) SetInodeFlags(path string, flags uint32) error {
	return withDescriptor("chattr", path, func(fd int) error {
		return unix.IoctlSetPointerInt(fd, unix.FS_IOC_SETFLAGS, int(flags))
	})
}

func withDescriptor(op, path string, use func(fd int) error) error {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err == nil {
		defer unix.Close(fd)
		err = use(fd)
	}
	return pathError(op, path, err)
}

// Access reports whether this process may use a file as access(2)'s mode asks.
func (Reader) Access(path string, mode uint32) bool { return unix.Access(path, mode) == nil }

// Statfs describes the file system that holds path.
func (Reader) Statfs(path string) (stat unix.Statfs_t, err error) {
	err = unix.Statfs(path, &stat)
	return stat, pathError("statfs", path, err)
}

// Glob returns the paths that match a shell pattern.
func (Reader) Glob(pattern string) ([]string, error) { return filepath.Glob(pattern) }
