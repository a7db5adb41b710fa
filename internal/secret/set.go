// Package secret remembers which texts are secret, and masks them in what is shown or stored.
// It never changes what it is given, so templates, functions and files keep the real values.
package secret

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/value"
)

const (
	// Mask stands for a secret.
	Mask = "**********"
	// A shorter secret would hide too much else, so it is masked only where it is a whole text.
	minLength = 4
	// A Set keeps at least the latest generationSize bytes of secrets, and at most twice that.
	generationSize = 64 << 20
)

// Set holds secrets, and is safe for concurrent use. The zero Set is empty. A nil *Set keeps and masks nothing.
type Set struct {
	mu            sync.RWMutex
	recent, older generation
	opened        cache
}

type generation struct {
	size int
	// texts are the secrets and each of their lines.
	texts map[string]bool
	// forms are the ways in which the texts may be written, by their first minLength bytes.
	forms map[string][]form
}

type form struct{ written, text string }

// Add marks texts as secret. Each line of one is a secret too, because a diff or a template parts them.
func (s *Set) Add(secrets ...string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); secret == "" || s.recent.texts[secret] {
			continue
		}
		if s.recent.texts == nil || s.recent.size > generationSize {
			s.older, s.recent = s.recent, generation{texts: map[string]bool{}, forms: map[string][]form{}}
		}
		s.recent.add(secret)
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= minLength && !s.recent.texts[line] && !isArmour(line) {
				s.recent.add(line)
			}
		}
	}
}

// isArmour picks the first and last lines of a PEM block, which every other certificate or key has too.
func isArmour(line string) bool {
	return strings.HasSuffix(line, "-----") && (strings.HasPrefix(line, "-----BEGIN ") || strings.HasPrefix(line, "-----END ")) &&
		strings.Count(line, "-----") == 2
}

func (g *generation) add(text string) {
	g.texts[text] = true
	g.size += len(text)
	if len(text) >= minLength {
		for _, written := range spellings(text) {
			g.forms[written[:minLength]] = append(g.forms[written[:minLength]], form{written, text})
		}
	}
}

// spellings lists a text as it is, and as it looks between the quotes of JSON, Python, YAML and a shell.
func spellings(text string) []string {
	all := []string{text}
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"'\`, r) }) {
		inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
		all = append(all, inner(value.Repr(value.String(text))),
			strings.ReplaceAll(text, "'", "''"), strings.ReplaceAll(text, "'", `'"'"'`), strings.ReplaceAll(text, "'", `'\''`))
		for _, ascii := range []bool{false, true} {
			if quoted, err := value.JSON(value.String(text), value.JSONOptions{EnsureASCII: ascii}); err == nil {
				all = append(all, inner(quoted))
			}
		}
		slices.Sort(all)
	}
	return slices.Compact(all)
}

// AddValue marks every text and number in v as secret, but not its keys.
func (s *Set) AddValue(v value.Value) {
	walk(v, false, 0, func(text string) { s.Add(text) })
}

// AddNamed marks the values that lie under a key whose name says that they are secret.
func (s *Set) AddNamed(v value.Value) { s.addNamed(v, 0) }

func (s *Set) addNamed(v value.Value, depth int) {
	if depth > value.MaxDepth {
		return
	}
	items, _ := value.Items(v)
	for _, item := range items {
		s.addNamed(item, depth+1)
	}
	m, _ := v.(*value.Map)
	for key, inner := range m.Fields() {
		if !marksSecret(key) {
			s.addNamed(inner, depth+1)
			continue
		}
		walk(inner, false, depth, func(text string) {
			if len(strings.TrimSpace(text)) >= minLength {
				s.Add(text)
			}
		})
	}
}

func marksSecret(key string) bool {
	key = strings.ToLower(key)
	return strings.HasSuffix(key, "key") || slices.ContainsFunc([]string{"pass", "secret", "token", "private", "credential"},
		func(word string) bool { return strings.Contains(key, word) })
}

// walk visits each text by itself, because the printed form of a map or list escapes quotes and backslashes.
func walk(v value.Value, withKeys bool, depth int, visit func(string)) {
	if depth > value.MaxDepth {
		return
	}
	switch v := value.Plain(v).(type) {
	case nil, value.Bool:
	case value.Bytes:
		visit(string(v))
	case *value.Map:
		for key, inner := range v.All() {
			if withKeys {
				walk(key, withKeys, depth+1, visit)
			}
			walk(inner, withKeys, depth+1, visit)
		}
	default:
		items, isList := value.Items(v)
		if !isList {
			visit(value.Str(v))
		}
		for _, item := range items {
			walk(item, withKeys, depth+1, visit)
		}
	}
}

// All lists the secrets and their lines, in no order.
func (s *Set) All() []string {
	if s == nil {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.AppendSeq(slices.Collect(maps.Keys(s.older.texts)), maps.Keys(s.recent.texts))
}

// IsEmpty reports whether there is nothing to mask.
func (s *Set) IsEmpty() bool {
	if s == nil {
		return true
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.recent.texts == nil
}

// In lists the secrets, or the lines of them, that v shows. They tell whoever has v nothing more.
func (s *Set) In(v value.Value) []string {
	if s.IsEmpty() {
		return nil
	}
	found := map[string]bool{}
	walk(v, true, 0, func(text string) {
		for _, f := range s.matches(text) {
			found[f.text] = true
		}
	})
	return slices.Sorted(maps.Keys(found))
}

// matches yields each secret in text with its offset, from left to right. They may overlap.
func (s *Set) matches(text string) iter.Seq2[int, form] {
	return func(yield func(int, form) bool) {
		s.mu.RLock()
		defer s.mu.RUnlock()
		if short := strings.TrimSpace(text); len(short) < minLength && (s.recent.texts[short] || s.older.texts[short]) {
			yield(strings.Index(text, short), form{short, short})
			return
		}
		for at := range len(text) - minLength + 1 {
			for _, g := range [...]*generation{&s.recent, &s.older} {
				for _, f := range g.forms[text[at:at+minLength]] {
					if strings.HasPrefix(text[at:], f.written) && !yield(at, f) {
						return
					}
				}
			}
		}
	}
}
