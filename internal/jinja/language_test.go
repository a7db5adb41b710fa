package jinja_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/value"
)

// files are what the tests' templates may include, import and extend.
var files = map[string]string{
	"part":     "<{{ item | default('nothing') }}>{% set leaked = 1 %}",
	"lib":      "{% set port = 80 %}{% set shared = [] %}{% set _hidden = 1 %}{% import 'part' as part %}{% macro sees() %}{{ mine | default('none') }}{% endmacro %}body",
	"layout":   "{{ title | default('untitled') }}[{% block main %}main{% block inner %} inner{% endblock %}{% endblock %}]{% for n in [1, 2] %}{% block row scoped %}row {{ n }};{% endblock %}{% endfor %}",
	"middle":   "{% extends 'layout' %}{% block main %}{{ super() }}+middle{% endblock %}",
	"abstract": "{% block body required %}{% endblock %}",
	"broken":   "fine\n{{ 1 + }}",
	"faulty":   "{% macro divide(n) %}\n{{ 1 / n }}{% endmacro %}",
	"endless":  "{% include 'endless' %}",
	"circular": "{% extends 'circular' %}",
}

func loadFile(_ context.Context, name string, _ *jinja.Template) (jinja.Loaded, error) {
	source, ok := files[name]
	if !ok {
		return jinja.Loaded{}, fmt.Errorf("%w: %s", jinja.ErrNotFound, name)
	}
	template, err := jinja.Parse(name, source, jinja.Options{})
	return jinja.Loaded{Template: template}, err
}

const variablesJSON = `{"n": 3, "s": "Hello wörld", "l": [3, 1, 2], "d": {"b": 1, "a": [true, null]},
	"hosts": [{"name": "b", "dc": "West", "cpu": 2}, {"name": "C", "dc": "east", "cpu": 8}, {"name": "a", "dc": "west", "cpu": 2}]}`

func variables(t testing.TB) *value.Map {
	t.Helper()
	vars, err := value.ParseJSON(variablesJSON)
	if err != nil {
		t.Fatal(err)
	}
	return vars.(*value.Map)
}

func renderWith(t testing.TB, source string, options jinja.Options, env jinja.Environment) (string, error) {
	t.Helper()
	template, err := jinja.Parse("main", source, options)
	if err != nil {
		return "", err
	}
	env.Loader = loadFile
	return template.Render(t.Context(), &env, variables(t))
}

func render(t testing.TB, source string) (string, error) {
	t.Helper()
	return renderWith(t, source, jinja.Options{}, jinja.Environment{})
}

type example struct{ source, want string }

// examples are checked against Jinja2 too.
var examples = map[string][]example{
	"literals": {
		{`{{ [none, True, 1_000, 0x1f, 1e16, 1.50, 'a' "b", (1,), ()] }}`, `[None, True, 1000, 31, 1e+16, 1.5, 'ab', (1,), ()]`},
		{`{{ ['\d\x41\101\u00e9\n', '\é'] }}`, `['\\dAAé\n', '\\xe9']`},
		{`{{ {1: 'a', 1.0: 'b', true: 'c'} }} {{ {'a': {'b': 1}}['a'] }} {{ [[5, 6]].0.1 }}`, `{1: 'c'} {'b': 1} 6`},
	},
	"operators": {
		{`{{ [7 / 2, -7 // 2, 7 % -3, 5.5 % 2, 2 ** 3 ** 2, 2 ** -1, 1.1 ** 20] }}`, `[3.5, -4, -2, 1.5, 64, 0.5, 6.727499949325611]`},
		{`{{ 9223372036854775807 + 1 }} {{ 2 ** 64 * 3 // -7 }}`, `9223372036854775808 -7905747460161236407`},
		{`{{ [1 < 2 < 3, 'a' in 'cat', 1 not in l, 0 or 'x', 1 and [], not 1 == 2] }}`, `[True, True, False, 'x', [], True]`},
		{`{{ 2 * 3 ~ 4 }} {{ -3 | abs }} [{{ 'x' if false }}]`, `64 3 []`},
		{`{{ [s[7], s[::-2], l[-2:], range(10)[2:8:3], l[9] is defined] }}`, `['ö', 'drwolH', [1, 2], range(2, 8, 3), False]`},
	},
	"formatting": {
		{`{{ '%-4s|%05d|%#x|%.2f|%r|%%' % ('a', -42, 255, 2.675, 'q') }} {{ '%(b)s' % d }}`, `a   |-0042|0xff|2.67|'q'|% 1`},
		{`{{ '{:*^7}|{:010,d}|{:.1%}|{:{w}.3}'.format('c', 1234, 0.256, 100.0, w=6) }}`, `***c***|00,001,234|25.6%| 1e+02`},
		{`{{ '{0[a][0]} {1!r}'.format(d, 'x') }}`, `True 'x'`},
	},
	"methods": {
		{`{{ [' a  b '.split(), 'a.b.c'.rsplit('.', 1), 'ab'.center(5, '*'), 'Straße'.upper(), s.find('r')] }}`, `[['a', 'b'], ['a.b', 'c'], '**ab*', 'STRASSE', 8]`},
		{`{{ 'é b'.encode().upper().split() }}`, `[b'\xc3\xa9', b'B']`},
		{`{% set same = l %}{% do l.append(0) %}{% do l.sort() %}{{ same.pop() }} {{ l }}`, `3 [0, 1, 2]`},
		{`{% set keys = d.keys() %}{% do d.update(z=0) %}{{ keys }} {{ keys - ['a', 'b'] }}`, `dict_keys(['b', 'a', 'z']) {'z'}`},
		{`{% set u = {1: 0}.keys() - [] %}{% do u.add(2) %}{{ u.union([3]).difference([1]) }} {{ u.issubset([1]) }}`, `{2, 3} False`},
	},
	"filters": {
		{`{{ hosts | sort(attribute='cpu,name') | join('/', attribute='name') }}`, `a/b/C`},
		{`{% for g in hosts | groupby('dc') %}{{ g.grouper }}={{ g[1] | length }} {% endfor %}`, `east=1 West=2 `},
		{`{{ hosts | selectattr('cpu', '<', 4) | map(attribute='name') | map('upper') | list }}`, `['B', 'A']`},
		{`{% set lazy = l | select('odd') %}{{ [lazy | first, lazy | list, lazy | list] }}`, `[3, [1], []]`},
		{`{{ [2.5 | round, 1234 | round(-2), 2.11 | round(1, 'ceil'), '0x1f' | int(0, 16), 'x' | int(-1), '3.9' | int] }}`, `[2.0, 1200, 2.2, 31, -1, 3]`},
		{`{{ 'pack my box with five-dozen jugs' | wordwrap(12) | indent(1) }}`, "pack my box\n with five-\n dozen jugs"},
		{`{{ '<' + d | tojson }} {{ '(see www.example.org).' | urlize }}`, `&lt;{"a": [true, null], "b": 1} (see <a href="https://www.example.org" rel="noopener">www.example.org</a>).`},
	},
	"loops": {
		{`{% for c in 'abc' if c != 'b' %}{{ loop.index }}/{{ loop.length }}{{ loop.nextitem | d('.') }}{% endfor %}`, `1/2c2/2.`},
		{`{% for i in range(9) %}{% if i == 1 %}{% continue %}{% elif i == 4 %}{% break %}{% endif %}{{ i }}{% endfor %}`, `023`},
		{`{% for i in [] %}x{% else %}empty{% endfor %} {% for i in l %}{% break %}{% else %}jumped{% endfor %}`, `empty jumped`},
		{`{% for i in [1, [2, [3]]] recursive %}{{ loop(i) if i is iterable else i * loop.depth }}{% endfor %}`, `149`},
		{`{% set q = [1] %}{% for i in q %}{{ i }}{% if i < 3 %}{% do q.append(i + 1) %}{% endif %}{% endfor %}`, `123`},
		{`{% set seen = [] %}{% for i in [1, 1, 2] if i not in seen %}{% do seen.append(i) %}{{ i }}{% endfor %}`, `12`},
	},
	"scopes": {
		{`{% for i in [1, 2] %}{{ n }}{% set n = i %}{{ n }}{% endfor %}{{ n }}`, `31323`},
		{`{% for i in [1] %}{{ n is defined }}{% endfor %}{% set n = 1 %}`, `False`},
		{`{% with n = 1, m = n %}{{ n }}{{ m }}{% endwith %}{{ n }}`, `133`},
		{`{% set ns = namespace(sum=0) %}{% for i in l %}{% set ns.sum = ns.sum + i %}{% endfor %}{{ ns }}`, `<Namespace {'sum': 6}>`},
		{`{% set a, (b, c) = 1, 'xy' %}{% set t | upper %}{{ b }}{% set a = 2 %}{% endset %}{{ a }}{{ t }}`, `1X`},
	},
	"macros": {
		{`{% macro m(a, b=a + 1) %}{{ a, b, varargs, kwargs }}{% endmacro %}{{ m(1) }}{{ m(*l, **{'k': 0}) }}`, `(1, 2, (), {})(3, 1, (2,), {'k': 0})`},
		{`{% macro each() %}{% for i in l %}{{ caller(i) }}{% endfor %}{% endmacro %}{% call(x) each() %}[{{ x }}]{% endcall %}`, `[3][1][2]`},
		{`{% macro f(k) %}{{ 1 if k < 2 else k * f(k - 1) | int }}{% endmacro %}{{ f(6) }} {{ f.arguments }}`, `720 ('k',)`},
	},
	"other templates": {
		{`{% for item in 'ab' %}{% include 'part' %}{% include 'part' without context %}{% endfor %}{{ leaked is defined }}`, `<a><nothing><b><nothing>False`},
		{`{% include 'absent' ignore missing %}{% include ['absent', 'part'] %}`, `<nothing>`},
		{`{% set mine = 1 %}{% import 'lib' as a %}{% from 'lib' import sees with context %}{% set mine = 2 %}{{ a.sees() }} {{ sees() }} {{ a }}`, `none 1 body`},
		{`{% import 'lib' as a %}{% do a.shared.append(1) %}{% import 'lib' as b %}{{ b.shared, b._hidden is defined, b.part is defined }}`, `([1], False, False)`},
		{`{% extends 'middle' %}{% set title = 'T' %}dropped{% block inner %} child{% endblock %}{% block row %}({{ n }}){% endblock %}`, `T[main child+middle](1)(2)`},
		{`{% block a %}A{% endblock %}{{ self.a() }}`, `AA`},
	},
	"text": {
		{"a  {#- c -#}  b {{- 1 -}} \n c\r\n{%+ raw -%} {{ x }} {%- endraw %}\n", "ab1c\n{{ x }}"},
		{`{% filter replace('a', 'o') | title %}bad data{% endfilter %}{% print 1, 2 %}`, `Bod Doto12`},
		{`{% autoescape true %}{{ n ~ '<' ~ '<' | safe }}{% set b %}<{% endset %}{{ b }}{% endautoescape %}{{ '<' }}`, `3&lt;<<<`},
		{`ok{% if false %}{{ 1 | sparkle }}{% endif %}`, `ok`},
	},
}

func TestLanguage(t *testing.T) {
	for topic, list := range examples {
		t.Run(topic, func(t *testing.T) {
			for _, e := range list {
				if got, err := render(t, e.source); err != nil || got != e.want {
					t.Errorf("%s\n got %q, %v\nwant %q", e.source, got, err, e.want)
				}
			}
		})
	}
}

func TestOptions(t *testing.T) {
	for _, c := range []struct {
		options      jinja.Options
		source, want string
	}{
		{jinja.Options{KeepTrailingNewline: true}, "a\n", "a\n"},
		{jinja.Options{NewlineSequence: "\r\n"}, "a\n{{ 'b\nc' }}\rd", "a\r\nb\r\nc\r\nd"},
		{jinja.Options{TrimBlocks: true, LstripBlocks: true}, "  {% if 1 %}\n a\n  {# c #}\n  {%+ endif +%}\nb", " a\n  \nb"},
		{jinja.Options{LineStatementPrefix: "%", LineCommentPrefix: "##"}, " % for i in [1,\n2]:\n{{ i }} % ## gone\n% endfor", "1 %\n2 %\n"},
		{jinja.Options{VariableStart: "<<", VariableEnd: ">>", BlockStart: "<", BlockEnd: ">"}, "<if 1><< 2 >>{{ 3 }}<endif>", "2{{ 3 }}"},
	} {
		if got, err := renderWith(t, c.source, c.options, jinja.Environment{}); err != nil || got != c.want {
			t.Errorf("%q\n got %q, %v\nwant %q", c.source, got, err, c.want)
		}
	}
}

func TestAllowUndefined(t *testing.T) {
	lenient := jinja.Environment{AllowUndefined: true}
	got, err := renderWith(t, `[{{ x }}]{{ x or 1 }}{% for i in d.x %}!{% endfor %}{{ x | length }}`, jinja.Options{}, lenient)
	if err != nil || got != "[]10" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := renderWith(t, `{{ x.y }}`, jinja.Options{}, lenient); err == nil {
		t.Error("an undefined value had an attribute")
	}
}
