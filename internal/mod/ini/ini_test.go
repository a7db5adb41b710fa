package ini

import (
	"os"
	"slices"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func TestStatesAndFunctions(t *testing.T) {
	dir, env := t.TempDir(), decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
	decltest.WriteTree(t, dir, map[string]string{"real": "\ufefftop=1\r\n\r\n[a] ; note\r\n\tx=1\r\nflag\r\n; y\r\n\r\n[b]\r\nz = 1\r\n  more\r\n"})
	testenv.Check(t, os.Symlink("real", dir+"/link"))
	with := func(sections string) string { return "{name: " + dir + "/link, sections: " + sections + "}" }
	decltest.Expect(t, env, "ini.get_ini | "+dir+`/link => {'top': '1', 'a': {'x': '1'}, 'b': {'z': '1\n  more'}}`)
	decltest.Converge(t, env, "ini.options_present", with(`{a: {y: 2}, c: {k: "v\n  w"}}`))
	decltest.Converge(t, env, "ini.options_absent", with("{top: , b: [z]}"))
	decltest.Converge(t, env, "ini.sections_present", with("[d]"))
	decltest.Converge(t, env, "ini.sections_absent", with("[b]"))
	for _, sections := range []string{`{a: {x: "1\nadmin = yes"}}`, `{a: {"x\n[e]": 1}}`, `{a: {"p=q": 1}}`, `{"e]\n[f": {}}`} {
		decltest.Refuses(t, env, "ini.options_present", with(sections), "cannot")
	}
	decltest.FileHolds(t, dir+"/real", "\ufeff[a] ; note\r\n\tx=1\r\nflag\r\n; y\r\n\ty = 2\r\n\r\n[c]\r\nk = v\r\n  w\r\n\r\n[d]\r\n")
}

func FuzzSettingAnOptionChangesNoOther(f *testing.F) {
	f.Add("t=0\n[s]\n  a = 1\n    b\n# c\n[u]\nk=1", "k", "v")
	f.Add("[s]\nk=1\n[u]\n[s]\n", "k", "v\n w")
	f.Fuzz(func(t *testing.T, text, key, val string) {
		s := formatArgs{}.open(text)
		if s.setSection("s", value.MapOf(key, val), false) != nil {
			return
		}
		for _, section := range []string{"", "s", "u"} {
			if want, got := s.options(section), parse(s.String(), "=").options(section); !slices.Equal(want.Keys(), got.Keys()) {
				t.Errorf("[%s] is read back as %s, not %s", section, value.Repr(got), value.Repr(want))
			}
		}
	})
}
