package converge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/apply"
	"github.com/brine-cm/brine/internal/value"
)

// A shorter secret would hide too much else.
const minSecret = 4

// secrets are the pillar's texts under a key whose name marks them as secret. The longest come first, since one may hold another.
type secrets []string

func secretsOf(pillar *value.Map) secrets {
	found := secretsIn(pillar, false, 0)
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return slices.Compact(found)
}

func (s secrets) hide(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, "**********")
	}
	return text
}

// shownBy looks at each text by itself, because the printed form of a map or list escapes quotes and backslashes.
func (s secrets) shownBy(v value.Value, depth int) bool {
	inner, isList := value.Items(v)
	if m, ok := v.(*value.Map); ok {
		for key, item := range m.All() {
			inner = append(inner, key, item)
		}
	} else if !isList {
		text := value.Str(v)
		return s.hide(text) != text
	}
	return depth > value.MaxDepth || slices.ContainsFunc(inner, func(item value.Value) bool { return s.shownBy(item, depth+1) })
}

// MaskFaults hides the pillar's secrets in a run's errors, which may quote a line as it rendered.
func MaskFaults(faults *value.List, pillar *value.Map) {
	s := secretsOf(pillar)
	for i, fault := range faults.Items {
		faults.Items[i] = value.String(s.hide(value.Str(fault)))
	}
}

// Mask hides the pillar's secrets in the results of a plan.
// A change that shows one is hidden whole, because a diff also holds the secret that it replaces.
func Mask(results apply.Results, pillar *value.Map) {
	s := secretsOf(pillar)
	for _, result := range results {
		changes, state := value.NewMap(), *result.State
		for key, change := range result.Changes.Fields() {
			if s.shownBy(change, 0) {
				change = value.String("<hidden, because it holds a secret>")
			}
			changes.Set(s.hide(key), change)
		}
		for _, text := range []*string{&result.Comment, &result.Name, &state.Name, &state.ID} {
			*text = s.hide(*text)
		}
		result.Changes, result.State = changes, &state
	}
}

func secretsIn(v value.Value, marked bool, depth int) (secrets []string) {
	if depth > value.MaxDepth {
		return nil
	}
	if m, ok := v.(*value.Map); ok {
		for key, inner := range m.Fields() {
			secrets = append(secrets, secretsIn(inner, marked || marksSecret(key), depth+1)...)
		}
	} else if items, ok := value.Items(v); ok {
		for _, item := range items {
			secrets = append(secrets, secretsIn(item, marked, depth+1)...)
		}
	} else if _, isBool := v.(value.Bool); marked && v != nil && !isBool {
		for line := range strings.Lines(value.Str(v)) {
			if line = strings.TrimSpace(line); len(line) >= minSecret {
				secrets = append(secrets, line)
			}
		}
	}
	return secrets
}

func marksSecret(key string) bool {
	key = strings.ToLower(key)
	return strings.HasSuffix(key, "key") || slices.ContainsFunc([]string{"pass", "secret", "token", "private", "credential"},
		func(word string) bool { return strings.Contains(key, word) })
}
