package diag

import "testing"

func TestErrorShowsPlaceExcerptAndChain(t *testing.T) {
	err := Errorf(Position{"map.jinja", 2, 4}, "'nope' is undefined")
	err.Excerpt = SourceLine("one\r\n{{ nope }}\r\n", 2)
	err.Chain = []Frame{{"imported from", Position{File: "init.sls", Line: 1}}}
	want := "map.jinja:2: 'nope' is undefined\n    2 | {{ nope }}\n      |    ^\n  imported from init.sls:1"
	if got := err.Error(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestDidYouMean(t *testing.T) {
	known := []string{"mode", "makedirs", "source", "require_in"}
	for name, want := range map[string]string{
		"mdoe":        "; did you mean 'mode'?",
		"makedir":     "; did you mean 'makedirs'?",
		"required_in": "; did you mean 'require_in'?",
		"owner":       "",
	} {
		if got := DidYouMean(name, known); got != want {
			t.Errorf("DidYouMean(%q) = %q, want %q", name, got, want)
		}
	}
}
