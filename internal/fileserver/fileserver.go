// Package fileserver takes snapshots of a master's file roots, and serves their content by hash.
package fileserver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/ledger"
)

const (
	// A snapshot outlasts its last use by this long, for the runs that began with it.
	keepSnapshots = 24 * time.Hour
	touchInterval = time.Hour
	flushBytes    = 16 << 20
)

// Server serves one master's file roots.
type Server struct {
	config *config.Master
	ledger *ledger.Ledger

	mu               sync.Mutex // held while scanning or expiring
	scanner          files.Scanner
	scanned, touched time.Time
	current          atomic.Pointer[Snapshot]
}

// Snapshot is the file roots at one moment.
type Snapshot struct {
	*files.Manifest
	server *Server
	blobs  func() map[files.Hash]files.Source
}

// New returns a server that keeps its snapshots in the ledger.
func New(c *config.Master, l *ledger.Ledger) *Server { return &Server{config: c, ledger: l} }

func (s *Server) snapshotOf(manifest *files.Manifest) *Snapshot {
	return &Snapshot{manifest, s, sync.OnceValue(manifest.Blobs)}
}

// Current returns the roots as they are now. Callers that arrive together share one scan.
func (s *Server) Current(ctx context.Context) (*Snapshot, error) {
	asked := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scanned.After(asked) {
		return s.current.Load(), nil
	}
	began := time.Now()
	manifest, err := s.scan(ctx)
	if last := s.current.Load(); err == nil && (last == nil || last.Digest != manifest.Digest || time.Since(s.touched) > touchInterval) {
		if err = s.ledger.PutSnapshot(ctx, manifest); err == nil {
			s.current.Store(s.snapshotOf(manifest))
			s.touched = began
		}
	}
	if err != nil {
		s.scanner = files.Scanner{} // it may know of content that was not stored
		return nil, fmt.Errorf("reading the file roots: %w", err)
	}
	s.scanned = began
	return s.current.Load(), nil
}

func (s *Server) scan(ctx context.Context) (*files.Manifest, error) {
	roots, err := files.NewLocal(s.config.FileRoots, &s.config.Minion)
	if err != nil {
		return nil, err
	}
	defer roots.Close()
	envs, err := roots.Envs(ctx)
	if err != nil {
		return nil, err
	}
	unsaved, size, last := map[files.Hash][]byte{}, 0, s.current.Load()
	manifest, err := s.scanner.Scan(ctx, roots, envs, func(hash files.Hash, content []byte) error {
		if last != nil && last.has(hash) {
			return nil
		}
		if unsaved[hash], size = content, size+len(content); size < flushBytes {
			return nil
		}
		defer clear(unsaved)
		size = 0
		return s.ledger.PutBlobs(ctx, unsaved)
	})
	return manifest, errors.Join(err, s.ledger.PutBlobs(ctx, unsaved))
}

// Snapshot returns an earlier snapshot by its digest.
func (s *Server) Snapshot(digest string) (*Snapshot, error) {
	if current := s.current.Load(); current != nil && current.Digest == digest {
		return current, nil
	}
	manifest, err := s.ledger.Snapshot(digest)
	if err != nil {
		return nil, fmt.Errorf("the snapshot of the file roots that this job began with is gone: %w", err)
	}
	return s.snapshotOf(manifest), nil
}

// Expire deletes the snapshots that no run can still be using.
func (s *Server) Expire(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if current := s.current.Load(); current != nil && time.Since(s.touched) > touchInterval {
		if err := s.ledger.PutSnapshot(ctx, current.Manifest); err != nil {
			return err
		}
		s.touched = time.Now()
	}
	return s.ledger.ExpireSnapshots(ctx, time.Now().Add(-keepSnapshots))
}

func (s *Snapshot) has(hash files.Hash) bool {
	_, ok := s.blobs()[hash]
	return ok
}

// Open returns the content of one of the snapshot's files. A large one is read from the
// roots, where it may have changed since, so the receiver checks its hash.
func (s *Snapshot) Open(ctx context.Context, hash files.Hash) (io.ReadCloser, error) {
	source, ok := s.blobs()[hash]
	if !ok {
		return nil, fmt.Errorf("the snapshot has no file with the hash %s: %w", hash, fs.ErrNotExist)
	}
	if source.Size <= files.MaxKept {
		content, err := s.server.ledger.Blob(hash)
		return io.NopCloser(bytes.NewReader(content)), err
	}
	c := s.server.config
	roots, err := files.NewLocal(c.FileRoots, &c.Minion)
	if err != nil {
		return nil, err
	}
	defer roots.Close()
	return roots.Open(ctx, source.SaltEnv, source.Path)
}
