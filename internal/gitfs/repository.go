package gitfs

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

const (
	objectCache = 16 * cache.MiByte
	// A larger object is streamed.
	largeObject = 4 << 20
	maxTagDepth = 10
	maxHeader   = 1 << 20
)

var errNoCommit = errors.New("it has no such commit")

// repository reads git's objects. It parses commits and trees itself, because go-git's
// package for them brings in OpenPGP and a diff library, which every command would pay to start.
type repository struct{ *filesystem.Storage }

func openRepository(dir string) repository {
	return repository{filesystem.NewStorageWithOptions(osfs.New(dir), cache.NewObjectLRU(objectCache), filesystem.Options{
		LargeObjectThreshold: largeObject, KeepDescriptors: true, AlternatesFS: osfs.New("/"),
	})}
}

func (r repository) close() { _ = r.Close() }

// open returns the objects that are at hand. A repository on this machine is read in place.
func (r *remote) open() (repository, error) {
	if r.origin.Protocol != "file" {
		return openRepository(r.history()), nil
	}
	for _, dir := range []string{filepath.Join(r.origin.Path, ".git"), r.origin.Path, r.origin.Path + ".git"} {
		dir = pointedAt(dir, filepath.Dir(dir), "gitdir: ", dir)       // a submodule or a linked work tree
		dir = pointedAt(filepath.Join(dir, "commondir"), dir, "", dir) // the latter's main repository
		if _, err := os.Stat(filepath.Join(dir, "objects")); err == nil {
			return openRepository(dir), nil
		} else if errors.Is(err, os.ErrPermission) {
			return repository{}, err
		}
	}
	return repository{}, errors.New("there is no git repository at that path")
}

// pointedAt returns the folder that a file names, or otherwise.
func pointedAt(file, base, prefix, otherwise string) string {
	text, err := os.ReadFile(file)
	target, ok := strings.CutPrefix(strings.TrimSpace(string(text)), prefix)
	if err != nil || !ok {
		return otherwise
	}
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(base, target)
}

func (r repository) reader(kind plumbing.ObjectType, id plumbing.Hash) (io.ReadCloser, plumbing.EncodedObject, error) {
	object, err := r.EncodedObject(kind, id)
	if err != nil {
		return nil, nil, fmt.Errorf("reading %s: %w", id, err)
	}
	content, err := object.Reader()
	return content, object, err
}

// header returns the first value of each field of a commit or tag, and the first line of its message.
func (r repository) header(id plumbing.Hash) (kind plumbing.ObjectType, fields map[string]string, subject string, _ error) {
	content, object, err := r.reader(plumbing.AnyObject, id)
	if err != nil {
		return 0, nil, "", err
	}
	defer content.Close()
	text, err := io.ReadAll(io.LimitReader(content, maxHeader))
	head, message, _ := strings.Cut(string(text), "\n\n")
	fields = map[string]string{}
	for line := range strings.SplitSeq(head, "\n") {
		if key, rest, _ := strings.Cut(line, " "); fields[key] == "" {
			fields[key] = rest
		}
	}
	return object.Type(), fields, oneLine(message), err
}

// commit follows annotated tags.
func (r repository) commit(id plumbing.Hash) (Commit, error) {
	for range maxTagDepth {
		kind, fields, subject, err := r.header(id)
		if err != nil {
			return Commit{}, err
		}
		if kind == plumbing.CommitObject {
			author, _, _ := strings.Cut(fields["author"], "<")
			return Commit{id.String(), oneLine(author), subject}, nil
		} else if kind != plumbing.TagObject {
			break
		}
		id = plumbing.NewHash(fields["object"])
	}
	return Commit{}, errNoCommit
}

// byID finds the one commit whose id starts with some digits.
func (r repository) byID(digits string) (found Commit, _ error) {
	padded := plumbing.NewHash(digits + strings.Repeat("0", 40-len(digits)))
	ids, err := r.HashesWithPrefix(padded[:len(digits)/2])
	if err != nil {
		return found, err
	}
	for _, id := range ids {
		if commit, err := r.commit(id); err == nil && strings.HasPrefix(commit.ID, digits) {
			if found.ID != "" && found != commit {
				return found, fmt.Errorf("more than one commit starts with %s", digits)
			}
			found = commit
		}
	}
	if found.ID == "" {
		return found, fmt.Errorf("%w: %s", errNoCommit, digits)
	}
	return found, nil
}

// describe finds the commit of each ref. A tag of anything else is left out.
func (r repository) describe(objects map[string]plumbing.Hash, earlier *state) (*state, error) {
	s := &state{Refs: map[string]ref{}, Pinned: map[string]Commit{}}
	for name, id := range objects {
		if earlier != nil && earlier.Refs[name].Object == id.String() {
			s.Refs[name] = earlier.Refs[name]
		} else if commit, err := r.commit(id); err == nil {
			s.Refs[name] = ref{id.String(), commit}
		} else if !errors.Is(err, errNoCommit) {
			return nil, err
		}
	}
	return s, nil
}

type entryKind int

const (
	other entryKind = iota // such as a submodule
	folder
	plainFile
	program
	link
)

type entry struct {
	kind entryKind
	id   plumbing.Hash
}

func kindOf(mode string) entryKind {
	switch mode = strings.TrimLeft(mode, "0"); {
	case mode == "40000":
		return folder
	case mode == "120000":
		return link
	case mode == "100755":
		return program
	case strings.HasPrefix(mode, "100"):
		return plainFile
	}
	return other
}

// parseTree refuses what git itself would not check out: a name that is not one step down, or that is there twice.
func parseTree(content io.Reader) (map[string]entry, error) {
	entries, in := map[string]entry{}, bufio.NewReader(content)
	for {
		head, err := in.ReadString(0)
		if errors.Is(err, io.EOF) && head == "" {
			return entries, nil
		}
		mode, name, _ := strings.Cut(strings.TrimSuffix(head, "\x00"), " ")
		e := entry{kind: kindOf(mode)}
		if err == nil {
			_, err = io.ReadFull(in, e.id[:])
		}
		if err != nil {
			return nil, fmt.Errorf("a tree is damaged: %w", err)
		}
		if _, twice := entries[name]; twice || name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
			return nil, fmt.Errorf("a tree has the invalid or repeated name %q", name)
		}
		entries[name] = e
	}
}
