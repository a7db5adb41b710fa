package host

import "golang.org/x/sys/unix"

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
