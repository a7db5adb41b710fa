package files

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"os"
	"path"
	"slices"
	"sync"

	"github.com/brine-cm/brine/internal/wire"
)

// One missing file brings its small neighbours with it, up to these limits, so that a run needs few round trips.
const (
	batchBytes      = 4 << 20
	batchFiles      = 2000
	prefetchedBytes = 128 << 10
)

// maxHeld bounds the content that one job keeps in memory.
const maxHeld = 8 << 20

// Upstream is the master that a Remote reads from.
type Upstream interface {
	// Manifest returns the current manifest's bytes, or same if its digest is the known one.
	Manifest(ctx context.Context, known string) (encoded []byte, same bool, err error)
	// Blobs hands each blob's content to receive, in order. After a fault it may start again.
	Blobs(ctx context.Context, digest string, hashes []Hash, receive func(Hash, io.Reader) error) error
}

// Remote is a master's file roots as they were when one job first looked at them.
type Remote struct {
	listing
	upstream Upstream
	cache    cache

	mu       sync.Mutex
	snapshot *Manifest
	// held is small content that has been checked, because many states share one template.
	held      map[Hash][]byte
	heldBytes int
}

// NewRemote reads from upstream, and keeps what it fetched in cacheDir.
func NewRemote(upstream Upstream, cacheDir string) *Remote {
	r := &Remote{upstream: upstream, cache: cache{cacheDir}, held: map[Hash][]byte{}}
	r.listing = r.manifest
	return r
}

func (r *Remote) manifest(ctx context.Context) (*Manifest, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.snapshot != nil {
		return r.snapshot, nil
	}
	cached := r.cache.manifest()
	encoded, same, err := r.upstream.Manifest(ctx, Hash(sha256.Sum256(cached)).String())
	if err != nil {
		return nil, err
	}
	if same {
		encoded = cached
	}
	if r.snapshot, err = ParseManifest(encoded); err != nil || same {
		return r.snapshot, err
	}
	return r.snapshot, r.cache.adopt(r.snapshot)
}

// Open opens a file, and fetches it if the cache lacks it.
func (r *Remote) Open(ctx context.Context, saltenv, name string) (io.ReadCloser, error) {
	entry, err := r.findFile(ctx, saltenv, name)
	if err != nil {
		return nil, err
	}
	if entry.GetSize() > prefetchedBytes {
		return fetched(ctx, r, saltenv, entry, r.cache.open)
	}
	content, err := r.read(ctx, saltenv, entry)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(content)), nil
}

func (r *Remote) read(ctx context.Context, saltenv string, entry *wire.Entry) ([]byte, error) {
	r.mu.Lock()
	content, ok := r.held[Hash(entry.GetHash())]
	r.mu.Unlock()
	if ok {
		return content, nil
	}
	content, err := fetched(ctx, r, saltenv, entry, r.cache.read)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil && r.heldBytes < maxHeld {
		r.held[Hash(entry.GetHash())], r.heldBytes = content, r.heldBytes+len(content)
	}
	return content, err
}

// fetched takes an entry from the cache, after asking the master for it if it is missing or damaged.
func fetched[T any](ctx context.Context, r *Remote, saltenv string, entry *wire.Entry, take func(*wire.Entry) (T, error)) (none T, _ error) {
	if content, err := take(entry); err == nil {
		return content, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.upstream.Blobs(ctx, r.snapshot.Digest, r.batch(saltenv, entry), r.cache.store); err != nil {
		return none, err
	}
	return take(entry)
}

// batch starts with the wanted file, and goes on from the start of its top folder.
func (r *Remote) batch(saltenv string, wanted *wire.Entry) []Hash {
	hashes, size := []Hash{Hash(wanted.GetHash())}, int64(0)
	have := r.cache.names()
	have[hashes[0].String()] = true
	entries := r.snapshot.entries(saltenv)
	top, _, _ := bytes.Cut(wanted.GetPath(), []byte("/"))
	start := from(entries, string(top))
	for _, entry := range slices.Concat(entries[start:], entries[:start]) {
		if isDir(entry) || entry.GetSize() > prefetchedBytes || have[Hash(entry.GetHash()).String()] {
			continue
		}
		if size += entry.GetSize(); size > batchBytes || len(hashes) == batchFiles {
			break
		}
		hashes = append(hashes, Hash(entry.GetHash()))
		have[Hash(entry.GetHash()).String()] = true
	}
	return hashes
}

// Locate copies the file to files/ENV/PATH in the cache, where Salt keeps it, unless it is there already.
func (r *Remote) Locate(ctx context.Context, saltenv, name string) (string, error) {
	entry, err := r.findFile(ctx, saltenv, name)
	if err != nil {
		return "", err
	}
	name, _ = cleanPath(name)
	place := path.Join("files", path.Clean("/"+saltenv), name)
	if copied, err := openChecked(path.Join(r.cache.dir, place), entry); err == nil {
		return path.Join(r.cache.dir, place), copied.Close()
	}
	content, err := r.Open(ctx, saltenv, name)
	if err != nil {
		return "", err
	}
	defer content.Close()
	root, err := os.OpenRoot(r.cache.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	makeWay(root, place)
	return path.Join(r.cache.dir, place), replace(root, place, content, func() error { return nil })
}
