package fileserver

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/gitfs"
)

// Snapshot is the file roots at one moment.
type Snapshot struct {
	*files.Manifest
	// Heads are the commits that it holds. A snapshot that was read back from the ledger has none.
	Heads  []gitfs.Head
	server *Server
	roots  []config.Root
	read   sync.Map // of a hash to its content, for a snapshot that the master itself reads many times
	blobs  func() map[files.Hash]files.Source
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
		if sealer := s.server.sealer; sealer != nil && err == nil {
			content, err = sealer.Open(sealLabel(hash), content)
		}
		return io.NopCloser(bytes.NewReader(content)), err
	}
	roots, err := gitfs.Serve(s.roots, &s.server.config.Minion, s.server.Git.View(ctx))
	if err != nil {
		return nil, err
	}
	defer roots.Close()
	return roots.Open(ctx, source.SaltEnv, source.Path)
}

func sealLabel(hash files.Hash) string { return "blob/" + hash.String() }

// Files lets templates on the master read the snapshot.
func (s *Snapshot) Files() decl.Files {
	return files.NewFrozen(s.Manifest, func(ctx context.Context, hash files.Hash) ([]byte, error) {
		if known, ok := s.read.Load(hash); ok {
			return known.([]byte), nil
		}
		blob, err := s.Open(ctx, hash)
		if err != nil {
			return nil, err
		}
		defer blob.Close()
		content, err := io.ReadAll(blob)
		if err == nil && files.Hash(sha256.Sum256(content)) != hash {
			err = errors.New("a large file has changed since the snapshot was taken")
		}
		if err == nil {
			s.read.Store(hash, content)
		}
		return content, err
	})
}
