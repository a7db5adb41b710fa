package diag

import "testing"

func TestOneLine(t *testing.T) {
	for text, want := range map[string]string{" a\n\tb\xff ": "a b?", "éééééé": "éééééé", "ééééééé": "ééé..."} {
		if got := OneLine(text, 6); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}
