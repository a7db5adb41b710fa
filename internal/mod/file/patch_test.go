package file

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestPatch(t *testing.T) {
	testenv.NeedPrograms(t, "patch")
	s := newScene(t, tree{"f": "a\n", "d/f": "a\n", "unfit": "z\n"}, tree{
		"add": "--- a/f\n+++ b/f\n@@ -1 +1,2 @@\n a\n+b\n", "swap": "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n",
	})
	s.refuses("patch", "name: $/unfit, source: 'salt://swap'", "would not apply cleanly")
	s.refuses("patch", "name: $/f, source: 'salt://swap', options: -N", "not allowed")
	s.converge("patch", "name: $/f, source: 'salt://add'")
	s.run("patch", "name: $/d, source: 'salt://swap', strip: 1")
	s.holds(tree{"f": "a\nb\n", "d/f": "b\n", "unfit": "z\n"})
	s.run("patch", "name: $/unfit, source: 'salt://swap', reject_file: $/rejects")
	s.expect("file.contains | $/rejects | +b => True\nfile.read | $/unfit => 'z\\n'")
}

func TestAnOptionThatLacksItsValueCannotMakeATrialReal(t *testing.T) {
	testenv.NeedPrograms(t, "patch")
	disk := tree{"f": "a\n", "p": "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n"}
	s := newScene(t, disk, nil)
	decltest.Run(t, s.env, "file.patch", s.expand("{name: $/f, source: $/p, options: --suffix}"), true)
	s.holds(disk)
	_, err := decltest.Call(t, s.env, "file.patch", s.expand("$/f"), s.expand("$/p"), "options=--suffix", "dry_run=True")
	s.must(err)
	s.holds(disk)
}
