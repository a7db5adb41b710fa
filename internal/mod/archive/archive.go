// Package archive is Salt's archive module and state.
package archive

import (
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// Module returns the module's functions and its state.
func Module() decl.Module {
	return decl.Module{Name: "archive", Defs: append(programFunctions(), &extractedState, &list, &isEncrypted, &zipFunction, &unzipFunction)}
}

type format string

const (
	tarFormat format = "tar"
	zipFormat format = "zip"
	rarFormat format = "rar"
)

func (f *format) Parse(v value.Value) error {
	switch *f = format(strings.ToLower(value.Str(v))); *f {
	case tarFormat, zipFormat, rarFormat:
		return nil
	}
	return fmt.Errorf("must be tar, zip or rar, not '%s'", *f)
}

// orGuess falls back on the extension of a file's name.
func (f format) orGuess(name string) (format, error) {
	if f != "" {
		return f, nil
	}
	endsIn := func(extensions string) bool {
		for extension := range strings.FieldsSeq(extensions) {
			if strings.HasSuffix(strings.ToLower(name), "."+extension) {
				return true
			}
		}
		return false
	}
	switch {
	case endsIn("tar tar.gz tgz tar.bz2 tbz2 tbz tar.xz txz tar.lzma tlz tar.zst tzst"):
		return tarFormat, nil
	case endsIn("zip"):
		return zipFormat, nil
	case endsIn("rar"):
		return rarFormat, nil
	}
	return "", fmt.Errorf("Could not guess archive_format from the name '%s': set it to tar, zip or rar", name)
}

// trim is the trim_output argument: the most names to report, or 0 for all.
type trim int

func (t *trim) Parse(v value.Value) error {
	switch v := v.(type) {
	case value.Bool:
		*t = 100 * trim(v.Int())
	case value.Int:
		*t = trim(max(v, 0))
	default:
		return fmt.Errorf("must be True, False or a number, but it is of type %s", value.TypeOf(v))
	}
	return nil
}

func (t trim) String() string {
	if t == 0 {
		return "False"
	}
	return fmt.Sprint(int(t))
}

func (t trim) apply(names []string) []string {
	if t == 0 || len(names) <= int(t) {
		return names
	}
	return names[:t:t]
}

// announce is apply, with a last line that says so.
func (t trim) announce(names []string) []string {
	kept := t.apply(names)
	if len(kept) < len(names) {
		return append(kept, fmt.Sprintf("List trimmed after %d files.", t))
	}
	return kept
}

// marked ends a folder's name with a slash.
func marked(name string, isDir bool) string {
	if isDir {
		return name + "/"
	}
	return name
}
