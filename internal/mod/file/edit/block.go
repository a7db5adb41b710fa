package edit

import (
	"cmp"
	"errors"
	"strings"

	"github.com/brine-cm/brine/internal/pyre"
)

// Block sets the text between two markers.
type Block struct {
	Start, End, Content string
	// The rest say where the block goes if the text lacks it.
	Fallback
	Before, After *pyre.Regexp
}

// Apply is a Change.
func (b Block) Apply(text string) (string, error) {
	if b.Start == "" || b.End == "" {
		return "", errors.New("marker_start and marker_end must not be empty")
	}
	if strings.Contains(b.Content, b.End) {
		return "", errors.New("the content holds marker_end, so the block would grow on every run")
	}
	var out strings.Builder
	found, inside := false, false
	for line := range strings.Lines(text) {
		if !inside {
			out.WriteString(line)
			inside = strings.Contains(line, b.Start)
		} else if end := strings.Index(line, b.End); end >= 0 {
			out.WriteString(b.Content + line[end:])
			found, inside = true, false
		}
	}
	switch {
	case inside:
		return "", errors.New("Unterminated marked block. End of file reached before marker_end.")
	case found:
		return out.String(), nil
	}
	return b.add(text)
}

func (b Block) add(text string) (string, error) {
	at, err := b.place(text)
	if err != nil {
		return "", err
	}
	return Ended(text[:at]) + b.Start + "\n" + b.Content + b.End + "\n" + text[at:], nil
}

func (b Block) place(text string) (offset int, err error) {
	switch {
	case b.Prepend:
		return 0, nil
	case b.Append:
		return len(text), nil
	case b.Before == nil && b.After == nil:
		return 0, errors.New("Cannot edit marked block. Markers were not found in file.")
	}
	for line := range strings.Lines(text) {
		match, err := cmp.Or(b.Before, b.After).Search(line)
		if err != nil || match != nil && b.Before != nil {
			return offset, err
		}
		if offset += len(line); match != nil {
			return offset, nil
		}
	}
	return 0, errors.New("Cannot edit marked block. Neither the markers nor the place to insert them were found in file.")
}
