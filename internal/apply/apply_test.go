package apply_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brine-cm/brine/internal/apply"
	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/cmd"
	"github.com/brine-cm/brine/internal/mod/test"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/top"
	"github.com/brine-cm/brine/internal/value"
)

type probeArgs struct {
	Name    string `arg:"name"`
	Command string `arg:"command"`
}

// probe runs a command as modules such as pkg do, and reports its output. It has no umask or runas of its own.
var probe = decl.State[probeArgs]{Name: "probe.run", Plan: func(ctx context.Context, h decl.Reader, a probeArgs) (decl.Plan, error) {
	exit, err := h.Probe(ctx, host.Command{Args: []string{"sh", "-c", a.Command}, Dir: "/"})
	return decl.Satisfied("%s", strings.TrimSpace(exit.Stdout)), err
}}

func newEnv(t testing.TB, sls, config string) *decl.Env {
	modules := []decl.Module{cmd.Module, test.Module, {Defs: []decl.Def{&probe}}}
	return decltest.NewEnv(t, decltest.Setup{Modules: modules, Files: map[string]string{"main.sls": sls}, Config: config})
}

func run(t testing.TB, env *decl.Env, o apply.Options) apply.Results {
	t.Helper()
	high, err := compile.Load(t.Context(), env, []top.Ref{{SaltEnv: "base", SLS: "main"}})
	if err != nil {
		t.Fatal(err)
	}
	g, err := high.Graph(nil)
	if err != nil {
		t.Fatal(err)
	}
	results, err := apply.Run(t.Context(), env, g, o)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestTheLastState(t *testing.T) {
	const targets = "same: test.nop\nchanged: test.succeed_with_changes\nbad: test.fail_without_changes\n"
	for args, want := range map[string]string{
		"require: [same, bad]":                                         "False One or more requisite failed: main.bad",
		"require_any: [same, bad]":                                     "True Success!",
		"require: [sume]":                                              "False The following requisites were not found:\n  main.sls:4: the require 'id: sume' matches no state; did you mean 'same'?",
		"watch: [same, changed]":                                       "True Watch statement fired.",
		"watch: [changed], unless: 'true'":                             "True unless condition is true",
		"onchanges: [same]":                                            "True State was not run because none of the onchanges reqs changed",
		"onchanges_any: [bad, changed]":                                "True Success!",
		"onfail: [same, bad]":                                          "True Success!",
		"onfail_all: [same, bad]":                                      "True State was not run because onfail req did not change",
		"listen: [changed]":                                            "True Watch statement fired.",
		"listen: [gone]":                                               "False main.sls:4: the listen 'id: gone' matches no state",
		"onlyif: [{fun: test.false}], creates: /gone":                  "True onlyif condition is false\nCreates files not found",
		"onlyif: 'test $PWD = /', cwd: /":                              "True Success!",
		"onlyif: [{fun: test.nosuchthing}]":                            "False main.sls:4: onlyif: 'test.nosuchthing' is not available.",
		"check_cmd: ['true', 'false']":                                 "False check_cmd determined the state failed",
		`comment: '__slot__:salt:test.arg("a, b", k=(c)).args.0 ~ /d'`: "True a, b/d",
		"comment: '__slot__:salt:test.echo('":                          "False main.sls:4: comment: a slot must be written __slot__:salt:module.function(arguments)",
	} {
		results := run(t, newEnv(t, targets+"last: {test.succeed_without_changes: [{"+args+"}]}", ""), apply.Options{})
		last := results[len(results)-1]
		if got := value.Str(last.Verdict.Value()) + " " + last.Comment; got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}

func TestAPendingChangeDoesNotFireOnfail(t *testing.T) {
	results := run(t, newEnv(t, "a: test.succeed_with_changes\nb: {test.succeed_with_changes: [{onfail: [a]}]}", ""), apply.Options{Dry: true})
	if results[0].Verdict != decl.Pending || results[1].Changed() {
		t.Error(value.Repr(results.Value()))
	}
}

func TestRetryWaitsBetweenAttempts(t *testing.T) {
	env := newEnv(t, "a: {test.fail_without_changes: [{retry: {attempts: 3, interval: 10}}]}", "")
	synctest.Test(t, func(t *testing.T) {
		if r := run(t, env, apply.Options{})[0]; r.Duration != 20*time.Second || strings.Count(r.Comment, "Attempt") != 2 {
			t.Errorf("%v: %s", r.Duration, r.Comment)
		}
	})
}

func TestParallelStatesOverlap(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	results := run(t, newEnv(t, fmt.Sprintf(`
make: {cmd.run: [{name: mkfifo %s}]}
read: {cmd.run: [{name: cat %[1]s}, {parallel: true}, {timeout: 60}]}
write: {cmd.run: [{name: echo hi >%[1]s}, {parallel: true}, {timeout: 60}]}
after: {test.nop: [{onchanges: [read]}]}`, pipe), ""), apply.Options{})
	if results.Failed() || results[1].Changes.Text("stdout") != "hi" || results[3].Comment != "Success!" {
		t.Error(value.Repr(results.Value()))
	}
}

func TestUmaskLastsForOneState(t *testing.T) {
	results := run(t, newEnv(t, "a: {probe.run: [{command: umask}, {umask: '057'}]}\nb: {probe.run: [{command: umask}]}", ""), apply.Options{})
	if results[0].Comment != "0057" || results[1].Comment == "0057" {
		t.Error(value.Repr(results.Value()))
	}
}

func TestRunAsCoversAModulesCommands(t *testing.T) {
	testenv.NeedRoot(t)
	if r := run(t, newEnv(t, "a: {probe.run: [{command: id -un}, {runas: nobody}]}", ""), apply.Options{})[0]; r.Comment != "nobody" {
		t.Error(r.Comment)
	}
}

func TestGlobalConditions(t *testing.T) {
	env := newEnv(t, "a: test.nop\nb: {cmd.run: [{name: 'false'}]}", "global_state_conditions: {'*': [solo], cmd: [other]}")
	if results := run(t, env, apply.Options{}); results[0].Verdict != decl.Succeeded || results[1].Verdict != decl.Pending {
		t.Error(value.Repr(results.Value()))
	}
}

type eventLog []string

func (l *eventLog) SendEvent(_ context.Context, tag string, data *value.Map) error {
	*l = append(*l, tag+" "+data.Map("ret").Text("__id__"))
	return nil
}

func TestEvents(t *testing.T) {
	env := newEnv(t, "a: {test.nop: [{fire_event: true}, {name: n}]}\nb: {test.nop: [{fire_event: x/y}]}\nc: test.nop", "state_events: true")
	var events eventLog
	env.Master, env.JID = &events, "1"
	run(t, env, apply.Options{})
	if want := []string{"salt/state_result/1/solo/n a", "salt/state_result/1/solo/x/y b", "salt/job/1/prog/solo/2 c"}; !slices.Equal(events, want) {
		t.Errorf("got %q", events)
	}
}

func TestASubsetResumesFromStoredResults(t *testing.T) {
	mark := filepath.Join(t.TempDir(), "mark")
	env := newEnv(t, "a: {cmd.run: [{name: touch "+mark+"}]}\nb: {test.nop: [{onchanges: [a]}]}\nc: test.nop", "")
	results := run(t, env, apply.Options{
		Wanted: func(s *compile.State) bool { return s.ID == "b" },
		Around: func(s *compile.State, run func() *apply.Result) *apply.Result {
			if s.ID != "a" {
				return run()
			}
			return &apply.Result{State: s, Outcome: decl.Outcome{Verdict: decl.Succeeded, Changes: value.MapOf("stored", true), Extra: value.NewMap()}}
		},
	})
	if _, err := os.Stat(mark); err == nil || len(results) != 2 || results[1].Comment != "Success!" {
		t.Error(value.Repr(results.Value()))
	}
}

// chain is n states, each of which needs the next, by ID, by glob and in reverse.
func chain(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "s%d-x:\n  test.nop:\n", i)
		if i < n-1 {
			fmt.Fprintf(&b, "    - require: [{test: s%d-x}]\n    - watch: [{test: 's%[1]d-*'}]\n", i+1)
		}
		if i > 0 {
			fmt.Fprintf(&b, "    - require_in: [{test: s%d-x}, {test: s0-x}]\n", i-1)
		}
	}
	return b.String()
}

func TestALongChain(t *testing.T) {
	if results := run(t, newEnv(t, chain(10_000), ""), apply.Options{}); results.Failed() || results[0].State.ID != "s9999-x" {
		t.Errorf("%s ran first", results[0].State.ID)
	}
}

func BenchmarkCompileAndApply(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			env := newEnv(b, chain(n), "")
			b.ReportAllocs()
			for b.Loop() {
				run(b, env, apply.Options{}).Value()
			}
		})
	}
}
