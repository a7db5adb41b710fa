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

func stampOf(info fs.FileInfo) stamp {
	raw := info.Sys().(*syscall.Stat_t)
	return stamp{uint64(raw.Dev), raw.Ino, raw.Size, raw.Mtim, raw.Ctim} //nolint:unconvert // Dev is narrower on some architectures.
}

type content struct {
	hash Hash
	size int64
}

// Scanner makes manifests, and reads only the files that changed since its last one.
// One goroutine uses it at a time.
type Scanner struct {
	// Hashed, if set, is called from another goroutine when a large file's hash is ready.
	Hashed func()

	known map[stamp]content
	large map[stamp]*hashing
	fixed map[string][]*wire.Entry
	slots chan struct{}
}

// Reading says what a scan does with the small files that it has not seen before.
type Reading struct {
	// Keep is handed the content of each.
	Keep func(Hash, []byte) error
	// Skip, if set, picks those that are left unread.
	Skip func(saltenv, name string) bool
}

// Draft is a scan that may lack the content of some files.
type Draft struct {
	envs []*wire.Environment
	// late holds the entries without content. One that was skipped has no hashing.
	late map[*wire.Entry]*hashing
}

// Forget makes the next scan hand over every small file again.
func (s *Scanner) Forget() { s.known, s.fixed = nil, nil }

// Scan lists the given environments. It hashes the files above MaxKept in the background.
func (s *Scanner) Scan(ctx context.Context, roots *Local, envs []string, reading Reading) (*Draft, error) {
	if s.slots == nil {
		s.slots, s.large = make(chan struct{}, maxHashings), map[stamp]*hashing{}
	}
	run := scan{
		Scanner: s, Reading: reading, Draft: &Draft{late: map[*wire.Entry]*hashing{}}, settled: time.Now().Add(-settleTime),
		nextKnown: make(map[stamp]content, len(s.known)), nextLarge: map[stamp]*hashing{}, nextFixed: map[string][]*wire.Entry{},
	}
	for _, saltenv := range envs {
		entries, err := run.entries(roots, saltenv)
		if err != nil {
			return nil, err
		}
		run.envs = append(run.envs, &wire.Environment{Name: saltenv, Entries: entries})
	}
	s.known, s.large, s.fixed = run.nextKnown, run.nextLarge, run.nextFixed
	return run.Draft, ctx.Err()
}

// entries does not look again at an environment that comes from git alone, of which there may be one for each tag.
func (s scan) entries(roots *Local, saltenv string) ([]*wire.Entry, error) {
	key := roots.fixedKey(saltenv)
	if entries, ok := s.fixed[key]; ok {
		s.nextFixed[key] = entries
		return entries, nil
	}
	listed, err := roots.list(saltenv, "")
	if err != nil {
		return nil, err
	}
	entries, late := make([]*wire.Entry, 0, len(listed)), len(s.late)
	for _, file := range listed {
		entry := &wire.Entry{Path: []byte(file.Path), Perm: file.Perm, Link: []byte(file.Link)}
		if err := s.fill(entry, saltenv, *file); err == nil {
			entries = append(entries, entry)
		} else if !isUnservable(err) {
			return nil, err
		}
	}
	if key != "" && len(s.late) == late {
		s.nextFixed[key] = entries
	}
	return entries, nil
}

func isUnservable(err error) bool { return isAbsent(err) || errors.Is(err, fs.ErrPermission) }

// scan is one call of Scan.
type scan struct {
	*Scanner
	*Draft
	Reading
	settled   time.Time
	nextKnown map[stamp]content
	nextLarge map[stamp]*hashing
	nextFixed map[string][]*wire.Entry
}

func (s scan) fill(entry *wire.Entry, saltenv string, file found) (err error) {
	if file.Dir {
		return nil
	}
	at := stampOf(file.info)
	read, ok := s.known[at]
	switch {
	case at.size > MaxKept:
		h := s.hashingOf(file.place, at)
		if s.nextLarge[at] = h; !h.succeeded() {
			s.late[entry] = h
			return nil
		}
		read = h.content
	case !ok && s.Skip != nil && s.Skip(saltenv, file.Path):
		s.late[entry] = nil
		return nil
	case !ok:
		if read, err = readContent(file, s.Keep); err != nil {
			return err
		}
	}
	if at.size <= MaxKept && time.Unix(at.changed.Unix()).Before(s.settled) {
		s.nextKnown[at] = read
	}
	entry.Hash, entry.Size = read.hash[:], read.size
	return nil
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
	if len(head) > MaxKept { // it has grown since it was listed
		return unsteady(stampOf(entry.info)), nil
	}
	hash := Hash(sha256.Sum256(head))
	return content{hash, int64(len(head))}, keep(hash, head)
}

// Complete reports whether the draft has every file's content.
func (d *Draft) Complete() bool { return len(d.late) == 0 }

// Meanwhile returns a manifest at once. A file whose content is lacking
// is as the previous manifest has it, and otherwise left out.
func (d *Draft) Meanwhile(previous *Manifest) (*Manifest, error) {
	return d.manifest(func(saltenv string, entry *wire.Entry) (*wire.Entry, error) {
		if previous == nil {
			return nil, fs.ErrNotExist
		}
		return previous.findFile(saltenv, string(entry.GetPath()))
	})
}

// Wait returns the manifest once the large files have been hashed. Files that were skipped are left out.
func (d *Draft) Wait(ctx context.Context) (*Manifest, error) {
	return d.manifest(func(_ string, entry *wire.Entry) (*wire.Entry, error) {
		h := d.late[entry]
		if h == nil {
			return nil, fs.ErrNotExist
		}
		read, err := h.wait(ctx)
		return &wire.Entry{Path: entry.GetPath(), Perm: entry.GetPerm(), Link: entry.GetLink(), Hash: read.hash[:], Size: read.size}, err
	})
}

func (d *Draft) manifest(replace func(saltenv string, late *wire.Entry) (*wire.Entry, error)) (*Manifest, error) {
	var manifest wire.Manifest
	for _, drafted := range d.envs {
		env := &wire.Environment{Name: drafted.GetName(), Entries: make([]*wire.Entry, 0, len(drafted.GetEntries()))}
		for _, entry := range drafted.GetEntries() {
			var err error
			if _, late := d.late[entry]; late {
				entry, err = replace(env.GetName(), entry)
			}
			if err == nil {
				env.Entries = append(env.Entries, entry)
			} else if !isUnservable(err) {
				return nil, err
			}
		}
		manifest.Environments = append(manifest.Environments, env)
	}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(&manifest)
	if err != nil {
		return nil, err
	}
	return &Manifest{encoded, Hash(sha256.Sum256(encoded)).String(), manifest.GetEnvironments()}, nil
}
