package dnf

import (
	"cmp"
	"strings"

	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
)

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// CompareVersions orders two versions as rpm does, and returns -1, 0 or 1. As in a dependency, releases count only if both have one.
func (*Manager) CompareVersions(a, b string) int {
	epochA, versionA, releaseA := splitVersion(a)
	epochB, versionB, releaseB := splitVersion(b)
	if releaseA == "" || releaseB == "" {
		releaseA, releaseB = "", ""
	}
	return cmp.Or(compareParts(epochA, epochB), compareParts(versionA, versionB), compareParts(releaseA, releaseB))
}

func splitVersion(whole string) (epoch, version, release string) {
	rest := pkgdb.WithoutEpoch(whole)
	version, release, _ = strings.Cut(rest, "-")
	return cmp.Or(strings.TrimSuffix(whole[:len(whole)-len(rest)], ":"), "0"), version, release
}

// kind is what a part of a version goes on with, oldest first.
type kind int

const (
	tilde kind = iota
	end
	caret
	word
	number
)

func compareParts(a, b string) int {
	for {
		kindA, textA, restA := cutSegment(a)
		kindB, textB, restB := cutSegment(b)
		order := cmp.Compare(kindA, kindB)
		if kindA == number {
			order = cmp.Or(order, cmp.Compare(len(textA), len(textB)))
		}
		if order = cmp.Or(order, cmp.Compare(textA, textB)); order != 0 || kindA == end {
			return order
		}
		a, b = restA, restB
	}
}

// cutSegment skips separators, and returns the next segment. A number loses its leading zeros.
func cutSegment(text string) (k kind, segment, rest string) {
	start := strings.IndexAny(text, "~^"+digits+letters)
	if start < 0 {
		return end, "", ""
	}
	switch text = text[start:]; {
	case text[0] == '~':
		return tilde, "", text[1:]
	case text[0] == '^':
		return caret, "", text[1:]
	case text[0] <= '9':
		rest = strings.TrimLeft(text, digits)
		return number, strings.TrimLeft(text[:len(text)-len(rest)], "0"), rest
	}
	rest = strings.TrimLeft(text, letters)
	return word, text[:len(text)-len(rest)], rest
}
