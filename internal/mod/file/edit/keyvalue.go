package edit

import (
	"slices"
	"strings"
)

// Setting is a key and the value that it should have.
type Setting struct {
	Key, Value string
	// Note follows a line that was changed to it, in the diff.
	Note string
}

// KeyValues sets the values of keys.
type KeyValues struct {
	Settings  []Setting
	Separator string
	// Count is how many lines each key keeps. With -1 it keeps all that are not comments.
	Count int
	// Uncomment holds the characters that may precede a key, and are then removed.
	Uncomment                      string
	KeyIgnoreCase, ValueIgnoreCase bool
	Fallback
}

// Tally describes what KeyValues changed.
type Tally struct {
	Lines int
	Diff  []string
}

func (t *Tally) record(diff ...string) {
	t.Lines++
	t.Diff = append(t.Diff, diff...)
}

func equal(a, b string, ignoreCase bool) bool { return a == b || ignoreCase && strings.EqualFold(a, b) }

// Apply returns the changed text.
func (k KeyValues) Apply(text string) (string, Tally) {
	var out strings.Builder
	var tally Tally
	seen := make([]int, len(k.Settings))
	for line := range strings.Lines(text) {
		body := strings.TrimLeft(bare(line), k.Uncomment)
		commented := body != bare(line)
		key, held, separated := strings.Cut(body, k.Separator)
		i := slices.IndexFunc(k.Settings, func(s Setting) bool { return equal(s.Key, key, k.KeyIgnoreCase) })
		switch {
		case !separated || i < 0, commented && (k.Count < 0 || seen[i] >= k.Count):
		case k.Count >= 0 && seen[i] >= k.Count:
			tally.record("- " + Ended(line))
			continue
		default:
			seen[i]++
			if s := k.Settings[i]; commented || !equal(strings.TrimSpace(held), strings.TrimSpace(s.Value), k.ValueIgnoreCase) {
				tally.record("- "+Ended(line), "+ "+key+k.Separator+s.Value+s.Note+"\n")
				line = key + k.Separator + s.Value + ending(line)
			}
		}
		out.WriteString(line)
	}
	return k.addMissing(out.String(), seen, tally)
}

func (k KeyValues) addMissing(text string, seen []int, tally Tally) (string, Tally) {
	var missing, diff []string
	for i, s := range k.Settings {
		if line := s.Key + k.Separator + s.Value; seen[i] == 0 && k.Count != 0 {
			missing, diff = append(missing, line), append(diff, "+ "+line+"\n")
		}
	}
	switch {
	case len(missing) == 0:
	case k.Append:
		return Ended(text) + Join(missing),
			Tally{tally.Lines + len(missing), slices.Concat(tally.Diff, []string{"- <EOF>\n"}, diff, []string{"+ <EOF>\n"})}
	case k.Prepend:
		return Join(missing) + text, Tally{tally.Lines + len(missing), slices.Concat([]string{"  <SOF>\n"}, diff, tally.Diff)}
	}
	return text, tally
}
