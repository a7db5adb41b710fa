package file

import (
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

type typeTestArgs struct {
	Path string `arg:"path,required,alias=name" doc:"The path."`
}

// typeTest declares a function that is False for a path that is missing.
func typeTest(name, what string, follow bool, test func(host.Info) bool) decl.Def {
	return query(name, "Report whether a path is "+what+".", func(h host.Reader, a typeTestArgs) (bool, error) {
		e, _ := lookAt(h, expandHome(h, a.Path), follow)
		return e.exists && test(e.Info), nil
	})
}

func ofType(wanted fs.FileMode) func(host.Info) bool {
	return func(info host.Info) bool { return info.Type == wanted }
}

type followArgs struct {
	fileArg
	Follow bool `arg:"follow_symlinks" default:"true" doc:"Describe what a symbolic link leads to."`
}

func (a followArgs) find(h host.Reader) (entry, error) {
	e, err := lookAt(h, a.expanded(h), a.Follow)
	if err == nil && !e.exists {
		e, err = look(h, a.expanded(h))
	}
	if err == nil && !e.exists {
		err = fmt.Errorf("Path not found: %s", a.Path)
	}
	return e, err
}

func getter(name, what string, get func(host.Reader, host.Info) value.Value) decl.Def {
	return query(name, "Return "+what+".", func(h host.Reader, a followArgs) (value.Value, error) {
		e, err := a.find(h)
		return get(h, e.Info), err
	})
}

func statFunctions() []decl.Def {
	return []decl.Def{
		typeTest("file.file_exists", "a regular file", true, host.Info.IsRegular),
		typeTest("file.directory_exists", "a directory", true, host.Info.IsDir),
		typeTest("file.is_link", "a symbolic link", false, host.Info.IsSymlink),
		typeTest("file.is_hardlink", "a file with several names", false, func(i host.Info) bool { return !i.IsDir() && i.Links > 1 }),
		typeTest("file.is_fifo", "a pipe", true, ofType(fs.ModeNamedPipe)),
		typeTest("file.is_chrdev", "a character device", true, ofType(charDevice)),
		typeTest("file.is_blkdev", "a block device", true, ofType(fs.ModeDevice)),
		getter("file.get_uid", "the number of a file's owner", func(_ host.Reader, i host.Info) value.Value { return value.Int(i.UID) }),
		getter("file.get_gid", "the number of a file's group", func(_ host.Reader, i host.Info) value.Value { return value.Int(i.GID) }),
		getter("file.get_user", "the name of a file's owner", func(h host.Reader, i host.Info) value.Value { return userName(h, i.UID) }),
		getter("file.get_group", "the name of a file's group", func(h host.Reader, i host.Info) value.Value { return groupName(h, i.GID) }),
		getter("file.get_mode", "a file's permissions", func(_ host.Reader, i host.Info) value.Value { return value.String(octal(i.Perm)) }),
		query("file.get_devmm", "Return a device's major and minor number.", deviceNumbers),
		query("file.stats", "Describe a file.", stats),
		query("file.lstat", "Describe a file, or a symbolic link itself, as lstat does.", lstat),
		query("file.statvfs", "Describe the file system that holds a path.", statvfs),
		query("file.access", "Report whether the minion may use a file.", access),
		query("file.diskusage", "Return the bytes in a file or directory.", diskUsage),
		query("file.lsattr", "Return a file's attributes.", lsattr),
		query("file.path_exists_glob", "Report whether any path matches a shell pattern.", func(h host.Reader, a fileArg) (bool, error) {
			return len(expandGlob(h, a.expanded(h))) > 0, nil
		}),
	}
}

func deviceNumbers(h host.Reader, a typeTestArgs) (value.Value, error) {
	info, _ := h.Stat(expandHome(h, a.Path))
	major, minor := info.DeviceNumbers()
	return value.TupleOf(value.Int(major), value.Int(minor)), nil
}

// fileType names a type of file for file.stats and for file.find, and gives its bits in st_mode.
type fileType struct {
	name, letter string
	bits         host.Perm
}

func typeOf(info host.Info) fileType {
	switch info.Type {
	case fs.ModeDir:
		return fileType{"dir", "d", 0o040000}
	case fs.ModeSymlink:
		return fileType{"link", "l", 0o120000}
	case fs.ModeNamedPipe:
		return fileType{"pipe", "p", 0o010000}
	case fs.ModeSocket:
		return fileType{"socket", "s", 0o140000}
	case fs.ModeDevice:
		return fileType{"block", "b", 0o060000}
	case charDevice:
		return fileType{"char", "c", 0o020000}
	}
	return fileType{"file", "f", 0o100000}
}

func seconds(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }

type statsArgs struct {
	fileArg
	HashType string `arg:"hash_type" doc:"Add a hash of this type."`
	Follow   bool   `arg:"follow_symlinks" default:"true" doc:"Describe what a symbolic link leads to."`
}

func stats(h host.Reader, a statsArgs) (*value.Map, error) {
	e, err := followArgs{a.fileArg, a.Follow}.find(h)
	if err != nil {
		return nil, err
	}
	described := value.MapOf("inode", e.Inode, "uid", e.UID, "gid", e.GID, "group", groupName(h, e.GID), "user", userName(h, e.UID),
		"atime", seconds(e.Accessed), "mtime", seconds(e.Modified), "ctime", seconds(e.Changed),
		"size", e.Size, "mode", octal(e.Perm), "type", typeOf(e.Info).name, "target", realPath(h, e.path))
	if a.HashType != "" {
		sum, err := source.HashFile(h, e.path, a.HashType)
		described.Set("sum", value.String(sum.Hex))
		return described, err
	}
	return described, nil
}

func lstat(h host.Reader, a fileArg) (*value.Map, error) {
	e, err := lookFor(h, a.Path, false)
	if !e.exists {
		return value.NewMap(), err
	}
	return value.MapOf("st_atime", seconds(e.Accessed), "st_ctime", seconds(e.Changed), "st_gid", e.GID, "st_mode", int(typeOf(e.Info).bits|e.Perm),
		"st_mtime", seconds(e.Modified), "st_nlink", e.Links, "st_size", e.Size, "st_uid", e.UID), nil
}

func statvfs(h host.Reader, a fileArg) (*value.Map, error) {
	const flagsAreValid = 0x20 // the kernel's own marker, which statvfs hides
	s, err := h.Statfs(a.expanded(h))
	return value.MapOf("f_bavail", s.Bavail, "f_bfree", s.Bfree, "f_blocks", s.Blocks, "f_bsize", s.Bsize, "f_favail", s.Ffree,
		"f_ffree", s.Ffree, "f_files", s.Files, "f_flag", s.Flags&^flagsAreValid, "f_frsize", s.Frsize, "f_namemax", s.Namelen), err
}

type accessArgs struct {
	fileArg
	Mode string `arg:"mode,required" doc:"f for existence, or r, w or x."`
}

func access(h host.Reader, a accessArgs) (bool, error) {
	bits, ok := map[string]uint32{"f": 0, "x": 1, "w": 2, "r": 4}[a.Mode]
	if !ok {
		return false, fmt.Errorf("the mode is '%s', but must be f, r, w or x", a.Mode)
	}
	return h.Access(a.expanded(h), bits), nil
}

func diskUsage(h host.Reader, a fileArg) (total int64, _ error) {
	top, err := lookThrough(h, a.expanded(h))
	if !top.IsDir() {
		return top.Size, err
	}
	counted := map[[2]uint64]bool{}
	err = walk(h, top.path, func(e entry, _ int) (bool, error) {
		if id := [2]uint64{e.Device, e.Inode}; e.IsRegular() && !counted[id] {
			counted[id], total = true, total+e.Size
		}
		return true, nil
	})
	return total, err
}

func lsattr(h host.Reader, a fileArg) (*value.Map, error) {
	flags, err := readFlags(h, a.Path)
	return value.MapOf(a.Path, strings.Split(flags.String(), "")), err
}
