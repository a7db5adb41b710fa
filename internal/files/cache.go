package files

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"github.com/brine-cm/brine/internal/wire"
)

// A blob that left the manifest stays this long, for the jobs that still use an older one.
const blobGrace = time.Hour

// cache holds content by its hash. It is never synced: whatever is read from it is checked instead.
type cache struct{ dir string }

func (c cache) blobs() string { return filepath.Join(c.dir, "blobs") }

func (c cache) manifest() []byte {
	encoded, _ := os.ReadFile(filepath.Join(c.dir, "manifest"))
	return encoded
}

// adopt remembers a new manifest, and drops the blobs that it no longer needs.
func (c cache) adopt(manifest *Manifest) error {
	if err := c.write("manifest", bytes.NewReader(manifest.Encoded), func() error { return nil }); err != nil {
		return err
	}
	stale := c.names()
	for hash := range manifest.Blobs() {
		delete(stale, hash.String())
	}
	for name := range stale {
		blob := filepath.Join(c.blobs(), name)
		if info, err := os.Stat(blob); err == nil && time.Since(info.ModTime()) > blobGrace {
			os.Remove(blob)
		}
	}
	return nil
}

func (c cache) names() map[string]bool {
	entries, _ := os.ReadDir(c.blobs())
	names := make(map[string]bool, len(entries))
	for _, entry := range entries {
		names[entry.Name()] = true
	}
	return names
}

var errChanged = errors.New("a file changed on the master while it was being fetched; run the job again")

func (c cache) store(hash Hash, content io.Reader) error {
	sum := sha256.New()
	return c.write(path.Join("blobs", hash.String()), io.TeeReader(content, sum), func() error {
		if Hash(sum.Sum(nil)) != hash {
			return errChanged
		}
		return nil
	})
}

func (c cache) blob(entry *wire.Entry) string {
	return filepath.Join(c.blobs(), Hash(entry.GetHash()).String())
}

func (c cache) read(entry *wire.Entry) ([]byte, error) {
	content, err := os.ReadFile(c.blob(entry))
	if err == nil && sha256.Sum256(content) != Hash(entry.GetHash()) {
		return nil, fmt.Errorf("%s is damaged", c.blob(entry))
	}
	return content, err
}

func (c cache) open(entry *wire.Entry) (io.ReadCloser, error) {
	return openChecked(c.blob(entry), entry)
}

// openChecked opens a file only if it holds the entry's content.
func openChecked(name string, entry *wire.Entry) (io.ReadCloser, error) {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	_, err = io.CopyBuffer(sum, struct{ io.Reader }{file}, make([]byte, min(entry.GetSize()+1, 1<<20)))
	if err == nil && Hash(sum.Sum(nil)) != Hash(entry.GetHash()) {
		err = fmt.Errorf("%s is damaged", file.Name())
	}
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (c cache) write(name string, content io.Reader, check func() error) error {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return replace(root, name, content, check)
}

// replace writes a private file atomically, if check passes once all is written.
func replace(root *os.Root, name string, content io.Reader, check func() error) error {
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	temp := path.Join(path.Dir(name), "."+rand.Text())
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err == nil {
		if err = check(); err == nil {
			err = root.Rename(temp, name)
		}
	}
	if err != nil {
		_ = root.Remove(temp)
	}
	return err
}

// makeWay removes what an older tree left where name must go: a folder of that name, or a file in place of a parent.
func makeWay(root *os.Root, name string) {
	for at := name; at != "."; at = path.Dir(at) {
		if info, err := root.Lstat(at); err == nil {
			if info.IsDir() == (at == name) {
				_ = root.RemoveAll(at) // if it stays, the write says why
			}
			return
		}
	}
}
