package apt

import (
	"cmp"
	"strings"

	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
)

const digits = "0123456789"

// CompareVersions orders two versions as deb-version(7) says, and returns -1, 0 or 1.
func (*Manager) CompareVersions(a, b string) int {
	epochA, upstreamA, revisionA := splitVersion(a)
	epochB, upstreamB, revisionB := splitVersion(b)
	return cmp.Or(compareParts(epochA, epochB), compareParts(upstreamA, upstreamB), compareParts(revisionA, revisionB))
}

func splitVersion(version string) (epoch, upstream, revision string) {
	upstream = pkgdb.WithoutEpoch(version)
	epoch = strings.TrimSuffix(version[:len(version)-len(upstream)], ":")
	if i := strings.LastIndexByte(upstream, '-'); i >= 0 {
		upstream, revision = upstream[:i], upstream[i+1:]
	}
	return epoch, upstream, revision
}

// compareParts compares runs of text and of digits in turn.
func compareParts(a, b string) int {
	for a != "" || b != "" {
		for weight(a) != 0 || weight(b) != 0 {
			if order := cmp.Compare(weight(a), weight(b)); order != 0 {
				return order
			}
			a, b = a[1:], b[1:]
		}
		var numberA, numberB string
		numberA, a = cutNumber(a)
		numberB, b = cutNumber(b)
		if order := cmp.Or(cmp.Compare(len(numberA), len(numberB)), cmp.Compare(numberA, numberB)); order != 0 {
			return order
		}
	}
	return 0
}

// weight ranks the first character: a tilde, then a digit or the end, then letters, then the rest.
func weight(text string) int {
	switch {
	case text == "" || '0' <= text[0] && text[0] <= '9':
		return 0
	case text[0] == '~':
		return -1
	case 'a' <= text[0]|0x20 && text[0]|0x20 <= 'z':
		return int(text[0])
	}
	return int(text[0]) + 256
}

func cutNumber(text string) (number, rest string) {
	rest = strings.TrimLeft(text, digits)
	return strings.TrimLeft(text[:len(text)-len(rest)], "0"), rest
}
