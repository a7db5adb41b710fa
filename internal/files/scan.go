package files

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"syscall"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/wire"
)

// A file system's clock is coarse: a file written this recently may change again without its times showing it.
const settleTime = 2 * time.Second

// stamp changes whenever a file's content does. Unlike mtime, ctime cannot be set back.
type stamp struct {
	device, inode     uint64
	size              int64
	modified, changed syscall.Timespec
}

type content struct {
	hash Hash
	size int64
}

// Scanner makes manifests, and reads only the files that changed since its last one.
// One goroutine uses it at a time.
type Scanner struct{ known map[stamp]content }

// Scan lists the given environments. It hands the content of each file that it
// reads, up to MaxKept, to keep.
func (s *Scanner) Scan(ctx context.Context, roots *Local, envs []string, keep func(Hash, []byte) error) (*Manifest, error) {
	known, settled := make(map[stamp]content, len(s.known)), time.Now().Add(-settleTime)
	var manifest wire.Manifest
	for _, saltenv := range envs {
		listed, err := roots.list(saltenv, "")
		if err != nil {
			return nil, err
		}
		env := &wire.Environment{Name: saltenv, Entries: make([]*wire.Entry, 0, len(listed))}
		for _, file := range listed {
			entry := &wire.Entry{Path: []byte(file.Path), Perm: file.Perm, Link: []byte(file.Link)}
			if !file.Dir {
				at := stampOf(file.info)
				read, ok := s.known[at]
				if !ok {
					read, err = readContent(file, keep)
				}
				if !ok && (isAbsent(err) || errors.Is(err, fs.ErrPermission)) {
					continue
				} else if !ok && err != nil {
					return nil, err
				}
				if time.Unix(at.changed.Unix()).Before(settled) {
					known[at] = read
				}
				entry.Hash, entry.Size = read.hash[:], read.size
			}
			env.Entries = append(env.Entries, entry)
		}
		manifest.Environments = append(manifest.Environments, env)
	}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(&manifest)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	s.known = known
	return &Manifest{encoded, Hash(sha256.Sum256(encoded)).String(), manifest.GetEnvironments()}, nil
}

func stampOf(info fs.FileInfo) stamp {
	raw := info.Sys().(*syscall.Stat_t)
	return stamp{uint64(raw.Dev), raw.Ino, raw.Size, raw.Mtim, raw.Ctim} //nolint:unconvert // Dev is narrower on some architectures.
}

func readContent(entry found, keep func(Hash, []byte) error) (content, error) {
	file, err := entry.open()
	if err != nil {
		return content{}, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, MaxKept+1))
	if err != nil {
		return content{}, err
	}
	if len(head) <= MaxKept {
		hash := Hash(sha256.Sum256(head))
		return content{hash, int64(len(head))}, keep(hash, head)
	}
	sum := sha256.New()
	sum.Write(head)
	rest, err := io.Copy(sum, file)
	return content{Hash(sum.Sum(nil)), int64(len(head)) + rest}, err
}
