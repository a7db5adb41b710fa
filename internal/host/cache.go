package host

import (
	"io"
	"path/filepath"
)

// Cache is a private folder of Brine's own: the only place that a Reader writes to.
type Cache struct {
	writer Writer
	dir    string
}

// Cache returns the cache in dir.
func (r Reader) Cache(dir string) Cache { return Cache{Writer{r}, dir} }

// Path returns where an entry is kept. No name leads out of the cache.
func (c Cache) Path(name string) string { return filepath.Join(c.dir, filepath.Clean("/"+name)) }

// Put stores an entry atomically. If reading the content fails, the old entry stays.
func (c Cache) Put(name string, content io.Reader) error {
	path := c.Path(name)
	if err := c.writer.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return c.writer.WriteFile(path, content, Attributes{Perm: new(Perm(0o600))})
}

// Remove removes an entry, if there is one.
func (c Cache) Remove(name string) error {
	if err := c.writer.Remove(c.Path(name)); !IsAbsent(err) {
		return err
	}
	return nil
}
