package host

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Owner is a user and a group. An id of -1 is left as it is.
type Owner struct{ UID, GID int }

// Attributes are those of a file that is being written. What is nil is kept
// from the file that is replaced, or is the default for a new one.
type Attributes struct {
	Perm  *Perm
	Owner *Owner
}

// WriteFile replaces the file at path atomically: after a crash it holds the old
// content or the new, and the new is never readable more widely than asked for.
// A symbolic link at path is replaced, not followed.
func (w Writer) WriteFile(path string, content io.Reader, attrs Attributes) (err error) {
	old, err := w.Lstat(path)
	if err != nil && !IsAbsent(err) {
		return err
	}
	replacing := err == nil && old.IsRegular()
	initial := fs.FileMode(0o666) // the umask and any default ACL apply
	if replacing || attrs.Perm != nil {
		initial = 0o600
	}
	temp, err := os.OpenFile(TempBeside(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, initial)
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	defer func() {
		if err != nil {
			temp.Close()
			os.Remove(temp.Name())
		}
	}()
	if _, err := io.Copy(temp, content); err != nil {
		return err
	}
	if replacing {
		inherit(temp, path, old)
		if attrs.Perm == nil {
			attrs.Perm = &old.Perm
		}
	}
	if err := setAttributes(temp, attrs); err != nil {
		return err
	}
	if err := errors.Join(temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

// TempBeside names a temporary file beside path. Programs that read a *.d folder skip such names.
func TempBeside(path string) string {
	return filepath.Join(filepath.Dir(path), ".brine-"+rand.Text()[:12]+"~")
}

// inherit keeps the old file's owner, ACL and security label, as far as this user may.
func inherit(file *os.File, oldPath string, old Info) {
	_ = file.Chown(old.UID, old.GID)
	size, err := unix.Llistxattr(oldPath, nil)
	if err != nil || size == 0 {
		return
	}
	names, content := make([]byte, size), make([]byte, 64<<10)
	if size, err = unix.Llistxattr(oldPath, names); err != nil {
		return
	}
	for name := range strings.SplitSeq(string(names[:size]), "\x00") {
		// Capabilities and signatures were granted to the old content.
		if name == "security.capability" || name == "security.ima" || name == "security.evm" {
			continue
		}
		if n, err := unix.Lgetxattr(oldPath, name, content); err == nil {
			_ = unix.Fsetxattr(int(file.Fd()), name, content[:n], 0)
		}
	}
}

func setAttributes(file *os.File, attrs Attributes) error {
	if attrs.Owner != nil { // first, because it clears setuid
		if err := file.Chown(attrs.Owner.UID, attrs.Owner.GID); err != nil {
			return err
		}
	}
	if attrs.Perm != nil {
		return os.NewSyscallError("chmod", unix.Fchmod(int(file.Fd()), uint32(*attrs.Perm)))
	}
	return nil
}

// WriteTemp writes content to a new private file in dir, or in the temporary
// folder if dir is "". The last * in pattern becomes a random text. The caller removes the file.
func (Writer) WriteTemp(dir, pattern string, content io.Reader) (string, error) {
	file, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

// ReplaceSymlink makes path a symbolic link to target, atomically replacing a file or link there.
func (Writer) ReplaceSymlink(target, path string) error {
	temp := TempBeside(path)
	if err := os.Symlink(target, temp); err != nil {
		return &fs.PathError{Op: "symlink", Path: path, Err: errors.Unwrap(err)}
	}
	if err := os.Rename(temp, path); err != nil {
		os.Remove(temp)
		return err
	}
	return nil
}

// ReplaceLink makes path a hard link to target, atomically replacing a file there.
func (Writer) ReplaceLink(target, path string) error {
	temp := TempBeside(path)
	if err := os.Link(target, temp); err != nil {
		return &fs.PathError{Op: "link", Path: path, Err: errors.Unwrap(err)}
	}
	defer os.Remove(temp)
	return os.Rename(temp, path)
}

// SyncDir makes the names in a directory survive a loss of power.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Mkdir creates one directory. The umask applies.
func (Writer) Mkdir(path string, perm Perm) error {
	return pathError("mkdir", path, syscall.Mkdir(path, uint32(perm)))
}

// MkdirAll creates a directory and its parents. The umask applies.
func (Writer) MkdirAll(path string, perm Perm) error { return os.MkdirAll(path, fs.FileMode(perm)) }

// Remove removes a file or an empty directory.
func (Writer) Remove(path string) error { return os.Remove(path) }

// RemoveAll removes a tree, without following symbolic links.
func (Writer) RemoveAll(path string) error { return os.RemoveAll(path) }

// Rename moves a file within its file system.
func (Writer) Rename(from, to string) error { return os.Rename(from, to) }

// Link makes path a hard link to target.
func (Writer) Link(target, path string) error { return os.Link(target, path) }

// Chmod sets a file's permissions.
func (Writer) Chmod(path string, perm Perm) error {
	return pathError("chmod", path, syscall.Chmod(path, uint32(perm)))
}

// Chown sets a file's owner, following symbolic links.
func (Writer) Chown(path string, owner Owner) error { return os.Chown(path, owner.UID, owner.GID) }

// Lchown sets the owner of a file, or of a symbolic link itself.
func (Writer) Lchown(path string, owner Owner) error { return os.Lchown(path, owner.UID, owner.GID) }

// Chtimes sets a file's times. A zero time is left as it is.
func (Writer) Chtimes(path string, accessed, modified time.Time) error {
	return os.Chtimes(path, accessed, modified)
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
