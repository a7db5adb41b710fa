package converge

import (
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/apply"
	"github.com/brine-cm/brine/internal/value"
)

// A shorter secret would hide too much else.
const minSecret = 4

// Mask hides the pillar's secrets in the results of a plan: the texts under a key whose name marks them as secret.
// A change that shows one is hidden whole, because a diff also holds the secret that it replaces.
func Mask(results apply.Results, pillar *value.Map) {
	secrets := secretsIn(pillar, false, 0)
	shows := func(text string) bool {
		return slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(text, secret) })
	}
	for _, result := range results {
		for _, key := range result.Changes.Keys() {
			if change, _ := result.Changes.LookupKey(key); shows(value.Str(change)) {
				result.Changes.SetKey(key, value.String("<hidden, because it holds a secret>"))
			}
		}
		state := *result.State
		for _, secret := range secrets {
			for _, text := range []*string{&result.Comment, &result.Name, &state.Name, &state.ID} {
				*text = strings.ReplaceAll(*text, secret, "**********")
			}
		}
		result.State = &state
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
