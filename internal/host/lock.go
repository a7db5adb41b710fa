package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// ErrLocked says that another process holds a lock.
var ErrLocked = errors.New("is locked by another process")

// Flock is flock(2). The lock lasts until every copy of the descriptor is closed, so a dead process holds none.
func Flock(file *os.File, how int) error {
	for {
		switch err := syscall.Flock(int(file.Fd()), how); {
		case errors.Is(err, syscall.EINTR):
		case errors.Is(err, syscall.EWOULDBLOCK):
			return fmt.Errorf("%s %w", file.Name(), ErrLocked)
		default:
			return pathError("lock", file.Name(), err)
		}
	}
}

// LockFile creates and locks the file at path. Closing the file releases the lock.
func LockFile(path string, how int) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := Flock(file, how); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// LockDir waits until no other process or goroutine holds the lock on a directory,
// so that a file in it can be read and replaced without losing another's change.
func (Writer) LockDir(path string) (unlock func(), err error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := Flock(dir, syscall.LOCK_EX); err != nil {
		dir.Close()
		return nil, err
	}
	return func() { dir.Close() }, nil
}
