// Package readset reduces what a run read to what a master needs to tell whether a change concerns it.
package readset

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Summarise sorts reads by kind. The values that were read are digested separately, with Digests.
func Summarise(reads []decl.Read) *wire.Reads {
	summary := &wire.Reads{}
	var keys []uint32
	for _, read := range reads {
		switch read.Kind {
		case decl.ReadFile, decl.ReadListing, decl.ReadEnvs:
			keys = append(keys, fileKey(read))
		case decl.ReadMine:
			summary.Mine = append(summary.Mine, strings.ToValidUTF8(read.Key, "?"))
		case decl.ReadOpaque:
			summary.Opaque = read.Key
		default:
			summary.Values = append(summary.Values, &wire.ValueRead{Kind: string(read.Kind), Key: []byte(read.Key)})
		}
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		summary.Files = binary.BigEndian.AppendUint32(summary.Files, key)
	}
	return summary
}

// fileKey is short so that thousands of minions' reads can be searched quickly.
// Two reads that share a key only cost a minion a compile that finds nothing.
func fileKey(read decl.Read) uint32 {
	saltenv, name := Place(read)
	sum := fnv.New32a()
	fmt.Fprint(sum, read.Kind, "\x00", saltenv, "\x00", name)
	return sum.Sum32()
}

// Place returns the environment and the clean path that a read of the roots is about.
func Place(read decl.Read) (saltenv, name string) {
	parts := append(read.Parts(), "", "")
	return parts[0], path.Clean(strings.TrimLeft(parts[1], "/"))
}

// Changes are the reads of the roots that give another answer in one snapshot than in another.
type Changes struct {
	keys  []uint32
	reads []decl.Read
}

// NewChanges takes the differences between two snapshots.
func NewChanges(differences []files.Difference) Changes {
	var c Changes
	seen := map[decl.Read]bool{}
	add := func(read decl.Read) {
		if !seen[read] {
			seen[read] = true
			c.keys, c.reads = append(c.keys, fileKey(read)), append(c.reads, read)
		}
	}
	for _, d := range differences {
		if d.Path == "" {
			add(decl.NewRead(decl.ReadEnvs))
			continue
		}
		add(decl.NewRead(decl.ReadFile, d.SaltEnv, d.Path))
		for dir := d.Path; d.Listed && dir != "."; {
			dir = path.Dir(dir)
			add(decl.NewRead(decl.ReadListing, d.SaltEnv, dir))
		}
	}
	return c
}

// Empty reports whether nothing changed.
func (c Changes) Empty() bool { return len(c.keys) == 0 }

// Among returns a changed read that is among the keys of wire.Reads.Files.
func (c Changes) Among(keys []byte) (decl.Read, bool) {
	at := func(i int) uint32 { return binary.BigEndian.Uint32(keys[4*i:]) }
	for i, key := range c.keys {
		if found := sort.Search(len(keys)/4, func(i int) bool { return at(i) >= key }); found < len(keys)/4 && at(found) == key {
			return c.reads[i], true
		}
	}
	return decl.Read{}, false
}

// DigestSize is the length of a Digest.
const DigestSize = 8

// Digest stands for what a read gave.
type Digest [DigestSize]byte

// DigestOf returns the digest of any value.
func DigestOf(v value.Value) Digest {
	encoded, err := value.Encode(v)
	if err != nil {
		encoded = []byte(err.Error())
	}
	sum := sha256.Sum256(encoded)
	return Digest(sum[:DigestSize])
}

// Data is what the reads of values are answered from. Neither map is watched.
type Data struct{ Grains, Pillar *value.Map }

// IsPillar reports whether a read is of the pillar.
func IsPillar(kind decl.ReadKind) bool {
	return kind == decl.ReadPillar || kind == decl.ReadPillarShape
}

// Digest answers a read of the grains or the pillar.
func (d Data) Digest(read decl.Read) Digest {
	var found value.Value = d.Pillar
	if !IsPillar(read.Kind) {
		found = d.Grains
		if read.Key == "" {
			found = SteadyGrains(d.Grains)
		}
	}
	for _, key := range read.Parts() {
		m, _ := found.(*value.Map)
		var ok bool
		if found, ok = m.Lookup(key); !ok {
			return Digest{}
		}
	}
	if _, isMap := found.(*value.Map); isMap && (read.Kind == decl.ReadPillarShape || read.Kind == decl.ReadGrainShape) {
		return Digest{1}
	}
	return DigestOf(found)
}

// SteadyGrains leaves out the grain that every start of a minion changes.
func SteadyGrains(grains *value.Map) *value.Map {
	steady := grains.Clone()
	steady.Delete("pid")
	return steady
}

func readOf(v *wire.ValueRead) decl.Read {
	return decl.Read{Kind: decl.ReadKind(v.GetKind()), Key: string(v.GetKey())}
}

// Digests answers each of the reads.
func (d Data) Digests(reads []*wire.ValueRead) (digests []byte) {
	for _, read := range reads {
		digest := d.Digest(readOf(read))
		digests = append(digests, digest[:]...)
	}
	return digests
}

// Changed returns a read whose answer is no longer the one in digests. Without a pillar, only grains are compared.
func (d Data) Changed(reads []*wire.ValueRead, digests []byte) (decl.Read, bool) {
	for i, v := range reads {
		read := readOf(v)
		if IsPillar(read.Kind) && d.Pillar == nil {
			continue
		}
		if len(digests) < (i+1)*DigestSize || d.Digest(read) != Digest(digests[i*DigestSize:]) {
			return read, true
		}
	}
	return decl.Read{}, false
}

// Describe names what was read, and never its value.
func Describe(read decl.Read) string {
	saltenv, name := Place(read)
	address, key := "salt://"+strings.TrimPrefix(name+"/", "./"), strings.Join(read.Parts(), ":")
	if read.Kind == decl.ReadFile {
		address = strings.TrimSuffix(address, "/")
	}
	if saltenv != "base" {
		address += "?saltenv=" + saltenv
	}
	switch {
	case read.Kind == decl.ReadFile:
		return address
	case read.Kind == decl.ReadListing:
		return "the listing of " + address
	case read.Kind == decl.ReadEnvs:
		return "the list of environments"
	case read.Kind == decl.ReadMine:
		return "mine data " + key
	case read.Kind == decl.ReadOpaque:
		return "the result of " + key
	case IsPillar(read.Kind) && key == "":
		return "the whole pillar"
	case IsPillar(read.Kind):
		return "pillar " + key
	case key == "":
		return "all the grains"
	}
	return "grain " + key
}
