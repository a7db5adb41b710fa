package converge_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/readset"
)

// valuesRead describes what was read whole, without the keys that every run reads.
func valuesRead(o outcome) string {
	var described []string
	for _, v := range o.GetReads().GetValues() {
		read := decl.Read{Kind: decl.ReadKind(v.GetKind()), Key: string(v.GetKey())}
		if (read.Kind == decl.ReadPillar || read.Kind == decl.ReadGrain) && !slices.Contains([]string{"test", "state_runs_disabled", "_errors"}, read.Key) {
			described = append(described, readset.Describe(read))
		}
	}
	return strings.Join(described, ", ")
}

func TestATemplateRecordsOnlyTheKeysThatItReads(t *testing.T) {
	const mapFile = `{% import_yaml 'defaults.yaml' as defaults %}
{% set app = salt['grains.filter_by'](defaults, merge=salt['pillar.get']('app:lookup'), base='default') %}`
	for template, want := range map[string]string{
		"{{ pillar.app.port }}":                                       "pillar app:port",
		"{{ pillar['app']['port'] }}":                                 "pillar app:port",
		"{{ pillar.get('app', {}).get('gone', 1) }}":                  "pillar app:gone",
		"{{ salt['pillar.get']('app:port') }}":                        "pillar app:port",
		"{{ salt.pillar.get('gone:port', 1) }}":                       "pillar gone",
		"{{ salt['pillar.item']('app:port') | length }}":              "pillar app:port",
		"{{ salt['pillar.get']('app', {}, merge=True).port }}":        "pillar app",
		"{{ 'port' in pillar.app }}":                                  "pillar app:port",
		"{{ pillar.app is defined }}":                                 "",
		"{% for key in pillar.app %}x{% endfor %}":                    "pillar app",
		"{{ pillar | length }}":                                       "the whole pillar",
		"{{ pillar | traverse('app:port') }}":                         "pillar app:port",
		"{{ grains.os_family }}":                                      "grain os_family",
		"{{ salt['grains.get']('site:rack') }}":                       "grain site:rack",
		"{{ salt['grains.filter_by']({'Debian': 1}) }}":               "grain os_family",
		"{{ salt['pillar.filter_by']({'80': 1}, 'app:port') }}":       "pillar app:port",
		"{{ salt['config.get']('site:rack') }}":                       "grain site:rack",
		"{{ salt['config.get']('app:port') }}":                        "grain app, pillar app:port",
		"{% from 'map.jinja' import app %}{{ app.user }}":             "grain os_family, pillar app:lookup",
		"{% from 'map.jinja' import app with context %}{{ app.pkg }}": "grain os_family, pillar app:lookup",
	} {
		for place, files := range map[string][]string{
			"sls":  {"a.sls", "# " + template + "\na: test.nop"},
			"file": {"a.sls", "a: {file.managed: [name: $DIR/a, source: salt://a, template: jinja]}", "a", template},
		} {
			t.Run(place, func(t *testing.T) {
				m := newBareMinion(t, append(files, "map.jinja", mapFile, "defaults.yaml", "{default: {user: a}, Debian: {pkg: b}}")...)
				m.pillar, m.grains = "{app: {port: 80, lookup: {user: c}}, other: 1}", "{os_family: Debian, site: {rack: 1, row: 2}}"
				// The second job runs no state, and so reports what the baseline remembers.
				for _, o := range []outcome{m.call("state.apply").failure(""), m.push().ran("")} {
					if got := valuesRead(o); got != want || o.GetReads().GetOpaque() != "" {
						t.Errorf("%s read %q and called %q, want %q", template, got, o.GetReads().GetOpaque(), want)
					}
				}
			})
		}
	}
}
