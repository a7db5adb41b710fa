package converge

import (
	"github.com/brine-cm/brine/internal/apply"
	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/secret"
	"github.com/brine-cm/brine/internal/value"
)

// Secrets returns what auto-apply hides: all that was decrypted, and the pillar's values under a key whose name marks them.
func Secrets(env *decl.Env, pillar *value.Map) *secret.Set {
	s := &secret.Set{}
	s.Add(env.Config.Secrets.All()...)
	s.AddNamed(pillar)
	return s
}

// Mask hides secrets in the results of a plan.
// A change that shows one is hidden whole, because a diff also holds the secret that it replaces.
func Mask(results apply.Results, s *secret.Set) {
	for _, result := range results {
		changes, state := value.NewMap(), *result.State
		for key, change := range result.Changes.Fields() {
			if len(s.In(change)) > 0 {
				change = value.String("<hidden, because it holds a secret>")
			}
			changes.Set(s.Hide(key), change)
		}
		for _, text := range []*string{&result.Comment, &result.Name, &state.Name, &state.ID} {
			*text = s.Hide(*text)
		}
		result.Changes, result.State = changes, &state
	}
}

// stored is a state's id or name as the baseline has it: a digest, if it shows a secret.
func (r *Run) stored(name string) string { return r.decrypted().Alias(name) }

// tag is a state's key in the baseline.
func (r *Run) tag(s *compile.State) string {
	return (&compile.State{Module: s.Module, ID: r.stored(s.ID), Name: r.stored(s.Name), Function: s.Function}).Tag()
}

// printable makes text fit one line of a log.
func printable(text string) string { return diag.OneLine(text, 400) }
