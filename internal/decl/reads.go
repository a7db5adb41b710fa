package decl

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/value"
)

// ReadKind says what a Read is of, and so what the parts of its key are.
type ReadKind string

const (
	// ReadFile is an environment and a path, whether or not the file was there.
	ReadFile ReadKind = "file"
	// ReadListing is an environment and a directory.
	ReadListing ReadKind = "listing"
	// ReadEnvs is the list of environments.
	ReadEnvs ReadKind = "envs"
	// ReadPillar is the path to a value, or to where one was missed.
	ReadPillar ReadKind = "pillar"
	// ReadPillarShape is a path of which only "it holds a map" was seen.
	ReadPillarShape ReadKind = "pillar-shape"
	// ReadGrain is like ReadPillar.
	ReadGrain ReadKind = "grain"
	// ReadGrainShape is like ReadPillarShape.
	ReadGrainShape ReadKind = "grain-shape"
	// ReadMine is the name of a mine function.
	ReadMine ReadKind = "mine"
	// ReadOpaque is the name of a function or filter whose inputs cannot be seen.
	ReadOpaque ReadKind = "opaque"
)

const keySeparator = "\x1f"

// Read is one thing that a job depended on.
type Read struct {
	Kind ReadKind
	Key  string
}

// NewRead returns the Read whose key has the given parts.
func NewRead(kind ReadKind, parts ...string) Read {
	return Read{kind, strings.Join(parts, keySeparator)}
}

// Parts splits the key.
func (r Read) Parts() []string {
	if r.Key == "" {
		return nil
	}
	return strings.Split(r.Key, keySeparator)
}

// ReadSet collects what a job read. A nil *ReadSet records nothing.
type ReadSet struct {
	mu    sync.Mutex
	reads map[Read]struct{}
}

// Add records a read.
func (s *ReadSet) Add(kind ReadKind, parts ...string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reads == nil {
		s.reads = map[Read]struct{}{}
	}
	s.reads[NewRead(kind, parts...)] = struct{}{}
}

// All returns the reads, sorted.
func (s *ReadSet) All() []Read {
	s.mu.Lock()
	defer s.mu.Unlock()
	return SortReads(s.reads)
}

// Take returns the reads since the last Take, in no order, and forgets them.
func (s *ReadSet) Take() []Read {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.reads
	s.reads = nil
	return slices.Collect(maps.Keys(taken))
}

// SortReads lists a set of reads in order.
func SortReads(reads map[Read]struct{}) []Read {
	return slices.SortedFunc(maps.Keys(reads), func(a, b Read) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Key, b.Key))
	})
}

func (s *ReadSet) watch(m *value.Map, whole, shape ReadKind) {
	if s == nil || m == nil {
		return
	}
	m.Watch(func(path []string, isWhole bool) {
		if isWhole {
			s.Add(whole, path...)
		} else {
			s.Add(shape, path...)
		}
	})
}
