package decltest

import (
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// Expect checks a table with lines such as "test.echo | hello => 'hello'": a
// function and its arguments, then the Repr of its result, or "error: " and part of its error.
func Expect(t *testing.T, env *decl.Env, table string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(table)) {
		call, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		words := strings.Split(call, " | ")
		result, err := Call(t, env, words[0], words[1:]...)
		cause, wantsError := strings.CutPrefix(want, "error: ")
		if wantsError && (err == nil || !strings.Contains(err.Error(), cause)) || !wantsError && (err != nil || value.Repr(result.Value) != want) {
			t.Errorf("%s: got %s, %v; want %s", call, value.Repr(result.Value), err, want)
		}
	}
}
