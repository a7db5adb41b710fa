// Package output prints results as Salt's outputters do.
package output

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// Options say how to print.
type Options struct {
	Color bool
	// Indent is --out-indent. If it is nil, the output_indent setting applies.
	Indent *int
	// Opts holds settings such as state_output. It may be nil.
	Opts *value.Map
	// KeepOrder stops nested and yaml from sorting keys. See KeepsOrder.
	KeepOrder bool
}

// KeepsOrder reports whether salt-call shows a function's maps in the order in
// which their keys were written. Results that came through a master are always sorted.
func KeepsOrder(function string) bool {
	return strings.HasPrefix(function, "pillar.") || strings.HasPrefix(function, "state.show_") || function == "config.get"
}

type outputter func(*printer, value.Value)

func outputters() map[string]outputter {
	return map[string]outputter{
		"highstate":           (*printer).highstate,
		"json":                (*printer).json,
		"key":                 (*printer).keys,
		"nested":              (*printer).nested,
		"newline_values_only": (*printer).valuesOnly,
		"no_return":           (*printer).noReturn,
		"pprint":              (*printer).pprint,
		"quiet":               func(*printer, value.Value) {},
		"raw":                 (*printer).raw,
		"txt":                 (*printer).txt,
		"yaml":                (*printer).yaml,
	}
}

// Known reports whether there is an outputter by this name.
func Known(format string) bool { return outputters()[format] != nil }

// Write prints data, such as {minion: return}, in one write. The empty format is nested.
func Write(w io.Writer, format string, data value.Value, o Options) error {
	format = cmp.Or(format, "nested")
	show := outputters()[format]
	if show == nil {
		return fmt.Errorf("unknown outputter '%s'%s", format, diag.DidYouMean(format, slices.Sorted(maps.Keys(outputters()))))
	}
	if indent, ok := o.Opts.Get("output_indent").(value.Int); ok && o.Indent == nil {
		o.Indent = new(int(indent))
	}
	p := printer{Options: o}
	if show(&p, data); !p.fits(0) {
		return fmt.Errorf("cannot print the result as %s: %w", format, p.err)
	}
	text := strings.TrimRight(p.String(), " \t\n")
	if text == "" {
		return nil
	}
	if p.WriteByte('\n'); p.String()[len(text)] == '\n' { // saves copying what may be megabytes
		text = p.String()[:len(text)+1]
	} else {
		text += "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}
