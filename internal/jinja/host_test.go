package jinja_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/value"
)

// shouter is a host's type with every behaviour.
type shouter struct{}

func (*shouter) Type() string { return "shouter" }
func (*shouter) Attr(name string) (value.Value, bool) {
	return value.String(name + "!"), name != "quiet"
}
func (*shouter) Item(key value.Value) (value.Value, bool) {
	return value.ListOf(key), key == value.Int(1)
}
func (*shouter) Contains(x value.Value) bool { return x == value.String("x") }
func (*shouter) Elements() []value.Value     { return []value.Value{value.Int(4), value.Int(5)} }

func (*shouter) Call(t *jinja.Thread, args value.Args) (value.Value, error) {
	v := t.Variables().Get(value.Str(args.Positional[0]))
	return v, nil
}

func hostEnvironment() jinja.Environment {
	describe := func(_ *jinja.Thread, subject value.Value, args value.Args) (value.Value, error) {
		bound, err := jinja.Bind("describe", args, jinja.Optional("prefix", "="))
		if err != nil {
			return nil, err
		}
		data, err := jinja.Data(subject)
		return value.String(value.Str(bound[0]) + value.Repr(data)), err
	}
	moment := value.Time{Time: time.Date(2024, 3, 5, 14, 7, 9, 120000, time.UTC)}
	return jinja.Environment{
		Filters: map[string]jinja.Filter{"describe": describe, "upper": describe, "load_yaml": describe, "load_text": describe},
		Tests: map[string]jinja.Test{"short": func(_ *jinja.Thread, subject value.Value, _ value.Args) (bool, error) {
			items, err := jinja.Items(subject)
			return len(items) < 3, err
		}},
		Globals: []*value.Map{value.MapOf("host", &shouter{}, "item", "first", "moment", moment), value.MapOf("item", "second")},
	}
}

func TestHostExtensions(t *testing.T) {
	for _, e := range []example{
		{`{{ [host.a, host['b'], host[1], host.quiet is defined, 'x' in host, host | sum] }}`, `['a!', 'b!', [1], False, True, 9]`},
		{`{% for i in [7] %}{{ host('i') }}{{ host('n') }}{% endfor %}`, `73`},
		{`{{ [d.keys(), range(1), '<' | e, l | select('even')] | describe(prefix='>') }}`, `>[['b', 'a'], [0], '&lt;', [2]]`},
		{`{{ 'a' | upper }} {{ ['ab', s] | select('short') | map('describe') | join }}`, `='a' ='ab'`},
		{`{% include 'part' without context %}`, `<first>`},
		{`{% import_yaml 'part' as a %}{% set item = 1 %}{% import_text 'part' as b with context %}{{ a }}{{ b }}`, `='<first>'='<1>'`},
		{`{% load_yaml as y %}a: {{ n }}{% endload %}{% profile as 'p' %}{% set z = y %}{% endprofile %}{{ z }}`, `='a: 3'`},
		{`{{ moment.strftime('%a %-d %b %Y %I:%M %p %j %f %q%z') }} {{ '{:%F}'.format(moment) }}`, `Tue 5 Mar 2024 02:07 PM 065 000120 %q 2024-03-05`},
		{`{{ moment.replace(day=1).isoformat() }} {{ moment.date().toordinal() }} {{ moment.weekday() }} {{ moment.hour }}`, `2024-03-01T14:07:09.000120 738950 1 14`},
		{`{{ lipsum(2, false, 5, 6).split() | length }} {{ [7] | random }}`, `10 7`},
	} {
		if got, err := renderWith(t, e.source, jinja.Options{}, hostEnvironment()); err != nil || got != e.want {
			t.Errorf("%s\n got %q, %v\nwant %q", e.source, got, err, e.want)
		}
	}
}

func TestLoaderGivesGlobalsAndLearnsTheAsker(t *testing.T) {
	var asked []string
	env := &jinja.Environment{Loader: func(ctx context.Context, name string, from *jinja.Template) (jinja.Loaded, error) {
		asked = append(asked, from.Name()+">"+name)
		loaded, err := loadFile(ctx, name, from)
		loaded.Globals = value.MapOf("item", name)
		return loaded, err
	}}
	source := `{% for item in 'ab' %}{% include 'part' %}{% endfor %}{% include 'part' without context %}{% import 'lib' as lib %}`
	got, err := mustParse(t, source).Render(t.Context(), env, nil)
	if want := []string{"main>part", "main>lib", "lib>part"}; err != nil || got != "<a><b><part>" || !slices.Equal(asked, want) {
		t.Errorf("got %q, %v after asking %v", got, err, asked)
	}
}

func TestHostCanCallBackAndRecover(t *testing.T) {
	try := jinja.Func("try", func(t *jinja.Thread, args value.Args) (value.Value, error) {
		result, err := t.Call(args.Positional[0], value.Positional(value.Int(0)))
		if len(args.Positional) > 1 && err != nil {
			return t.Filter("upper", args.Positional[1], value.Args{})
		}
		return result, err
	})
	env := jinja.Environment{Globals: []*value.Map{value.MapOf("try", try)}}
	const prelude = `{% from 'faulty' import divide %}`
	if got, err := renderWith(t, prelude+`a{{ try(divide, 'b') }}{{ n }}`, jinja.Options{}, env); err != nil || got != "aB3" {
		t.Errorf("got %q, %v", got, err)
	}
	_, err := renderWith(t, prelude+`{{ try(divide) }}`, jinja.Options{}, env)
	if located, ok := errors.AsType[*diag.Error](err); !ok || located.At.File != "faulty" || len(located.Chain) != 1 {
		t.Errorf("got %v", err)
	}
}

func TestLookupsReadOnlyTheirKeys(t *testing.T) {
	pillar := value.MapOf("app", value.MapOf("port", 80, "secret", "s"), "other", 1)
	var whole []string
	pillar.Watch(func(path []string, isWhole bool) {
		if isWhole {
			whole = append(whole, strings.Join(path, ":"))
		}
	})
	source := `{% set p = pillar %}{{ p.app.port }}{{ p['app'].get('a', 1) }}{{ 'b' in p }}{{ p.c | default(2) }}{{ p is mapping }}`
	if _, err := mustParse(t, source).Render(t.Context(), nil, value.MapOf("pillar", pillar)); err != nil {
		t.Fatal(err)
	}
	if want := []string{"app:port", "app:a", "b", "c"}; !slices.Equal(whole, want) {
		t.Errorf("read %q, want %q", whole, want)
	}
}

func TestSourceMap(t *testing.T) {
	source := "{# note\n#}one\n{% for i in 'ab' -%}\n  {{ i }}\ntext\n{% endfor %}  {% include 'part' %}\n{{ 'x\\ny' }}"
	text, lines, err := mustParse(t, source).RenderMapped(t.Context(), &jinja.Environment{Loader: loadFile}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for i, line := range strings.Split(text, "\n") {
		at, _ := lines.Locate(i + 1)
		got = append(got, fmt.Sprint(strings.TrimSpace(line), "@", at))
	}
	want := strings.Fields("one@main:2 a@main:4 text@main:5 b@main:4 text@main:5 <nothing>@part:1 x@main:7 y@main:7")
	if _, excerpt := lines.Locate(2); !slices.Equal(got, want) || excerpt != "  {{ i }}" {
		t.Errorf("got %v and %q, want %v", got, excerpt, want)
	}
}

func TestTemplatesAreShareable(t *testing.T) {
	template := mustParse(t, `{% set own = [] %}{% for i in range(n) %}{% do own.append(i) %}{% endfor %}{{ own | length }}`)
	var renders sync.WaitGroup
	for n := range 8 {
		renders.Go(func() {
			if got, err := template.Render(t.Context(), nil, value.MapOf("n", n)); err != nil || got != fmt.Sprint(n) {
				t.Errorf("got %q, %v for %d", got, err, n)
			}
		})
	}
	renders.Wait()
}
