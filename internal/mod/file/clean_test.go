package file

import (
	"slices"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/value"
)

func TestCleanSparesWhatIsExcludedOrOutside(t *testing.T) {
	s := newScene(t, tree{"d/stray": "", "d/sub/my.local": "", "d/sub/stray": "", "d/link": "-> ../out", "out/f": ""}, nil)
	s.converge("directory", "name: $/d, clean: True, exclude_pat: '*.local'")
	s.holds(tree{"d/sub/my.local": "", "out/f": ""})
}

func TestCleanSparesRequiredStatesThatDidNotRun(t *testing.T) {
	s := newScene(t, tree{"d/a/managed": "", "d/a/stray": "", "d/whole/f": "", "d/copy/f": "", "d/copy/stray": ""}, tree{"t/f": ""})
	required := []*value.Map{
		decltest.Map(t, s.expand("{state: file, fun: managed, name: $/d/a/managed}")),
		decltest.Map(t, s.expand("{state: file, fun: directory, name: $/d/whole/}")),
		decltest.Map(t, s.expand("{state: file, fun: recurse, name: $/d/copy, source: 'salt://t'}")),
	}
	f, err := s.env.Registry.State("file.directory")
	s.must(err)
	f.Run(t.Context(), s.env, decl.StateCall{Args: decltest.Map(t, s.expand("{name: $/d, clean: True}")), Required: slices.Values(required)})
	s.holds(tree{"d/a/managed": "", "d/whole/f": "", "d/copy/f": ""})
}
