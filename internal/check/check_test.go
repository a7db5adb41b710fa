package check_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/builtin"
	"github.com/brine-cm/brine/internal/check"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/value"
)

func run(t *testing.T, states, pillar map[string]string, sls ...string) check.Report {
	t.Helper()
	env := decltest.NewEnv(t, decltest.Setup{Modules: builtin.Modules(), Files: states})
	decltest.WriteTree(t, env.Config.PillarRoots[0].Dirs[0], pillar)
	roots, err := files.NewLocal(env.Config.PillarRoots, env.Config)
	if err != nil {
		t.Fatal(err)
	}
	defer roots.Close()
	report, err := check.Tree(t.Context(), env, check.Options{SLS: sls, Grains: value.MapOf("os", "Debian"), PillarRoots: roots})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestFaultsAreFoundWithTheirPlaces(t *testing.T) {
	report := run(t, map[string]string{
		"top.sls": "base: {'*': [web, loose]}",
		"web.sls": `a:
  cmd.rnu: []
b:
  cmd.run:
    - cdw: /
    - require: [{cmd: absent}]
c:
  cmd.script:
    - source: salt://gone.sh
    - require: [d]
d:
  test.nop:
    - require: [c]
{% if grains.os == 'Plan9' %}
e:
  gadget.polished:
    - name: {{ salt['gadget.find']() }}
{% endif %}
`,
		"unused.jinja":     "\n{% if %}",
		"loose.sls":        "f:\n  test.nop: []\n  require: [{test: d}]",
		"code.sls":         "#!pydsl\n",
		"_engines/mine.py": "",
	}, nil)
	for _, want := range []string{
		"error: web.sls:2: the state function 'cmd.rnu' is not available; did you mean 'cmd.run'?",
		"warning: web.sls:5: cmd.run has no argument 'cdw' (in state 'b'); did you mean 'cwd'?",
		"error: web.sls:6: the require 'cmd: absent' matches no state",
		"error: web.sls:9: the source of 'c' is not in the tree: salt://gone.sh",
		"cmd: c --require--> test: d (web.sls:10)",
		"error: unused.jinja:2:", "warning: loose.sls:3: this require has no effect",
		"state gadget.polished (web.sls:16)", "function gadget.find (web.sls:17)", "renderer pydsl (code.sls:1)", "Python extension _engines/mine.py",
	} {
		if !strings.Contains(report.Text(), want) {
			t.Errorf("no %q in:\n%s", want, report.Text())
		}
	}
}

func TestPythonIsKnownWithoutRunningIt(t *testing.T) {
	report := run(t, map[string]string{
		"top.sls":               "base: {'*': [web, code]}",
		"web.sls":               "a:\n  kettle.boiled: [litres: {{ salt['kettle.list']() }}, require: [test: from-code]]\n# salt['kettle.pour']()",
		"code.sls":              "#!py\nraise SystemExit\n",
		"_modules/kettle_v2.py": "raise SystemExit\n__virtualname__ = 'kettle'\n__func_alias__ = {'list_': 'list'}\ndef list_(): pass\n",
		"_states/kettle.py":     "raise SystemExit\ndef boiled(name, litres): pass\n",
	}, nil)
	if len(report.Errors) > 0 || len(report.Lacking) != 1 || report.Lacking[0].Name != "kettle.pour" || strings.Join(report.Skipped, " ") != "#!py kettle.list" {
		t.Error(report.Text())
	}
}

func TestNothingIsRun(t *testing.T) {
	mark := filepath.Join(t.TempDir(), "mark")
	touch := "{{ salt['cmd.run']('touch " + mark + "') }}"
	report := run(t,
		map[string]string{"a.sls": touch + "\n{{ pillar.id }}:\n  cmd.run: [{name: touch " + mark + "}, {unless: touch " + mark + "}]"},
		map[string]string{"top.sls": "base: {'*': [p]}", "p.sls": "id: x" + touch}, "a")
	if _, err := os.Stat(mark); err == nil {
		t.Error("a command ran")
	}
	want := `{'files': 3, 'states': 1, 'errors': [], 'warnings': [], 'skipped_calls': ['cmd.run'], 'lacking': []}`
	if got := value.Repr(report.Value()); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAFaultIsReportedOnce(t *testing.T) {
	report := run(t,
		map[string]string{"a.sls": "include: [b]\nx: {test.nop: [{require: [y]}]}", "b.sls": "{% if %}"},
		map[string]string{"top.sls": "base: {'*': [p]}", "p.sls": "a: 1\na: 2"}, "a")
	if len(report.Errors) != 2 {
		t.Error(report.Text())
	}
}
