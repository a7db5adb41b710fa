package render_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

type pickArgs struct {
	First   value.Value `arg:"first,required" doc:"What to return. A dict gains the key seen."`
	Default value.Value `arg:"default" doc:"Not used."`
}

func newEnv(t testing.TB, config string, files map[string]string) *decl.Env {
	pick := &decl.Query[pickArgs, value.Value]{
		Name: "probe.pick", Doc: "Return the first argument.",
		Run: func(_ context.Context, _ decl.Reader, a pickArgs) (value.Value, error) {
			if m, ok := a.First.(*value.Map); ok {
				m.Set("seen", value.Bool(true))
			}
			return a.First, nil
		},
	}
	return decltest.NewEnv(t, decltest.Setup{
		Modules: []decl.Module{{Name: "probe", Defs: []decl.Def{pick}}},
		Config:  config, Files: files, Grains: "role: web", Pillar: "app: {port: 80, key: secret}",
	})
}

func sls(text string) render.Source {
	return render.Source{Path: "app/conf/init.sls", SLS: "app.conf", Text: text}
}

func TestData(t *testing.T) {
	env := newEnv(t, "", map[string]string{
		"app/map.jinja":      "\ufeff{% import_yaml './conf/d.yaml' as d %}{% set where = [tpldir, tplfile, slspath, grains.role, given] %}",
		"app/conf/d.yaml":    "port: {{ pillar.app.port }}\r\n",
		"app/conf/near.yaml": "1",
	})
	for text, want := range map[string]string{
		" \n":                                 "{}",
		"{# nothing #}":                       "{}",
		"\ufeff#!yaml\r\na: '{{ 1 }}'\r\n":    "{'a': '{{ 1 }}'}",
		"#!/bin/sh\na: {{ 1 }}":               "{'a': 1}",
		"#!yaml_jinja\na: {{ 1 }}":            "{'a': 1}",
		"#!jinja | json\n{\"a\": {{ 1 }} }":   "{'a': 1}",
		"#!json\n":                            "{}",
		"#!jinja|jinja|yaml\n{{ '{{ 1 }}' }}": "1",
		"#!jinja\n{{ 1 }}\n":                  `'#!jinja\n1\n'`,
		"{{ [sls, slspath, sls_path, slsdotpath, slscolonpath, tpldot, saltenv, opts.id] }}": "['app.conf', 'app/conf', 'app_conf', 'app.conf', 'app:conf', 'app.conf', 'base', 'solo']",
		"{% from '../map.jinja' import where, d %}{{ [where, d] }}":                          "[['app', 'app/map.jinja', 'app/conf', 'web', 1], {'port': 80}]",
		"{% import_yaml '/app/conf/near.yaml' as n %}{{ n }}":                                "1",
		"{{ [salt['probe.pick'](1), salt.probe.pick(first=2), salt.get('probe.pick')(3)] }}": "[1, 2, 3]",
		"{{ ['probe.pick' in salt, 'probe' in salt, salt.probe.no is defined] }}":            "[True, False, False]",
		"{{ salt.probe.pick(range(2), missing) }}":                                           "[0, 1]",
		"{% set d = {'a': 1 | json} %}{% do salt.probe.pick(d) %}{{ d }}":                    "{'a': '1', 'seen': True}",
		"{{ odict([('z', 1)], a={'z': 1, 'a': 2}) | yaml }}":                                 "{'z': 1, 'a': {'a': 2, 'z': 1}}",
		"{{ show_full_context().given }}":                                                    "1",
	} {
		doc, err := render.Data(t.Context(), env, sls(text), value.MapOf("given", 1))
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := value.Repr(doc.Value); got != want {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestText(t *testing.T) {
	env := newEnv(t, "{jinja_env: {trim_blocks: true}, jinja_sls_env: {variable_start_string: '<<'}}", nil)
	for text, want := range map[string]string{
		"a{{ 1 }}":                     "a1",
		"a\r\n{{ 1 }}\r\n":             "a\n1\n",
		"\ufeffa\n\n":                  "\ufeffa\n\n",
		"{% if 1 %}\na{% endif %}\n":   "a\n",
		"\xe9{{ 1 }}":                  "\xe9{{ 1 }}",
		"#!yaml\n{{ sls is defined }}": "#!yaml\nFalse",
	} {
		if got, err := render.Text(t.Context(), env, "jinja", sls(text), nil); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
	if doc, err := render.Data(t.Context(), env, sls("<< 1 }}"), nil); err != nil || doc.Value != value.Int(1) {
		t.Errorf("jinja_sls_env was not used: %v", err)
	}
	_, err := render.Text(t.Context(), env, "mako", sls(""), nil)
	if _, ok := errors.AsType[*render.UnsupportedError](err); !ok {
		t.Errorf("mako: got %v", err)
	}
}

func TestPositionsAreThoseOfTheSource(t *testing.T) {
	env := newEnv(t, "", map[string]string{"part.sls": "\nincluded: 1\n"})
	doc, err := render.Data(t.Context(), env, sls("{# a\nb -#}\n{% for i in range(3) %}\nid{{ i }}:\n  - x\n{% endfor %}\n{% include 'part.sls' %}\nlast: 1\n"), nil)
	if err != nil {
		t.Fatal(err)
	}
	m := doc.Value.(*value.Map)
	got := fmt.Sprint(doc.KeyAt(m, "id2"), doc.ItemAt(m.Get("id2").(*value.List), 0), doc.KeyAt(m, "included"), doc.KeyAt(m, "last"), doc.KeyAt(m, "absent"))
	if want := "app/conf/init.sls:4 app/conf/init.sls:5 part.sls:2 app/conf/init.sls:8 app/conf/init.sls"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestErrors(t *testing.T) {
	env := newEnv(t, "renderer_blacklist: [json]", map[string]string{"bad.yaml": "a: 1\n{% if 1 -%}\n\na: 2{% endif %}\n", "dir/x": ""})
	for text, parts := range map[string][]string{
		"{% set v = 'b: c' -%}\n\na: {{ v }}\n":     {"init.sls:3: mapping values", `rendered as "a: b: c"`, "3 | a: {{ v }}"},
		"{% if 1 -%}\n\na: 1\n{%- endif %}\na: 2\n": {"init.sls:5: found conflicting ID 'a' (first used at line 3)"},
		"#!jinja|mako\n":                                    {"init.sls:1: the renderer 'mako' is unsupported"},
		"#!yamll\n":                                         {"did you mean 'yaml'"},
		"#!json\n":                                          {"forbids the renderer 'json'"},
		"#!yaml|jinja\na: 1":                                {"order of the pipe"},
		"\n{{ raise('stop here') }}":                        {"init.sls:2:", "stop here"},
		"{{ salt['probe.pik'](1) }}":                        {"init.sls:1:", "did you mean 'probe.pick'"},
		"{{ salt.probe.pik(1) }}":                           {"did you mean 'pick'"},
		"{{ salt.probe.pick(missing) }}":                    {"'missing' is undefined"},
		"{{ 5 | md5 }}":                                     {"init.sls:1:", "md5: expected a string, got int"},
		"{% import '../../../x' as x %}":                    {"not a file inside the roots"},
		"{% import 'absent' as x %}":                        {"'absent' in the environment 'base'"},
		"{% import 'dir' as x %}":                           {"'dir' in the environment 'base'"},
		"\n\n{% import_yaml 'bad.yaml' as x %}":             {"bad.yaml:4: found conflicting ID 'a' (first used at line 1)", "init.sls:3"},
		"\n{% load_yaml as x %}\na:\n\tb: 1\n{% endload %}": {"init.sls:4: this line is indented with a tab"},
	} {
		_, err := render.Data(t.Context(), env, sls(text), nil)
		_, placed := errors.AsType[*diag.Error](err)
		if !placed || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
			t.Errorf("%q\n got %v\nwant %q", text, err, parts)
		}
	}
}

func TestCheckSyntax(t *testing.T) {
	env := newEnv(t, "", nil)
	for src, want := range map[render.Source]string{
		sls("{{ raise('never run') }}"): "", sls("a: 1\n"): "", {Path: "motd", Text: "a: b: c"}: "",
		sls("\n{% if %}"): "init.sls:2", sls("{{ 1 | yamll }}"): "yamll", sls("a: 1\na: 2"): "init.sls:2", sls("#!pydsl\n"): "unsupported",
		{Path: "motd", Text: "{{ 1 "}: "motd:1",
	} {
		if err := render.CheckSyntax(env, src); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", src.Text, err, want)
		}
	}
}

func TestReadsAreRecorded(t *testing.T) {
	env := newEnv(t, "", nil)
	env.Reads = &decl.ReadSet{}
	_, err := render.Text(t.Context(), env, "jinja", sls("{% include 'absent' ignore missing %}{{ pillar | traverse('app:port') }}{{ salt.probe.pick(grains.role) }}"), nil)
	want := []decl.Read{
		decl.NewRead(decl.ReadFile, "base", "absent"), decl.NewRead(decl.ReadGrain, "role"), decl.NewRead(decl.ReadOpaque, "probe.pick"),
		decl.NewRead(decl.ReadPillar, "app", "port"), decl.NewRead(decl.ReadPillarShape, "app"),
	}
	if got := env.Reads.All(); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}

func BenchmarkData(b *testing.B) {
	for _, states := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(states), func(b *testing.B) {
			env := newEnv(b, "", nil)
			src := sls(strings.Repeat("{% set n.i = n.i + 1 %}\n/etc/{{ n.i }}:\n  file.managed:\n    - mode: 644\n", states))
			src.Text = "{% set n = namespace(i=0) %}" + src.Text
			for b.Loop() {
				doc, err := render.Data(b.Context(), env, src, nil)
				if err != nil {
					b.Fatal(err)
				}
				for id := range doc.Value.(*value.Map).Fields() {
					doc.KeyAt(doc.Value.(*value.Map), id)
				}
			}
		})
	}
}

func TestAHugeFileIsNotIncluded(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Files: map[string]string{"disk.img": ""}})
	testenv.Check(t, os.Truncate(testenv.Must(env.Roots("").Locate(t.Context(), "disk.img"))(t), 100*decl.MaxRead))
	_, err := render.Text(t.Context(), env, "jinja", render.Source{Path: "site.conf", Text: "\n{% include 'disk.img' %}"}, nil)
	testenv.WantError(t, err, "site.conf:2", "larger than 256 MiB")
}
