package edit

import (
	"strings"

	"github.com/brine-cm/brine/internal/pyre"
)

// Fallback says where something goes that a file lacks.
type Fallback struct{ Append, Prepend bool }

// Replace substitutes for the matches of a pattern.
type Replace struct {
	Pattern *pyre.Regexp
	With    string
	Literal bool // With is not a template
	Count   int  // 0 is all
	Fallback
	// NotFound is what the Fallback adds.
	NotFound string
}

// Apply is a Change.
func (r Replace) Apply(text string) (string, error) {
	if r.Literal {
		r.With = strings.ReplaceAll(r.With, `\`, `\\`)
	}
	changed, found, err := r.Pattern.Sub(r.With, text, r.Count)
	switch {
	case err != nil || found > 0 || r.Fallback == Fallback{}:
		return changed, err
	case holdsLines(text, r.NotFound): // an earlier run added it
		return text, nil
	case r.Prepend:
		return r.NotFound + "\n" + text, nil
	}
	return Ended(text) + r.NotFound + "\n", nil
}

func holdsLines(text, lines string) bool {
	return strings.Contains("\n"+strings.ReplaceAll(Ended(text), "\r\n", "\n"), "\n"+lines+"\n")
}
