package jinja_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/jinja"
)

// cause returns an error's message without its place.
func cause(err error) string {
	if located, ok := errors.AsType[*diag.Error](err); ok {
		return located.Cause.Error()
	}
	return ""
}

func TestErrorsSayWhereAndWhy(t *testing.T) {
	for _, c := range []struct {
		source       string
		line, column int
		want         string
	}{
		{"a\n é {{ hsots }}", 2, 7, "'hsots' is undefined; did you mean 'hosts'?"},
		{"{{ hosts[0].nane }}", 1, 13, "'dict object' has no attribute 'nane'; did you mean 'name'?"},
		{"{{ s.splt() }}", 1, 6, "'str object' has no attribute 'splt'; did you mean 'split'?"},
		{"{{ l[7] }}", 1, 6, "list object has no element 7"},
		{"{{ s.__class__ }}", 1, 6, "'str object' has no attribute '__class__'"},
		{"{% for i in [] %}{{ i | lengt }}{% endfor %}", 1, 25, "No filter named 'lengt'; did you mean 'length'?"},
		{"{{ 1 if n is defnied }}", 1, 14, "No test named 'defnied'; did you mean 'defined'?"},
		{"{{ s | indent(widht=2) }}", 1, 8, "indent() got an unexpected keyword argument 'widht'; did you mean 'width'?"},
		{"{% from 'lib' import prot %}{{ prot }}", 1, 32, "the template 'lib' does not export the requested name 'prot'; did you mean 'port'?"},
		{"{% macro m(name) %}{% endmacro %}{{ m(nane=1) }}", 1, 37, "macro 'm' takes no keyword argument 'nane'; did you mean 'name'?"},
		{"{{ s + 1 }}", 1, 6, "unsupported operand type(s) for +: 'str' and 'int'"},
		{"{% for i in none %}{% endfor %}", 1, 13, "'NoneType' object is not iterable"},
		{"{% for k in d %}{% do d.pop(k) %}{% endfor %}", 1, 4, "dictionary changed size during iteration"},
		{"{% set a, b = l %}", 1, 8, "too many values to unpack (expected 2)"},
		{"{{ s.translate(1) }}", 1, 6, "translate() needs a mapping, not int"},
		{"{{ l is filter }}", 1, 9, "unhashable type: 'list'"},
		{"{% set d.a = 1 %}", 1, 8, "cannot assign attribute on non-namespace object"},
		{"{% import 'absent' as a %}", 1, 11, "template not found: absent"},
		{"{% inclde 'part' %}", 1, 4, "unknown tag 'inclde'; did you mean 'include'?"},
		{"{% if 1 %}\n{% endfor %}", 2, 4, "unknown tag 'endfor' where the 'if' of line 1 needs 'endif'"},
		{"{% endif %}", 1, 4, "unknown tag 'endif': no block is open here"},
		{"\n{% for i in l %}\n\n", 2, 4, "unexpected end of template: this 'for' needs 'endfor'"},
		{"${#list[@]}", 1, 2, "missing end of comment tag: expected '#}'"},
		{"{{ n", 1, 1, "unexpected end of template: this tag is never closed"},
		{"{{ 'a }}", 1, 4, "this string is never closed"},
		{"{{ [1) }}", 1, 6, "unexpected ')', expected ']'"},
		{"{{ [x for x in l] }}", 1, 7, "expected ',' or ']', got 'for'"},
		{"{% break %}", 1, 4, "'break' and 'continue' only work inside a for loop"},
	} {
		_, err := render(t, c.source)
		located, ok := errors.AsType[*diag.Error](err)
		if want := (diag.Position{File: "main", Line: c.line, Column: c.column}); !ok || located.At != want || cause(err) != c.want {
			t.Errorf("%s\n got %v\nwant %d:%d: %s", c.source, err, c.line, c.column, c.want)
		}
	}
}

func TestErrorsShowTheChain(t *testing.T) {
	for source, want := range map[string]string{
		"{% from 'faulty' import divide %}\n{% macro m() %}{{ divide(0) }}{% endmacro %}\n{{ m() }}": `faulty:2: division by zero
    2 | {{ 1 / n }}{% endmacro %}
      |      ^
  called from main:2
  called from main:3`,
		"\n{% include 'broken' ignore missing %}": `broken:2: expected an expression, got the end of the print statement
    2 | {{ 1 + }}
      |        ^
  loaded from main:2`,
		"{% extends 'abstract' %}": `abstract:1: required block 'body' not found
    1 | {% block body required %}{% endblock %}
      |    ^
  extended by main:1`,
	} {
		if _, err := render(t, source); err == nil || err.Error() != want {
			t.Errorf("got\n%v\nwant\n%s", err, want)
		}
	}
}

// growing runs a statement many times over ns.v.
func growing(start, next, times, use string) string {
	return "{% set ns = namespace(v=" + start + ") %}{% for i in range(" + times + ") %}{% set ns.v = " + next + " %}{% endfor %}" + use
}

func TestLimits(t *testing.T) {
	const text, items, depth, recursion = "limit of 64 MiB", "items", "deep", "recursion"
	shared := func(use string) string { return growing("[1]", "[ns.v, ns.v]", "60", use) }
	for _, c := range []struct{ source, want string }{
		{`{{ 'x' * 10 ** 12 }}`, text},
		{`{{ 'x'.center(10 ** 30) }}`, text},
		{`{{ '%999999999999s' % 1 }}`, text},
		{`{{ '{:0999999999999,}'.format(1) }}`, text},
		{`{{ '%.999999999f' % 1 }}`, "precision"},
		{`{% set x = 'x' * 100000 %}{{ x.replace('x', x) }}`, text},
		{`{% set x = 'x' * 100000 %}{{ x | join(x) }}`, text},
		{`{{ ('x\n' * 100000) | indent(100000) }}`, text},
		{`{{ [s * 100000] * 100000 }}`, text},
		{`{% set x = s * 100000 %}{% for i in range(100000) %}{{ x }}{% endfor %}`, text},
		{growing("'x'", "ns.v ~ ns.v", "60", ""), text},
		{`{{ [0] * 10 ** 12 }}`, items},
		{`{{ range(100001) }}`, items},
		{`{{ l | batch(10 ** 12, 0) | list }}`, items},
		{`{% for i in range(60) %}{% do l.extend(l) %}{% endfor %}`, items},
		{growing("[0]", "ns.v + ns.v", "60", ""), items},
		{shared("{{ ns.v }}"), items},
		{shared("{{ ns.v | tojson }}"), items},
		{growing("(1,)", "(ns.v, ns.v)", "60", "{{ {ns.v: 1} }}"), items},
		{`{{ 9 ** (9 ** 9) }}`, "bits"},
		{growing("3", "ns.v * ns.v", "60", ""), "bits"},
		{growing("[]", "[ns.v]", "5000", "{{ ns.v }}"), depth},
		{growing("0", "namespace(v=ns.v)", "5000", "{{ ns }}"), depth},
		{`{% set a, b = [], [] %}{% do a.extend([a, a]), b.extend([b, b]) %}{{ a == b }}`, depth},
		{`{% do l.append(l) %}{{ l | tojson }}`, "contains itself"},
		{growing("l", "ns.v | map('int')", "5000", "{{ ns.v | list }}"), recursion},
		{`{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}`, recursion},
		{`{% for i in l recursive %}{{ loop(l) }}{% endfor %}`, recursion},
		{`{% block b %}{{ self.b() }}{% endblock %}`, recursion},
		{`{% include 'endless' %}`, recursion},
		{`{% include 'circular' %}`, recursion},
		{"{{ " + strings.Repeat("(", 100000), depth},
		{"{{ " + strings.Repeat("-", 100000), depth},
		{"{{ 1" + strings.Repeat(" + 1", 100000) + " }}", depth},
		{strings.Repeat("{% if 1 %}", 100000), depth},
		{`{% set x = 'x' * 1000000 %}{% for i in range(100000) %}{% do l.append(x ~ i) %}{% endfor %}`, "memory"},
	} {
		if _, err := render(t, c.source); !strings.Contains(cause(err), c.want) {
			t.Errorf("%.200s\n got %v\nwant %s", c.source, err, c.want)
		}
	}
}

func TestGarbageIsNotHeldMemory(t *testing.T) {
	got, err := render(t, growing("''", "ns.v ~ 'x' * 100", "4000", "{{ ns.v | length }}"))
	if err != nil || got != "400000" {
		t.Errorf("got %q, %v", got, err)
	}
}

const endlessLoop = `{% for i in l %}{% for j in range(100000) %}{% endfor %}{% do l.append(i) %}{% endfor %}`

func TestStepsAreLimited(t *testing.T) {
	for _, source := range []string{
		endlessLoop,
		`{% macro m(k) %}{% if k %}{{ m(k - 1) }}{{ m(k - 1) }}{% endif %}{% endmacro %}{{ m(60) }}`,
		`{% set ns = namespace(a=[], b=[]) %}{% for i in range(60) %}{% set ns.a, ns.b = [ns.a, ns.a], [ns.b, ns.b] %}{% endfor %}{{ ns.a == ns.b }}`,
		`{{ 0 in l | slice(10 ** 15) }}`,
	} {
		_, err := renderWith(t, source, jinja.Options{}, jinja.Environment{MaxSteps: 200_000})
		if cause(err) != "the template takes more than the limit of 200000 steps" {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestCancellationStopsARender(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := mustParse(t, endlessLoop).Render(ctx, nil, variables(t)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func mustParse(t testing.TB, source string) *jinja.Template {
	t.Helper()
	template, err := jinja.Parse("main", source, jinja.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return template
}
