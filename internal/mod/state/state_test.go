package state_test

import (
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/state"
	"github.com/brine-cm/brine/internal/mod/test"
	"github.com/brine-cm/brine/internal/value"
)

func newEnv(t *testing.T, grains, pillar string) *decl.Env {
	return decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{state.Module, test.Module}, Grains: grains, Pillar: pillar, Files: map[string]string{
		"top.sls":  "base: {'*': [a, b]}",
		"a.sls":    "a-{{ pillar.get('p', 0) }}: test.succeed_with_changes",
		"b.sls":    "b: test.nop\nc: {test.nop: [{require: [b]}]}\nd: test.nop",
		"fail.sls": "f: test.fail_without_changes",
	}})
}

// brief gives the return code, then each state's ID and result, or else the value.
func brief(t *testing.T, env *decl.Env, words ...string) string {
	result, err := decltest.Call(t, env, words[0], words[1:]...)
	if err != nil {
		return err.Error()
	}
	parts := []string{value.Str(value.Int(result.Retcode))}
	byTag, _ := result.Value.(*value.Map)
	for tag := range byTag.Fields() {
		if strings.Contains(tag, "_|-") {
			parts = append(parts, strings.Split(tag, "_|-")[1]+"="+value.Str(byTag.Map(tag).Get("result")))
		}
	}
	if len(parts) == 1 {
		parts = append(parts, value.Repr(result.Value))
	}
	return strings.Join(parts, " ")
}

func TestFunctions(t *testing.T) {
	env := newEnv(t, "", "")
	for line, want := range map[string]string{
		"state.apply":                           "0 a-0=True b=True c=True d=True",
		"state.apply|a|pillar={p: 1}|test=True": "0 a-1=None",
		"state.apply|a|Test=True":               "0 a-0=None",
		"state.test|a":                          "0 a-0=None",
		"state.apply|fail":                      "2 f=False",
		"state.apply|fail|mock=True":            "0 f=True",
		"state.apply|gone":                      `1 ["No matching sls found for 'gone' in env 'base'"]`,
		"state.apply|a|localconfig=xy":          "Passed invalid arguments to state.apply: the argument 'localconfig' is not supported by Brine",
		"state.highstate|whitelist=a":           "0 a-0=True",
		"state.highstate|exclude=b":             "0 a-0=True",
		"state.top|gone.sls":                    "2 states=False",
		"state.sls_id|c|b":                      "0 b=True c=True",
		"state.sls_id|z|b":                      "No matches for ID 'z' found in SLS 'b' within saltenv 'base'",
		"state.single|test.nop|n":               "0 n=True",
		"state.high|{h: {test: [nop]}}":         "0 h=True",
		"state.template_str|t: test.nop":        "0 t=True",
		"state.show_top":                        "0 {'base': ['a', 'b']}",
		"state.show_states":                     "0 ['a', 'b']",
		"state.sls_exists|gone":                 "0 False",
		"state.id_exists|b,d|b":                 "0 True",
		"state.running":                         "0 []",
	} {
		if got := brief(t, env, strings.Split(line, "|")...); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestAPillarErrorStopsEveryRun(t *testing.T) {
	env := newEnv(t, "", "_errors: [broken]")
	for _, line := range []string{"state.apply", "state.sls|a|pillar={p: 1}", "state.single|test.nop|n", "state.high|{h: {test: [nop]}}", "state.show_sls|a"} {
		if got := brief(t, env, strings.Split(line, "|")...); got != "5 ['Pillar failed to render with the following messages:', 'broken']" {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func TestWhatIsDisabledDoesNotRun(t *testing.T) {
	env := newEnv(t, "state_runs_disabled: [a.*, test.nop, highstate]", "")
	for line, want := range map[string]string{"state.sls|a": `1 ['The state file "a"`, "state.sls|b": "2 b=False", "state.apply": "0 {'name': 'Salt highstate run is disabled"} {
		if got := brief(t, env, strings.Split(line, "|")...); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}
