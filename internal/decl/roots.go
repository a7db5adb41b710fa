package decl

import (
	"cmp"
	"context"
	"fmt"
	"io"
)

// File describes an entry of the file roots. Paths are clean, relative and separated by slashes.
type File struct {
	Path string
	Dir  bool
	Size int64
	Perm uint32
	// Link is the target if the entry is a symbolic link. The other fields then describe what it leads to.
	Link string
}

// Files are the file roots, as one job sees them. A file that is not there gives fs.ErrNotExist.
type Files interface {
	// Envs lists the environments, base first.
	Envs(ctx context.Context) ([]string, error)
	Stat(ctx context.Context, saltenv, path string) (File, error)
	// List returns everything below dir, or the whole environment if dir is "", sorted by path.
	List(ctx context.Context, saltenv, dir string) ([]File, error)
	Open(ctx context.Context, saltenv, path string) (io.ReadCloser, error)
	// Hash returns the file's SHA-256 in hexadecimal, without fetching it.
	Hash(ctx context.Context, saltenv, path string) (string, error)
	// Locate returns the name of a file on this machine that holds the content.
	Locate(ctx context.Context, saltenv, path string) (string, error)
}

// Roots is how a job reads salt:// files. Use it instead of Env.Files: it records what was read.
type Roots struct {
	files   Files
	reads   *ReadSet
	saltenv string
}

// Roots returns the files of an environment, or of the job's default one if saltenv is "".
func (e *Env) Roots(saltenv string) Roots {
	return Roots{e.Files, e.Reads, cmp.Or(saltenv, e.SaltEnv)}
}

// SaltEnvs lists the environments, base first.
func (e *Env) SaltEnvs(ctx context.Context) ([]string, error) {
	e.Reads.Add(ReadEnvs)
	return e.Files.Envs(ctx)
}

// Stat describes a file or directory.
func (r Roots) Stat(ctx context.Context, path string) (File, error) {
	r.reads.Add(ReadFile, r.saltenv, path)
	return r.files.Stat(ctx, r.saltenv, path)
}

// List returns everything below dir, or the whole environment if dir is "", sorted by path.
func (r Roots) List(ctx context.Context, dir string) ([]File, error) {
	r.reads.Add(ReadListing, r.saltenv, dir)
	return r.files.List(ctx, r.saltenv, dir)
}

// Open opens a file, which may be very large.
func (r Roots) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	r.reads.Add(ReadFile, r.saltenv, path)
	return r.files.Open(ctx, r.saltenv, path)
}

// MaxRead is the most bytes of one file that are taken into memory.
const MaxRead = 256 << 20

// ReadWhole reads to the end, and refuses more than MaxRead bytes.
func ReadWhole(file io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(file, MaxRead+1))
	if len(content) > MaxRead {
		return nil, fmt.Errorf("the source is larger than %d MiB, which is the most that is read into memory", MaxRead>>20)
	}
	return content, err
}

// Read returns the content of a file, of at most MaxRead bytes.
func (r Roots) Read(ctx context.Context, path string) ([]byte, error) {
	file, err := r.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadWhole(file)
}

// Hash returns the file's SHA-256 in hexadecimal, without fetching it.
func (r Roots) Hash(ctx context.Context, path string) (string, error) {
	r.reads.Add(ReadFile, r.saltenv, path)
	return r.files.Hash(ctx, r.saltenv, path)
}

// Locate returns the name of a file on this machine that holds the content. It must not be changed.
func (r Roots) Locate(ctx context.Context, path string) (string, error) {
	r.reads.Add(ReadFile, r.saltenv, path)
	return r.files.Locate(ctx, r.saltenv, path)
}
