package files

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"sort"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/wire"
)

// MaxKept is the size up to which a snapshot holds a file's content. A larger file is served from where it lies.
const MaxKept = 4 << 20

// Hash is a SHA-256.
type Hash [sha256.Size]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Manifest lists the roots at one moment. It never changes.
type Manifest struct {
	// Encoded is the form that is sent and stored, and Digest its hash.
	Encoded []byte
	Digest  string
	envs    []*wire.Environment
}

// ParseManifest decodes a manifest.
func ParseManifest(encoded []byte) (*Manifest, error) {
	var decoded wire.Manifest
	if err := proto.Unmarshal(encoded, &decoded); err != nil {
		return nil, fmt.Errorf("reading a manifest: %w", err)
	}
	for _, env := range decoded.GetEnvironments() {
		for _, entry := range env.GetEntries() {
			if size := len(entry.GetHash()); size != 0 && size != sha256.Size {
				return nil, fmt.Errorf("reading a manifest: the hash of %q is malformed", entry.GetPath())
			}
		}
	}
	return &Manifest{encoded, Hash(sha256.Sum256(encoded)).String(), decoded.GetEnvironments()}, nil
}

// Envs lists the environments.
func (m *Manifest) Envs() []string {
	names := make([]string, len(m.envs))
	for i, env := range m.envs {
		names[i] = env.GetName()
	}
	return names
}

// Source says where a blob was found.
type Source struct {
	SaltEnv, Path string
	Size          int64
}

// Blobs returns the manifest's contents, by hash.
func (m *Manifest) Blobs() map[Hash]Source {
	blobs := map[Hash]Source{}
	for _, env := range m.envs {
		for _, entry := range env.GetEntries() {
			if !isDir(entry) {
				blobs[Hash(entry.GetHash())] = Source{env.GetName(), string(entry.GetPath()), entry.GetSize()}
			}
		}
	}
	return blobs
}

func (m *Manifest) entries(saltenv string) []*wire.Entry {
	if i := slices.IndexFunc(m.envs, func(env *wire.Environment) bool { return env.GetName() == saltenv }); i >= 0 {
		return m.envs[i].GetEntries()
	}
	return nil
}

// from returns the index of the first entry that does not sort before name.
func from(entries []*wire.Entry, name string) int {
	return sort.Search(len(entries), func(i int) bool { return string(entries[i].GetPath()) >= name })
}

func (m *Manifest) find(saltenv, name string) (*wire.Entry, error) {
	name, _ = cleanPath(name)
	entries := m.entries(saltenv)
	if i := from(entries, name); i < len(entries) && string(entries[i].GetPath()) == name {
		return entries[i], nil
	}
	if name == "." && len(entries) > 0 {
		return &wire.Entry{Path: []byte(name)}, nil
	}
	return nil, notFound(saltenv, name)
}

func (m *Manifest) findFile(saltenv, name string) (*wire.Entry, error) {
	entry, err := m.find(saltenv, name)
	if err == nil && isDir(entry) {
		return nil, notFound(saltenv, name)
	}
	return entry, err
}

func (m *Manifest) list(saltenv, dir string) []decl.File {
	dir, _ = cleanPath(dir)
	prefix := strings.TrimPrefix(dir+"/", "./")
	entries := m.entries(saltenv)
	var listed []decl.File
	for _, entry := range entries[from(entries, prefix):] {
		if !bytes.HasPrefix(entry.GetPath(), []byte(prefix)) {
			break
		}
		listed = append(listed, describeEntry(entry))
	}
	return listed
}

func isDir(entry *wire.Entry) bool { return len(entry.GetHash()) == 0 }

func describeEntry(e *wire.Entry) decl.File {
	return decl.File{Path: string(e.GetPath()), Dir: isDir(e), Size: e.GetSize(), Perm: e.GetPerm(), Link: string(e.GetLink())}
}
