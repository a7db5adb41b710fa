package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"strings"
)

const (
	slsCount  = 8 // the last partCount of them are in parts/, which a glob includes
	partCount = 3
	poolSize  = 3 // of each kind of file that the SLS files share
)

var editedMinions = [...]string{"m0", "m1", "m2"}

// A site describes a pair of trees. All that a state reads shows in its arguments or in the file that it writes,
// so those two tell whether an edit affects a minion.
type site struct {
	sls      [slsCount]slsFile
	top      [len(editedMinions) + 1][slsCount]bool // for each minion, then for those whose pillar has the role
	settings [len(editedMinions)][poolSize]bool     // the pillar's top file
	shared   map[string]siteFile
	fault    fault
}

type siteFile struct {
	text string
	mode fs.FileMode
}

type slsFile struct {
	absent, globs bool
	includes      int
	files         [2]fileState
	watchers      [2]watcherState
	extension     string // the mode that it gives the first state of the SLS before it
}

type fileState struct{ function, arguments, mode string }

type watcherState struct {
	requisite string
	sls, slot int
}

type fault struct {
	kind string
	sls  int
}

func slsName(i int) string {
	if i >= slsCount-partCount {
		return fmt.Sprint("parts.s", i)
	}
	return fmt.Sprint("s", i)
}

func (s site) clone() site {
	s.shared = maps.Clone(s.shared)
	return s
}

// files returns both trees, by path.
func (s site) files() map[string]siteFile {
	files := maps.Clone(s.shared)
	put := func(path, text string) { files[path] = siteFile{text, 0o644} }
	top, pillarTop := "base:\n  '*': [parts.always]\n", "base:\n  '*': [common]\n"
	for i, target := range []string{"m0: [", "'G@id:m1': [", "'m2*': [", "'role:web': [match: pillar, "} {
		top += "  " + target
		for sls, assigned := range s.top[i] {
			if assigned && !s.sls[sls].absent {
				top += slsName(sls) + ", "
			}
		}
		top += "parts.always]\n"
	}
	for i, minion := range editedMinions {
		pillarTop += "  " + minion + ": ["
		for file, assigned := range s.settings[i] {
			if assigned {
				pillarTop += fmt.Sprintf("settings%d, ", file)
			}
		}
		pillarTop += "common_last]\n"
	}
	put("salt/top.sls", top)
	put("pillar/top.sls", pillarTop)
	put("pillar/common_last.sls", "last: True\n")
	put("salt/parts/always.sls", "always: test.nop\n")
	for i, sls := range s.sls {
		if !sls.absent {
			put("salt/"+strings.ReplaceAll(slsName(i), ".", "/")+".sls", s.slsText(i))
		}
	}
	if path, ok := map[string]string{"top": "salt/top.sls", "pillar": "pillar/settings0.sls", "import": "salt/lib0.jinja"}[s.fault.kind]; ok {
		put(path, files[path].text+"{{ undefined_name }}\n")
	}
	return files
}

// slsText gives each SLS a state that notes that it ran. A watcher reacts by copying what it watches.
func (s site) slsText(i int) string {
	sls, includes := s.sls[i], map[int]bool{s.sls[i].includes: true}
	var text strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	say("{%% set home = '$DIR/out/' ~ grains.id %%}\ntrace-%d: {cmd.run: [name: 'echo %[1]d >> {{ home }}/ran']}", i)
	for slot, f := range sls.files {
		say("file-%d-%d:\n  file.%s:\n    - name: {{ home }}/files/%[1]d-%[2]d/%[3]s\n    - %[4]s", i, slot, f.function, f.arguments)
		if f.function == "managed" {
			say("    - makedirs: True\n    - mode: %s", f.mode)
		}
	}
	for slot, w := range sls.watchers {
		if w.requisite == "" || s.sls[w.sls].absent {
			continue
		}
		id := fmt.Sprintf("watcher-%d-%d-of-%d-%d", i, slot, w.sls, w.slot)
		command := fmt.Sprintf("cd {{ home }} && rm -rf %s && cp -a files/%d-%d %[1]s", id, w.sls, w.slot)
		if includes[w.sls] = true; s.fault.kind == "reaction" {
			command = "exit 1; " + command
		}
		function := map[string]string{"watch": "wait", "listen": "wait", "onchanges": "run"}[w.requisite]
		say("%s: {cmd.%s: [name: '%s', %s: [file: file-%d-%d]]}", id, function, command, w.requisite, w.sls, w.slot)
	}
	if sls.extension != "" && i > 0 && !s.sls[i-1].absent && strings.HasPrefix(s.sls[i-1].files[0].mode, "6") {
		includes[i-1] = true
		say("extend: {file-%d-0: {file.managed: [mode: %s]}}", i-1, sls.extension)
	}
	if s.fault.sls == i {
		text.WriteString(map[string]string{
			"render": "{% if %}\n", "state": "broken: test.fail_with_changes\n",
			"failhard": "broken: {test.fail_without_changes: [failhard: True]}\n",
			"source":   "broken: {file.managed: [name: '{{ home }}/broken', source: salt://nowhere]}\n",
		}[s.fault.kind])
	}
	say("include:\n  - parts.always")
	for other := range slsCount {
		if includes[other] && other != i && !s.sls[other].absent {
			say("  - %s", slsName(other))
		}
	}
	if sls.globs && i < slsCount-partCount {
		say("  - parts.*")
	}
	return text.String()
}

// An editor makes random edits to a site.
type editor struct {
	*rand.Rand
	site
	serial int
}

func newEditor(seed uint64) *editor {
	e := &editor{Rand: rand.New(rand.NewPCG(seed, 0)), site: site{shared: map[string]siteFile{}}}
	e.put("salt/map.jinja", "{% import_yaml 'defaults.yaml' as defaults %}"+
		"{% set app = salt['grains.filter_by'](defaults, grain='id', base='default', merge=salt['pillar.get']('lookup')) %}")
	e.put("salt/defaults.yaml", "{default: {a: 1, b: 1}, m1: {a: 2}}")
	e.editCommon()
	for i := range poolSize {
		for _, edit := range []func(int){e.editStatic, e.editTemplate, e.editImport, e.editData, e.editSettings} {
			edit(i)
		}
		e.put(fmt.Sprintf("salt/tree%d/fixed", i), e.fresh())
	}
	for i := range e.sls {
		e.sls[i] = slsFile{includes: i, files: [2]fileState{e.fileState(), e.fileState()}, watchers: [2]watcherState{e.watcher(i)}}
		e.top[e.IntN(len(e.top))][i], e.settings[i%len(editedMinions)][e.IntN(poolSize)] = true, true
	}
	return e
}

// fresh returns a word that has not been used before.
func (e *editor) fresh() string {
	e.serial++
	return fmt.Sprint("v", e.serial)
}

func (e *editor) oneOf(choices ...string) string { return choices[e.IntN(len(choices))] }

func (e *editor) put(path, text string) { e.shared[path] = siteFile{text, 0o644} }

// toggle adds a file, or deletes it.
func (e *editor) toggle(path string) {
	if _, there := e.shared[path]; there {
		delete(e.shared, path)
	} else {
		e.put(path, e.fresh())
	}
}

// pillarRead returns Jinja that prints all that it reads of the pillar.
func (e *editor) pillarRead() string {
	if e.IntN(40) == 0 { // seldom, because it makes a minion a nominee for every change
		return "{{ salt['pillar.items']().app.a }}"
	}
	const pairs = "{% for k, v in MAP.items() %}{{ k }}{{ v }}{% endfor %}"
	return strings.ReplaceAll(e.oneOf(
		"{{ pillar.app.KEY }}", "{{ pillar['app']['KEY'] }}", "{{ pillar.get('app', {}).get('optional') }}",
		"{{ salt['pillar.get']('app:KEY') }}", "{{ salt.pillar.get('extra:deep', 'none') }}", "{{ salt['config.get']('app:KEY') }}",
		"{{ salt['pillar.item']('app:KEY')['app:KEY'] }}", "{{ pillar | traverse('app:KEY') }}", "{{ pillar.list | join }}",
		"{% if 'extra' in pillar %}{{ pillar.extra.deep }}{% endif %}", strings.ReplaceAll(pairs, "MAP", "pillar.app"),
		strings.ReplaceAll(pairs, "MAP", "salt['pillar.get']('app', {'z': 1}, merge=True)"),
		"{% from 'map.jinja' import app %}{{ app.a }}{{ app.b }}",
	), "KEY", e.oneOf("a", "b", "c"))
}

func (e *editor) anyRead() string {
	return strings.ReplaceAll(e.oneOf(e.pillarRead(), e.pillarRead(), "{% import 'lib#.jinja' as lib %}{{ lib.show() }}",
		"{% import_yaml 'data#.yaml' as data %}{{ data.word }}"), "#", fmt.Sprint(e.IntN(poolSize)))
}

func (e *editor) fileState() fileState {
	mode, pool := e.oneOf("644", "640", "600"), e.IntN(poolSize)
	choices := []fileState{
		{"managed", "contents: " + e.fresh(), mode},
		{"managed", `contents: "` + e.fresh() + e.anyRead() + `"`, mode},
		{"managed", "contents_pillar: app:" + e.oneOf("a", "b", "c"), mode},
		{"managed", fmt.Sprintf("source: salt://template%d\n    - template: jinja", pool), mode},
		{"managed", fmt.Sprintf("source: ['salt://own/{{ grains.id }}', salt://static%d]", pool), "keep"},
		{"recurse", fmt.Sprintf("source: salt://tree%d\n    - clean: True\n    - file_mode: keep", pool), ""},
	}
	return choices[e.IntN(len(choices))]
}

// watcher mostly stays near its own SLS, or else every minion would soon include every file.
func (e *editor) watcher(i int) watcherState {
	return watcherState{e.oneOf("watch", "onchanges", "listen", ""), i ^ e.IntN(2), e.IntN(2)}
}

func (e *editor) editStatic(i int) { e.put(fmt.Sprint("salt/static", i), e.fresh()) }

func (e *editor) editTemplate(i int) {
	e.put(fmt.Sprint("salt/template", i), e.fresh()+e.anyRead()+"\n"+e.anyRead())
}

func (e *editor) editImport(i int) {
	e.put(fmt.Sprintf("salt/lib%d.jinja", i), "{% macro show() %}"+e.fresh()+e.pillarRead()+"{% endmacro %}")
}

func (e *editor) editData(i int) { e.put(fmt.Sprintf("salt/data%d.yaml", i), "word: "+e.fresh()) }

func (e *editor) editCommon() {
	e.put("pillar/common.sls", "{% import_yaml 'words.yaml' as words %}\napp: {a: a, b: {{ words.b }}, c: c{{ grains.id }}}\nlist: [x]\n")
	e.put("pillar/words.yaml", "b: "+e.fresh())
}

func (e *editor) editSettings(i int) {
	e.put(fmt.Sprintf("pillar/settings%d.sls", i), strings.ReplaceAll(e.oneOf("app: {a: NEW}", "app: {c: NEW}", "app: {optional: NEW}",
		"extra: {deep: NEW}", "list: [x, NEW]", "lookup: {b: NEW}", "role: web", "unread: NEW"), "NEW", e.fresh())+"\n")
}

func (e *editor) chmod(path string) {
	f := e.shared[path]
	f.mode ^= 0o111
	e.shared[path] = f
}

// edit makes one edit, and says which.
func (e *editor) edit() string {
	i, slot, pool := e.IntN(slsCount), e.IntN(2), e.IntN(poolSize)
	sls, row, minion := &e.sls[i], e.IntN(len(e.top)), e.IntN(len(editedMinions))
	edits := []struct {
		name string
		make func()
	}{
		{"state", func() { sls.files[slot] = e.fileState() }},
		{"watcher", func() { sls.watchers[slot] = e.watcher(i) }},
		{"include", func() { sls.includes = []int{i, i, e.IntN(slsCount)}[e.IntN(3)] }},
		{"globbed include", func() { sls.globs = e.IntN(4) == 0 }},
		{"extend", func() { sls.extension = e.oneOf("", "", "664", "660") }},
		{"SLS file", func() { sls.absent = !sls.absent && e.IntN(2) == 0 }},
		{"top file", func() { e.top[row][i] = !e.top[row][i] && e.IntN(2) == 0 }},
		{"source", func() { e.editStatic(pool) }},
		{"own source", func() { e.toggle("salt/own/" + editedMinions[minion]) }},
		{"template", func() { e.editTemplate(pool) }},
		{"import", func() { e.editImport(pool) }},
		{"imported YAML", func() { e.editData(pool) }},
		{"file of a tree", func() { e.toggle(fmt.Sprintf("salt/tree%d/%s", pool, e.oneOf("a", "deep/b"))) }},
		{"content of a tree", func() { e.put(fmt.Sprintf("salt/tree%d/fixed", pool), e.fresh()) }},
		{"mode", func() { e.chmod(fmt.Sprintf(e.oneOf("salt/static%d", "salt/tree%d/fixed"), pool)) }},
		{"pillar", func() { e.editSettings(pool) }},
		{"pillar", func() { e.editSettings(pool) }},
		{"pillar import", e.editCommon},
		{"pillar top file", func() { e.settings[minion][pool] = !e.settings[minion][pool] }},
	}
	for before := e.files(); ; {
		chosen := edits[e.IntN(len(edits))]
		if chosen.make(); !maps.Equal(before, e.files()) {
			return chosen.name
		}
	}
}

func (e *editor) addFault() string {
	e.fault = fault{e.oneOf("render", "state", "failhard", "source", "reaction", "reaction", "top", "pillar", "import"), e.IntN(slsCount)}
	return e.fault.kind
}
