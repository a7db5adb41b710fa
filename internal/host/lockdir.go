package host

import (
	"errors"
	"os"
	"syscall"
)

// LockDir waits until no other process or goroutine holds the lock on a directory,
// so that a file in it can be read and replaced without losing another's change.
func (Writer) LockDir(path string) (unlock func(), err error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		dir.Close()
		return nil, pathError("lock", path, err)
	}
	return func() { dir.Close() }, nil
}
