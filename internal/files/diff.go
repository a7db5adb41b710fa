package files

import (
	"bytes"
	"slices"

	"github.com/brine-cm/brine/internal/wire"
)

// Difference is an entry that is not the same in two manifests. With an empty Path, it is a whole environment.
type Difference struct {
	SaltEnv, Path string
	// Listed says that more than the content differs: the entry came or went, or has another kind, mode or link.
	Listed bool
}

// Diff compares two manifests.
func Diff(old, current *Manifest) (differences []Difference) {
	if old.Digest == current.Digest {
		return nil
	}
	envs := current.Envs()
	for _, saltenv := range old.Envs() {
		if !slices.Contains(envs, saltenv) {
			envs = append(envs, saltenv)
		}
	}
	if !slices.Equal(old.Envs(), current.Envs()) {
		differences = append(differences, Difference{Listed: true})
	}
	for _, saltenv := range envs {
		differences = diffEntries(differences, saltenv, old.entries(saltenv), current.entries(saltenv))
	}
	return differences
}

func diffEntries(differences []Difference, saltenv string, a, b []*wire.Entry) []Difference {
	add := func(entry *wire.Entry, listed bool) {
		differences = append(differences, Difference{saltenv, string(entry.GetPath()), listed})
	}
	for len(a) > 0 && len(b) > 0 {
		switch order := bytes.Compare(a[0].GetPath(), b[0].GetPath()); {
		case order < 0:
			add(a[0], true)
			a = a[1:]
		case order > 0:
			add(b[0], true)
			b = b[1:]
		default:
			listed := isDir(a[0]) != isDir(b[0]) || a[0].GetPerm() != b[0].GetPerm() || !bytes.Equal(a[0].GetLink(), b[0].GetLink())
			if listed || !bytes.Equal(a[0].GetHash(), b[0].GetHash()) {
				add(b[0], listed)
			}
			a, b = a[1:], b[1:]
		}
	}
	for _, entry := range slices.Concat(a, b) {
		add(entry, true)
	}
	return differences
}
