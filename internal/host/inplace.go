package host

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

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

// WriteKernelSetting writes a line to a file in /proc/sys. The kernel takes it in one write, and there is nothing to sync.
func (Writer) WriteKernelSetting(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text + "\n")
	return errors.Join(err, file.Close())
}
