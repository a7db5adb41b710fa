package match

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func TestFunctions(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}, Grains: "{roles: [web], ipv4: [10.0.0.1]}", Pillar: "{url: 'http://a'}"})
	decltest.Expect(t, env, `
		match.glob | so* => True
		match.glob | so* | minion_id=db1 => False
		match.pcre | s.l => True
		match.list | a,solo => True
		match.grain | roles:w* => True
		match.grain_pcre | roles:(db|mail) => False
		match.pillar | url,http://a | delimiter=, => True
		match.pillar_pcre | url:h.*a => True
		match.ipcidr | 10.0.0.0/8 => True
		match.compound | G@roles:web and not db* => True
		match.compound | not G@roles => False
		match.filter_by | {db*: 1, 'G@roles:web': {a: 1}} | merge={b: 2} => {'a': 1, 'b': 2}
		match.filter_by | {db*: 1, default: {a: 1}} | merge={b: 2} => {'a': 1}
		match.filter_by | {'roles:db': 1} | grain => None
		match.filter_by | {solo: 1} | grains => error: unknown target type
		match.filter_by | {solo: 1} | merge={b: 2} => error: cannot merge
		match.search_by | {a: [x], b: [x, so*], c: solo} => ['b', 'c']
		match.search_by | {a: [x]} => None
		match.ifelse | db* | 1 | False | 2 | so* | 3 | 4 => 3
		match.ifelse | db* | 1 | 2 => 2
		match.ifelse | db* | 1 => error: odd number
	`)
}
