// Package fileserver takes snapshots of a master's file roots or pillar roots, and serves their content by hash.
package fileserver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/gitfs"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/ledger"
)

const (
	// A snapshot outlasts its last use by this long, for the runs that began with it.
	keepSnapshots = 24 * time.Hour
	touchInterval = time.Hour
	flushBytes    = 16 << 20
)

// Server serves one set of roots.
type Server struct {
	// Escapes, if set before the first scan, is told of the links that are left out.
	Escapes *files.Escapes
	// Git, if set before the first scan, is served beside the roots.
	Git *gitfs.Set

	config *config.Master
	roots  []config.Root
	ledger ledger.Tree
	sealer *identity.Sealer // if set, the content is stored sealed

	mu               sync.Mutex // held while scanning or expiring
	scanner          files.Scanner
	scanned, touched time.Time
	current          atomic.Pointer[Snapshot]
}

// New returns the server of the file roots.
func New(c *config.Master, l *ledger.Ledger) *Server {
	return &Server{config: c, roots: c.ServedRoots(), ledger: l.FileTree()}
}

// NewPillar returns the server of the pillar roots, which only the master reads.
func NewPillar(c *config.Master, l *ledger.Ledger, sealer identity.Sealer) *Server {
	return &Server{config: c, roots: c.PillarRoots, ledger: l.PillarTree(), sealer: &sealer}
}

// Roots returns the folders that are served.
func (s *Server) Roots() []config.Root { return s.roots }

// Local returns the roots and the git remotes as they are, without a snapshot.
func (s *Server) Local(ctx context.Context) (*files.Local, error) {
	return gitfs.Serve(s.roots, &s.config.Minion, s.Git.View(ctx))
}

// draft is a scan, with the commits that it read.
type draft struct {
	*files.Draft
	heads []gitfs.Head
}

func (s *Server) snapshotOf(manifest *files.Manifest, heads []gitfs.Head) *Snapshot {
	return &Snapshot{Manifest: manifest, Heads: heads, server: s, roots: s.roots, blobs: sync.OnceValue(manifest.Blobs)}
}

// OnHashed sets what is called when a large file's hash is ready, which Glance may have gone without.
func (s *Server) OnHashed(call func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scanner.Hashed = call
}

// Current returns the roots as they are now. It waits for large files, but holds up nobody else meanwhile.
func (s *Server) Current(ctx context.Context) (*Snapshot, error) {
	meanwhile, draft, err := s.refresh(ctx, "", nil)
	if err != nil || draft.Complete() {
		return meanwhile, err
	}
	snapshot, err := s.complete(ctx, draft)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scanned.IsZero() { // no complete scan has overtaken this one
		s.current.CompareAndSwap(meanwhile, snapshot)
	}
	return snapshot, nil
}

// Glance is Current without the wait. A large file that is still being hashed, or a changed small one
// that skip picks, is as it was in the previous snapshot, or else left out. skip may be nil.
func (s *Server) Glance(ctx context.Context, previous string, skip func(saltenv, name string) bool) (*Snapshot, error) {
	snapshot, _, err := s.refresh(ctx, previous, skip)
	return snapshot, err
}

// refresh stores all that can be had at once. Callers that arrive together share one scan, if it was complete.
func (s *Server) refresh(ctx context.Context, previous string, skip func(saltenv, name string) bool) (*Snapshot, *draft, error) {
	asked := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scanned.After(asked) {
		return s.current.Load(), &draft{Draft: &files.Draft{}}, nil
	}
	began := time.Now()
	draft, err := s.scan(ctx, &s.scanner, s.roots, skip)
	if err == nil {
		err = s.publish(ctx, draft, previous)
	}
	if err != nil {
		s.scanner.Forget() // it may know of content that was not stored
		return nil, nil, fmt.Errorf("reading the roots: %w", err)
	}
	if s.scanned = began; !draft.Complete() {
		s.scanned = time.Time{}
	}
	return s.current.Load(), draft, nil
}

func (s *Server) publish(ctx context.Context, draft *draft, previous string) error {
	var fallback *files.Manifest
	if previous != "" && !draft.Complete() {
		if earlier, err := s.Snapshot(previous); err == nil {
			fallback = earlier.Manifest
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	manifest, err := draft.Meanwhile(fallback)
	if last := s.current.Load(); err != nil || last != nil && last.Digest == manifest.Digest && time.Since(s.touched) <= touchInterval {
		return err
	}
	if err := s.ledger.PutSnapshot(ctx, manifest); err != nil {
		return err
	}
	s.current.Store(s.snapshotOf(manifest, draft.heads))
	s.touched = time.Now()
	return nil
}

// complete runs without the lock. A snapshot must already keep the draft's blobs from expiring.
func (s *Server) complete(ctx context.Context, draft *draft) (*Snapshot, error) {
	manifest, err := draft.Wait(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the roots: %w", err)
	}
	return s.snapshotOf(manifest, draft.heads), s.ledger.PutSnapshot(ctx, manifest)
}

// Other returns a snapshot of other folders than the server's own, such as a checkout that is yet to be merged.
func (s *Server) Other(ctx context.Context, roots []config.Root) (*Snapshot, error) {
	draft, err := s.draftOther(ctx, roots)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.complete(ctx, draft)
	if err == nil {
		snapshot.roots = roots
	}
	return snapshot, err
}

func (s *Server) draftOther(ctx context.Context, roots []config.Root) (*draft, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	draft, err := s.scan(ctx, &files.Scanner{}, roots, nil)
	if err != nil {
		return nil, err
	}
	manifest, err := draft.Meanwhile(nil)
	if err != nil {
		return nil, err
	}
	return draft, s.ledger.PutSnapshot(ctx, manifest)
}

func (s *Server) scan(ctx context.Context, scanner *files.Scanner, folders []config.Root, skip func(saltenv, name string) bool) (*draft, error) {
	commits := s.Git.View(ctx)
	roots, err := gitfs.Serve(folders, &s.config.Minion, commits)
	if err != nil {
		return nil, err
	}
	defer roots.Close()
	roots.Escapes = s.Escapes
	envs, err := roots.AllEnvs()
	if err != nil {
		return nil, err
	}
	heads, err := commits.Heads(envs)
	if err != nil {
		return nil, err
	}
	unsaved, size, last := map[files.Hash][]byte{}, 0, s.current.Load()
	scanned, err := scanner.Scan(ctx, roots, envs, files.Reading{Skip: skip, Keep: func(hash files.Hash, content []byte) error {
		if last != nil && last.has(hash) {
			return nil
		}
		if s.sealer != nil {
			content = s.sealer.Seal(sealLabel(hash), content)
		}
		if unsaved[hash], size = content, size+len(content); size < flushBytes {
			return nil
		}
		defer clear(unsaved)
		size = 0
		return s.ledger.PutBlobs(ctx, unsaved)
	}})
	return &draft{scanned, heads}, errors.Join(err, s.ledger.PutBlobs(ctx, unsaved))
}

// Snapshot returns an earlier snapshot by its digest. The error is fs.ErrNotExist if it has expired.
func (s *Server) Snapshot(digest string) (*Snapshot, error) {
	if current := s.current.Load(); current != nil && current.Digest == digest {
		return current, nil
	}
	manifest, err := s.ledger.Snapshot(digest)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the snapshot of the roots that this job began with is gone: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("a snapshot of the roots cannot be read: %w", err)
	}
	return s.snapshotOf(manifest, nil), nil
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
