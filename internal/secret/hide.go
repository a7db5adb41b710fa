package secret

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// Hide masks the secrets in a text. If it is a diff that adds one, the lines that it removes
// are masked too: they may hold the secret that is being replaced, which is no longer known.
func (s *Set) Hide(text string) string {
	if s.IsEmpty() {
		return text
	}
	var hidden strings.Builder
	done, isAdded := 0, false
	lineStart, scanned := 0, 0
	for at, f := range s.matches(text) {
		if at >= done {
			if newline := strings.LastIndexByte(text[scanned:at], '\n'); newline >= 0 {
				lineStart = scanned + newline + 1
			}
			scanned, isAdded = at, isAdded || text[lineStart] == '+'
			hidden.WriteString(text[done:at] + Mask)
		}
		done = max(done, at+len(f.written))
	}
	if done == 0 {
		return text
	}
	hidden.WriteString(text[done:])
	if isAdded {
		return withoutRemovedLines(hidden.String())
	}
	return hidden.String()
}

// Alias returns a name as it is, unless it shows a secret. Then it returns a digest, which unlike a mask still tells it from others.
func (s *Set) Alias(name string) string {
	if s.Hide(name) == name {
		return name
	}
	return fmt.Sprintf("%s%x", Mask, sha256.Sum256([]byte(name)))
}

func withoutRemovedLines(diff string) string {
	lines := strings.Split(diff, "\n")
	for i, line := range lines {
		isHeader := strings.HasPrefix(line, "--- ") && i+1 < len(lines) && strings.HasPrefix(lines[i+1], "+++ ")
		if strings.HasPrefix(line, "-") && !isHeader {
			lines[i] = "-" + Mask
		}
	}
	return strings.Join(lines, "\n")
}

// HideValue returns v with its secrets masked, in keys too. It shares with v the parts that show none.
func (s *Set) HideValue(v value.Value) value.Value {
	if !s.IsEmpty() {
		v, _ = s.hide(v, 0)
	}
	return v
}

// HideMap is HideValue for a map.
func (s *Set) HideMap(m *value.Map) *value.Map {
	if m == nil {
		return nil
	}
	return s.HideValue(m).(*value.Map)
}

func (s *Set) hide(v value.Value, depth int) (_ value.Value, changed bool) {
	if depth > value.MaxDepth {
		return v, false // it is too deep to be printed or sent
	}
	switch plain := value.Plain(v).(type) {
	case nil, value.Bool:
	case *value.Map:
		if hidden, changed := s.hideMap(plain, depth); changed {
			return hidden, true
		}
	case value.Bytes:
		if hidden := s.Hide(string(plain)); hidden != string(plain) {
			return value.Bytes(hidden), true
		}
	case value.String:
		if hidden := s.Hide(string(plain)); hidden != string(plain) {
			return value.String(hidden), true
		}
	default:
		items, isList := value.Items(plain)
		if !isList && s.isWhole(value.Str(plain)) {
			return value.String(Mask), true
		}
		hidden := make([]value.Value, len(items))
		for i, item := range items {
			var itemChanged bool
			hidden[i], itemChanged = s.hide(item, depth+1)
			changed = changed || itemChanged
		}
		if changed {
			return value.ListOf(hidden...), true
		}
	}
	return v, false
}

// isWhole is the test for a number, which is no secret just because some of its digits are.
func (s *Set) isWhole(text string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(text) >= minLength && (s.recent.texts[text] || s.older.texts[text])
}

func (s *Set) hideMap(m *value.Map, depth int) (_ *value.Map, changed bool) {
	hidden, replaces := value.NewMap(), false
	for key, inner := range m.All() {
		name := value.Str(key)
		if !isBookkeeping(name, inner) {
			var innerChanged bool
			inner, innerChanged = s.hide(inner, depth+1)
			changed, replaces = changed || innerChanged, replaces || innerChanged && name == "new"
		}
		if masked := s.Hide(name); masked != name && len(name) >= minLength && !isResultKey(name) {
			for hidden.Has(masked) { // two states may differ only in their secrets
				masked += "*"
			}
			key, changed = value.String(masked), true
		}
		hidden.SetKey(key, inner)
	}
	if replaces && value.Truthy(hidden.Get("old")) {
		hidden.Set("old", value.String(Mask))
	}
	return hidden, changed
}

// isResultKey picks the keys that outputters and scripts need, even if somebody's password is "name".
func isResultKey(key string) bool {
	return slices.Contains([]string{
		"name", "result", "changes", "comment", "duration", "start_time", "__id__", "__sls__", "__run_num__",
		"retcode", "success", "return", "data", "outputter", "diff", "stdout", "stderr", "__kwarg__",
	}, key)
}

// isBookkeeping picks the numbers of a result that can equal a secret only by chance.
func isBookkeeping(key string, v value.Value) bool {
	_, isText := v.(value.String)
	_, isNumber := v.(value.Int)
	return isText && key == "start_time" || isNumber && (key == "__run_num__" || key == "pid" || key == "retcode")
}
