package e2e

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/testenv"
)

const markState = "$DIR/mark:\n  file.managed:\n    - contents: applied\n"

// wantNothingApplied runs the highstate from the master and from the minion.
func (f *fleet) wantNothingApplied(reasons ...string) {
	f.t.Helper()
	f.fails(f.Master, "exec", "web1", "state.apply").has(reasons...)
	f.fails(f.Minions[0], "call", "state.apply").has(reasons...)
	f.wantFile("mark", "")
}

func TestPillarErrorStopsTheRun(t *testing.T) {
	f := startFleet(t, "web1")
	f.serveSecret()
	f.write("pillar/secret.sls", "password: hunter2\nbroken: {{ nothing.here }}\n")
	f.wantNothingApplied("Pillar failed to render", "secret")
	f.fails(f.Master, "exec", "web1", "state.apply", "mark").lacks("hunter2")
	f.awaitLog(f.Master, "secret.sls:2")

	f.write("pillar/secret.sls", "password: hunter2\n")
	f.succeeds(f.Master, "exec", "web1", "state.apply")
	f.wantFile("mark", "applied\n")
}

func TestErrorInATreeNamesItsPlaceAndAppliesNothing(t *testing.T) {
	f := startFleet(t, "web1")
	f.write("salt/mark.sls", markState)
	for _, c := range []struct{ file, text, place, cause string }{
		{"bad.sls", "a: test.nop\n\nb: {{ nothing }}\n", "bad.sls:3", "nothing"},
		{"bad.sls", "a: test.nop\n{% frobnicate %}\n", "bad.sls:2", "frobnicate"},
		{"bad.sls", "{% for i in range(9) %}\nn{{ i }}: test.nop\n{% endfor %}\nb: c: d\n", "bad.sls:4", "mapping"},
		{"bad.sls", "a: test.nop\nb: test.nop\na: test.nop\n", "bad.sls:3", "'a'"},
		{"bad.sls", "a: test.nop\ninclude: [absent]\n", "bad.sls:2", "absent"},
		{"top.sls", "base:\n  '*': [mark]\n  web1: {{ nothing }}\n", "top.sls:3", "nothing"},
		{"top.sls", "base:\n  '*': [mark]\n  a: b: c\n", "top.sls:3", "mapping"},
	} {
		f.write("salt/top.sls", "base: {'*': [mark, bad]}")
		f.write("salt/"+c.file, c.text)
		f.wantNothingApplied(c.place, c.cause)
	}
}

func TestErrorInAFilesTemplateLeavesTheFileAlone(t *testing.T) {
	f := startFleet(t, "web1")
	f.write("managed", "old")
	f.write("salt/template", "new\n{{ nothing }}\n")
	f.write("salt/site.sls", "$DIR/managed: {file.managed: [{source: 'salt://template'}, {template: jinja}]}\n"+markState)
	f.fails(f.Master, "exec", "web1", "state.apply", "site").has("template:2", "nothing")
	f.wantFile("managed", "old")
	f.wantFile("mark", "applied\n")
}

func TestErrorInAConfigurationNamesItsPlace(t *testing.T) {
	f := newFleet(t, "web1")
	web1 := f.Minions[0]
	for _, text := range []string{"\n\na: b: c\n", "\n\nfile_roots: /srv\n", "\n\nlog_level: loud\n", "\n\nsudo_user: nobody\n"} {
		f.check(f.Master.Configure(text))
		f.check(web1.Configure(text))
		f.fails(f.Master, "master").has("master.d/local.conf:3")
		f.fails(web1, "minion").has("minion.d/local.conf:3")
		f.fails(web1, "call", "--local", "state.single", "file.managed", f.Path("mark"), "contents=applied").has("minion.d/local.conf:3")
		f.wantFile("mark", "")
	}
}

func TestCRLFAndABOMChangeNothing(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"clean":   func(text string) string { return text },
		"Windows": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, "web1")
			for name, text := range map[string]string{
				"master/master":        f.read("master/master"),
				"web1/minion":          f.read("web1/minion"),
				"web1/minion.d/a.conf": "grains:\n  role: web\n",
				"web1/grains":          "rack: r1\n",
				"pillar/top.sls":       "base:\n  '*':\n    - site\n",
				"pillar/site.sls":      "#!yaml\nmotd: |\n  one\n  two\n",
				"salt/top.sls":         "base:\n  'G@role:web':\n    - site\n",
				"salt/defaults.yaml":   "port: 80\n",
				"salt/map.jinja":       "{% import_yaml 'defaults.yaml' as site %}\n{% macro rack() -%}\n{{ grains.rack }}\n{%- endmacro %}\n",
				"salt/more.sls":        "#!json\n{\"$DIR/more\": {\"file.managed\": [{\"contents_pillar\": \"motd\"}]}}\n",
				"salt/site.sls": `{% from 'map.jinja' import site, rack %}
include:
  - more
$DIR/site:
  file.managed:
    - contents: |
        {{ site.port }}
        {{ rack() }}
`,
			} {
				f.write(name, save(text))
			}
			f.check(f.Start(f.ctx))
			f.succeeds(f.Master, "exec", "web1", "state.apply").lacks("WARNING")
			f.wantFile("site", "80\nr1\n")
			f.wantFile("more", "one\ntwo\n")
		})
	}
}

func TestLargeFileIsServed(t *testing.T) {
	f := startFleet(t, "web1")
	f.write("salt/large.sls", "$DIR/copy: {file.managed: [{source: 'salt://large'}]}")
	// The largest that a snapshot holds, and one larger than any message.
	for _, size := range []int{files.MaxKept, 40<<20 + 1} {
		content := make([]byte, size)
		testenv.Must(rand.NewChaCha8([32]byte{}).Read(content))(t)
		f.check(os.WriteFile(f.Path("salt/large"), content, 0o644))
		f.succeeds(f.Master, "exec", "web1", "state.apply", "large")
		if f.read("copy") != string(content) {
			t.Errorf("the copy of %d bytes differs", size)
		}
	}
}

func TestALinkThatLeadsOutOfTheRootsIsNamed(t *testing.T) {
	f := startFleet(t, "web1")
	f.write("formulas/app/init.sls", "app: test.nop")
	f.write("salt/top.sls", "base: {'*': [app]}")
	f.check(os.Symlink(f.Path("formulas/app"), f.Path("salt/app")))
	f.fails(f.Master, "exec", "web1", "state.apply")
	f.awaitLog(f.Master, "leads out of the roots")
	f.fails(f.Minions[0], "call", "--local", "--file-root", f.Path("salt"), "state.apply").has("leads out of the roots", f.Path("formulas/app"))
	f.fails(f.Minions[0], "check", "--file-root", f.Path("salt")).has("leads out of the roots")
}
