package pkgrepo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// entry is one of apt's sources, as sources.list(5) describes them.
type entry struct {
	kind, uri, dist string
	components      []string
	// options are as in a line's brackets, such as arch=amd64,i386.
	options  []string
	comment  string
	disabled bool
}

// parseLine reads the one-line form. A line that is commented out is a disabled source.
func parseLine(line string) (e entry, ok bool) {
	line = strings.TrimSpace(line)
	e.disabled = strings.HasPrefix(line, "#")
	line, e.comment, _ = strings.Cut(strings.TrimLeft(line, "# \t"), "#")
	if e.kind, line = cutWord(line); e.kind != "deb" && e.kind != "deb-src" {
		return e, false
	}
	if bracketed, found := strings.CutPrefix(line, "["); found {
		bracketed, line, _ = strings.Cut(bracketed, "]")
		e.options = strings.Fields(bracketed)
	}
	e.uri, line = cutWord(line)
	e.dist, line = cutWord(line)
	e.components = strings.Fields(line)
	return e, strings.Contains(e.uri, ":") && e.dist != ""
}

// cutWord keeps brackets together, as in cdrom:[Debian 12]/.
func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	bracketed := false
	for i, c := range text {
		if bracketed = c == '[' || bracketed && c != ']'; !bracketed && (c == ' ' || c == '\t') {
			return text[:i], strings.TrimSpace(text[i:])
		}
	}
	return text, ""
}

func (e entry) String() string {
	words := []string{e.kind}
	if e.disabled {
		words = []string{"#", e.kind}
	}
	if len(e.options) > 0 {
		words = append(words, "["+strings.Join(e.options, " ")+"]")
	}
	words = slices.Concat(words, []string{e.uri, e.dist}, e.components)
	if e.comment != "" {
		words = append(words, "#"+e.comment)
	}
	return strings.Join(words, " ")
}

// check refuses what would leave apt unable to read any of its sources.
func (e entry) check() error {
	again, ok := parseLine(e.String())
	switch {
	case !ok || !again.same(e) || strings.ContainsAny(e.String(), "\r\n\x00") ||
		slices.ContainsFunc(e.options, func(option string) bool { return !strings.Contains(strings.Trim(option, "="), "=") }):
		return fmt.Errorf("%q is not a source for apt", e)
	case strings.HasSuffix(e.dist, "/") != (len(e.components) == 0):
		return fmt.Errorf("in %q, the suite must either end in / or be followed by components", e)
	}
	return nil
}

func (e entry) option(name string) string {
	for _, option := range e.options {
		if text, found := strings.CutPrefix(option, name+"="); found {
			return text
		}
	}
	return ""
}

// setOption does nothing for empty text.
func (e *entry) setOption(name, text string) {
	if text == "" {
		return
	}
	e.options = slices.Clone(e.options)
	if i := slices.IndexFunc(e.options, func(option string) bool { return strings.HasPrefix(option, name+"=") }); i >= 0 {
		e.options[i] = name + "=" + text
	} else {
		e.options = append(e.options, name+"="+text)
	}
}

func (e entry) architectures() []string { return value.CommaList(value.String(e.option("arch"))) }

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// sameSuite ignores a final slash, and which of its names Launchpad goes by.
func (e entry) sameSuite(other entry) bool {
	plain := func(uri string) string {
		return strings.TrimRight(strings.Replace(uri, "http://ppa.launchpad.net/", launchpadArchives, 1), "/")
	}
	return e.kind == other.kind && e.dist == other.dist && plain(e.uri) == plain(other.uri)
}

// overlaps reports whether both name some of the same packages.
func (e entry) overlaps(other entry) bool {
	return e.sameSuite(other) &&
		(len(e.components) == 0 || slices.ContainsFunc(e.components, func(c string) bool { return slices.Contains(other.components, c) }))
}

func (e entry) same(other entry) bool {
	return e.sameSuite(other) && sameSet(e.components, other.components) && sameSet(e.options, other.options) &&
		e.disabled == other.disabled && strings.TrimSpace(e.comment) == strings.TrimSpace(other.comment)
}

func (e entry) describe(file string) *value.Map {
	return value.MapOf("file", file, "comps", e.components, "disabled", e.disabled, "dist", e.dist, "type", e.kind, "uri", e.uri,
		"line", e.String(), "architectures", e.architectures(), "signedby", e.option("signed-by"))
}
