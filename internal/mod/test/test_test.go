package test

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func TestFunctions(t *testing.T) {
	decltest.Expect(t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}}), `
		test.arg | 1 | a | k=[2] => {'args': (1, 'a'), 'kwargs': {'k': [2]}}
		test.exception | boom => error: boom
		test.try | test.exception => None
		test.cross_test | test.echo | [x] => 'x'
		test.fib | -1 => error: must be from 0
		test.provider | absent => ''
		test.providers => {'test': 'test'}
		test.sleep | 0.001 => True
	`)
}

func TestStates(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}, Pillar: "{port: 1}"})
	for _, c := range []struct {
		state, args string
		dry, real   decl.Verdict
		changes     int
	}{
		{"test.nop", "{any: thing}", decl.Succeeded, decl.Succeeded, 0},
		{"test.succeed_with_changes", "", decl.Pending, decl.Succeeded, 1},
		{"test.fail_with_changes", "", decl.Pending, decl.Failed, 1},
		{"test.fail_without_changes", "", decl.Failed, decl.Failed, 0},
		{"test.configurable_test_state", "{result: maybe}", decl.Failed, decl.Failed, 0},
		{"test.check_pillar", "{integer: port}", decl.Succeeded, decl.Succeeded, 0},
		{"test.check_pillar", "{string: port}", decl.Failed, decl.Failed, 0},
	} {
		dry, real := decltest.Run(t, env, c.state, c.args, true), decltest.Run(t, env, c.state, c.args, false)
		if dry.Verdict != c.dry || real.Verdict != c.real || real.Changes.Len() != c.changes {
			t.Errorf("%s %s gave %v and %v", c.state, c.args, dry, real)
		}
	}
}

func TestThePackageProviderFollowsTheMachine(t *testing.T) {
	for family, provider := range map[string]string{"Debian": "aptpkg", "RedHat": "yumpkg"} {
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}, Grains: "os_family: " + family})
		decltest.Expect(t, env, "test.provider | pkg => '"+provider+"'")
	}
}
