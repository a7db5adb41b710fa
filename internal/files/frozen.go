package files

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/wire"
)

// Frozen is a snapshot whose content is at hand.
type Frozen struct {
	listing
	content func(context.Context, Hash) ([]byte, error)
}

// NewFrozen serves a manifest's files.
func NewFrozen(m *Manifest, content func(context.Context, Hash) ([]byte, error)) Frozen {
	return Frozen{func(context.Context) (*Manifest, error) { return m, nil }, content}
}

// Open opens a file.
func (f Frozen) Open(ctx context.Context, saltenv, name string) (io.ReadCloser, error) {
	entry, err := f.findFile(ctx, saltenv, name)
	if err != nil {
		return nil, err
	}
	content, err := f.content(ctx, Hash(entry.GetHash()))
	return io.NopCloser(bytes.NewReader(content)), err
}

// Locate fails, because a snapshot's files are not on disk.
func (Frozen) Locate(_ context.Context, _, name string) (string, error) {
	return "", fmt.Errorf("salt://%s is in a snapshot, and has no path on this machine", name)
}

// listing answers all that a manifest alone can.
type listing func(context.Context) (*Manifest, error)

// Envs lists the environments, base first.
func (l listing) Envs(ctx context.Context) ([]string, error) {
	manifest, err := l(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(manifest.Envs(), IsGitPillarEnv), nil
}

// Stat describes a file or directory.
func (l listing) Stat(ctx context.Context, saltenv, name string) (decl.File, error) {
	manifest, err := l(ctx)
	if err != nil {
		return decl.File{}, err
	}
	entry, err := manifest.find(saltenv, name)
	return describeEntry(entry), err
}

// List returns everything below dir, sorted by path.
func (l listing) List(ctx context.Context, saltenv, dir string) ([]decl.File, error) {
	manifest, err := l(ctx)
	if err != nil {
		return nil, err
	}
	return manifest.list(saltenv, dir), nil
}

func (l listing) findFile(ctx context.Context, saltenv, name string) (*wire.Entry, error) {
	manifest, err := l(ctx)
	if err != nil {
		return nil, err
	}
	return manifest.findFile(saltenv, name)
}

// Hash returns the file's SHA-256.
func (l listing) Hash(ctx context.Context, saltenv, name string) (string, error) {
	entry, err := l.findFile(ctx, saltenv, name)
	if err != nil {
		return "", err
	}
	return Hash(entry.GetHash()).String(), nil
}
