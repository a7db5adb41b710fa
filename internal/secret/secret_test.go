package secret_test

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/brine-cm/brine/internal/secret"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

func known() *secret.Set {
	s := &secret.Set{}
	s.Add("hunter2", "2much", "first line\r\n  second line\nab\n", `it's "q" \ é`, "pin", "name", "123456", "-----BEGIN X-----\nMIIB\n-----END X-----\n")
	return s
}

func TestHide(t *testing.T) {
	for text, want := range map[string]string{
		"-----BEGIN X-----\n MIIB":         "-----BEGIN X-----\n #",
		"a pin, ab":                        "a pin, ab",
		"pin\n":                            "#\n",
		"a hunter2, hunter2.":              "a #, #.",
		"hunter2much!":                     "#!",
		" first line\n second line":        " #\n #",
		`{"p": "it's \"q\" \\ \u00e9"}`:    `{"p": "#"}`,
		`'it\'s "q" \\ é' 'it''s "q" \ é'`: "'#' '#'",
		"--- \n+++ \n@@ -1 +1 @@\n-p=old\n--- x\n+p=hunter2\n": "--- \n+++ \n@@ -1 +1 @@\n-#\n-#\n+p=#\n",
		" p=hunter2\n-port=1\n+port=2\n":                       " p=#\n-port=1\n+port=2\n",
	} {
		if got := strings.ReplaceAll(known().Hide(text), secret.Mask, "#"); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestHideValueChangesOnlyItsResult(t *testing.T) {
	given := testenv.Must(yaml.Load(`{a hunter2: [123456, 1234567, true], a 2much: 1, name: x, pid: 123456, env: {old: gone, new: hunter2}}`))(t)
	before := value.Repr(given)
	const want = `{'a #': ['#', 1234567, True], 'a #*': 1, 'name': 'x', 'pid': 123456, 'env': {'old': '#', 'new': '#'}}`
	if got := strings.ReplaceAll(value.Repr(known().HideValue(given)), secret.Mask, "#"); got != want || value.Repr(given) != before {
		t.Errorf("got %s from %s", got, value.Repr(given))
	}
}

func TestInNamesOnlyWhatIsShown(t *testing.T) {
	if got := known().In(value.MapOf("k hunter2", []string{"the second line"})); !slices.Equal(got, []string{"hunter2", "second line"}) {
		t.Errorf("got %q", got)
	}
}

func FuzzHide(f *testing.F) {
	f.Add("+a\n-b ", "hunter2", "\n")
	f.Fuzz(func(t *testing.T, before, text, after string) {
		var s secret.Set
		s.Add(text)
		text = strings.TrimSpace(text)
		if hidden := s.Hide(before + text + after); len(text) >= 4 && !strings.Contains(text, "*") && strings.Contains(hidden, text) {
			t.Errorf("%q shows %q", hidden, text)
		}
	})
}

func TestACiphertextIsDecryptedOnceButAFailureIsTriedAgain(t *testing.T) {
	var s secret.Set
	_, err := s.Decrypted(t.Context(), "c", func() (string, error) { return "", errors.New("no key") })
	testenv.WantError(t, err, "no key")
	var calls atomic.Int32
	var askers sync.WaitGroup
	for range 100 {
		askers.Go(func() {
			if got, err := s.Decrypted(t.Context(), "c", func() (string, error) { calls.Add(1); return "p", nil }); got != "p" {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	if askers.Wait(); calls.Load() != 1 {
		t.Errorf("it was decrypted %d times", calls.Load())
	}
}
