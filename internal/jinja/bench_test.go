package jinja_test

import (
	"testing"

	"github.com/brine-cm/brine/internal/jinja"
)

// stateFile is like an ordinary SLS file.
const stateFile = `{% from 'lib' import port with context %}
{% set defaults = {'user': 'www', 'mode': '0644', 'options': {'workers': 4}} %}
{% do defaults.update(d) %}
{% macro requires(names) %}
    - require:
{%- for name in names %}
      - pkg: {{ name }}
{%- endfor %}
{%- endmacro %}
{% for host in hosts | sort(attribute='name') if host.cpu > 0 %}
/etc/app/{{ host.name | lower }}.conf:
  file.managed:
    - user: {{ defaults.get('user', 'root') }}
    - mode: '{{ defaults.mode }}'
    - contents: {{ '%s:%d' % (host.dc, port + loop.index) }}
    - context: {{ defaults.options | tojson }}
{{- requires(s.split()) }}
{% endfor %}
`

func BenchmarkParse(b *testing.B) {
	b.SetBytes(int64(len(stateFile)))
	b.ReportAllocs()
	for b.Loop() {
		mustParse(b, stateFile)
	}
}

func BenchmarkRender(b *testing.B) {
	for name, source := range map[string]string{
		"small":      "port = {{ n }}\nname = {{ hosts[0].name }}\n",
		"state file": stateFile,
		"1000 lines": "{% for i in range(1000) %}file-{{ i }}: {{ d.b + i }} {{ s | upper }}\n{% endfor %}",
	} {
		b.Run(name, func(b *testing.B) {
			template, env, vars := mustParse(b, source), &jinja.Environment{Loader: loadFile}, variables(b)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := template.Render(b.Context(), env, vars); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
