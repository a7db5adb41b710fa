package file

import (
	"testing"
)

func TestRecurse(t *testing.T) {
	roots := tree{"t/a": "{{ 1 }}", "t/sub/b": "b", "t/sub/deep/c.bak": "c"}
	for args, want := range map[string]tree{
		"template: jinja, exclude_pat: '*.bak'": {"d/a": "1", "d/sub/b": "b", "d/stray": ""},
		"maxdepth: 0, clean: True":              {"d/a": "{{ 1 }}"},
		"include_pat: 'E@bak', file_mode: 600":  {"d/sub/deep/c.bak": "c", "d/stray": ""},
	} {
		s := newScene(t, tree{"d/stray": ""}, roots)
		s.converge("recurse", "name: $/d, source: 'salt://t/', "+args)
		s.holds(want)
	}
}

func TestRecurseWithCleanSwapsFilesAndDirectories(t *testing.T) {
	s := newScene(t, tree{"d/file/old": "", "d/dir": "old"}, tree{"t/file": "1", "t/dir/f": "2"})
	s.refuses("recurse", "name: $/d, source: 'salt://t'", "exists where the directory")
	s.converge("recurse", "name: $/d, source: 'salt://t', clean: True")
	s.holds(tree{"d/file": "1", "d/dir/f": "2"})
}

func TestRecurseFailuresChangeNothing(t *testing.T) {
	s := newScene(t, tree{"d/sub": "-> ../out", "e/a": "-> ../out/b", "out/b": "mine"}, tree{"t/a": "a", "t/sub/b": "{{ oops }}"})
	s.refuses("recurse", "name: $/d, source: 'salt://t'", "symbolic link")
	s.refuses("recurse", "name: $/e, source: 'salt://t'", "symbolic link")
	s.refuses("recurse", "name: $/new, source: 'salt://t', template: jinja", "oops")
	s.refuses("recurse", "name: $/out, source: 'salt://none', clean: True", "does not exist")
}

func TestRecurseNamesItsDirectoryAsWritten(t *testing.T) {
	s := newScene(t, tree{}, tree{"t/a": "1"})
	for _, want := range []string{"Recursively updated $/d/", "The directory $/d/ is in the correct state"} {
		if got := s.run("recurse", "name: $/d/, source: 'salt://t'").Comment; got != s.expand(want) {
			t.Errorf("got %q, want %q", got, s.expand(want))
		}
	}
}
