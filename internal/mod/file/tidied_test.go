package file

import (
	"os"
	"testing"
	"time"
)

func TestTidied(t *testing.T) {
	for args, want := range map[string]tree{
		"age: 7, time_comparison: mtime":              {"d/young": "big", "d/sub/keep": "", "d/link": "-> ../out", "out/f": ""},
		"size: 2":                                     {"d/old": "", "d/sub/keep": "", "d/link": "-> ../out", "out/f": ""},
		"rmdirs: True, exclude: [keep]":               {"d/sub/keep": "", "out/f": ""},
		"matches: ['f|old|young'], followlinks: True": {"d/sub/keep": "", "d/link": "-> ../out", "out/": ""},
	} {
		s := newScene(t, tree{"d/old": "", "d/young": "big", "d/sub/keep": "", "d/link": "-> ../out", "out/f": ""}, nil)
		s.must(os.Chtimes(s.expand("$/d/old"), time.Time{}, time.Now().Add(-30*day)))
		s.converge("tidied", "name: $/d, "+args)
		s.holds(want)
	}
}
