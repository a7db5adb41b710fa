package source

import (
	"context"
	"errors"

	"github.com/brine-cm/brine/internal/decl"
)

const etagSuffix = ".etag"

// CachePath returns where the minion's cache keeps a copy of the source, whether or not it has one.
func (a Address) CachePath(h decl.Reader) string {
	return h.Cache(h.Config.CacheDir).Path(a.cacheName())
}

// Forget removes the cached copy of the source.
func (a Address) Forget(h decl.Reader) error {
	cache := h.Cache(h.Config.CacheDir)
	return errors.Join(cache.Remove(a.cacheName()+etagSuffix), cache.Remove(a.cacheName()))
}

// Cache is Fetch, but it copies a salt:// file to its CachePath, where scripts expect to find it.
func Cache(ctx context.Context, h decl.Reader, address string, o Options) (string, error) {
	path, err := Fetch(ctx, h, address, o)
	if err != nil {
		return "", err
	}
	a, err := Parse(h, address, o.SaltEnv)
	if err != nil || a.Kind != Salt {
		return path, err
	}
	return a.Keep(h, path)
}

// Keep makes the file at path the cached copy of the source, and returns its CachePath.
func (a Address) Keep(h decl.Reader, path string) (string, error) {
	cached := a.CachePath(h)
	if have, err := HashFile(h.Reader, cached, "sha256"); err == nil && have.Describes(h.Reader, path) {
		return cached, nil
	}
	file, err := h.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return cached, h.Cache(h.Config.CacheDir).Put(a.cacheName(), file)
}
