package pip

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var (
	requirementPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*\(?([<>=!~][^;)]*)?\)?\s*(?:[;@].*)?$`)
	})
	versionPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(a|b|c|rc|alpha|beta|pre|preview)[-_.]?(\d*))?` +
			`(-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?([-_.]?dev[-_.]?\d*)?(?:\+.*)?$`)
	})
)

func canonical(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return strings.ContainsRune("-_.", c) }), "-")
}

// parseRequirement returns no name for a path or an address that does not tell it.
func parseRequirement(text string) (name, specifiers string) {
	if _, egg, has := strings.Cut(text, "#egg="); has {
		text, _, _ = strings.Cut(egg, "&")
	}
	if m := requirementPattern().FindStringSubmatch(strings.TrimSpace(text)); m != nil {
		return m[1], m[2]
	}
	return "", ""
}

// version is a version as PEP 440 orders it.
type version struct {
	release []int // the epoch comes first
	suffix  []int
}

func parseVersion(text string) (v version, ok bool) {
	m := versionPattern().FindStringSubmatch(strings.ToLower(text))
	if m == nil {
		return v, false
	}
	number := func(text string, absent int) int {
		if text == "" {
			return absent
		}
		n, _ := strconv.Atoi(strings.TrimLeft(text, "-_.postrevd"))
		return n
	}
	for part := range strings.SplitSeq(m[1]+"."+m[2], ".") {
		v.release = append(v.release, number(part, 0))
	}
	phase := map[string]int{"": 3, "a": -1, "alpha": -1, "c": 1, "rc": 1, "pre": 1, "preview": 1}[m[3]]
	if m[3]+m[5] == "" && m[6] != "" {
		phase = -2
	}
	v.suffix = []int{phase, number(m[4], 0), number(m[5], -1), number(m[6], math.MaxInt)}
	return v, true
}

func (v version) padded(length int) []int {
	return slices.Concat(v.release, make([]int, length))[:length]
}

func satisfies(installed, specifiers string) bool {
	have, valid := parseVersion(installed)
	for specifier := range strings.SplitSeq(strings.ReplaceAll(specifiers, " ", ""), ",") {
		text := strings.TrimLeft(specifier, "<>=!~")
		operator := strings.TrimSuffix(specifier, text)
		bare, wildcard := strings.CutSuffix(text, ".*")
		want, ok := parseVersion(bare)
		length := max(len(have.release), len(want.release))
		order := cmp.Or(slices.Compare(have.padded(length), want.padded(length)), slices.Compare(have.suffix, want.suffix))
		shares := func(n int) bool { return slices.Equal(have.padded(n), want.padded(n)) }
		equal := order == 0 || wildcard && shares(len(want.release))
		if strings.Contains(text, "+") {
			equal = strings.EqualFold(text, installed)
		}
		holds := ok && valid && map[string]bool{
			"==": equal, "!=": !equal, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0,
			"~=": order >= 0 && shares(max(len(want.release)-1, 0)),
		}[operator]
		if specifier != "" && !holds && (text != installed || !strings.HasPrefix(operator, "==")) {
			return false
		}
	}
	return true
}
