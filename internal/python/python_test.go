package python_test

import (
	"context"
	"errors"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/slsutil"
	"github.com/brine-cm/brine/internal/mod/test"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

// newEnv returns a job whose extensions have been synced.
func newEnv(t *testing.T, pool *python.Pool, config string, extensions map[string]string) *decl.Env {
	t.Helper()
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{test.Module, slsutil.Module}, Config: config})
	if !strings.Contains(config, "python_executable") {
		env.Config.Python = testenv.NeedPython(t, "json")
	}
	decltest.WriteTree(t, env.Config.ExtensionModules, extensions)
	t.Cleanup(pool.Attach(t.Context(), env, python.Modules))
	return env
}

func call(t *testing.T, env *decl.Env, name string, args ...value.Value) (value.Value, error) {
	result, err := env.Call(t.Context(), decl.FromState, name, value.Positional(args...))
	return result.Value, err
}

func expect(t *testing.T, env *decl.Env, want, name string, args ...value.Value) {
	t.Helper()
	if got, err := call(t, env, name, args...); err != nil || value.Str(got) != want {
		t.Errorf("%s gave %s and %v, want %s", name, value.Repr(got), err, want)
	}
}

const faulty = `import ctypes, os, subprocess, sys
def fine(): return "fine"
def raises(): return {}["key"]
def exits(): sys.exit(3)
def dies(): os._exit(7)
def segfaults(): ctypes.string_at(0)
def hangs(): subprocess.run(["sleep", "1000"])
def loops():
    data = []
    data.append(data)
    return data
def recurses(): return __salt__["slsutil.renderer"](string="{{ salt['m.recurses']() }}")
def dies_within(): return __salt__["slsutil.renderer"](string="{{ salt['m.dies']() }}")
def noisy():
    print("a line of noise")
    return os.system("echo more noise; cat") + len(sys.stdin.read())
`

func TestAFailureCostsOnlyItsCall(t *testing.T) {
	env := newEnv(t, new(python.Pool), "", map[string]string{"modules/m.py": faulty})
	for function, want := range map[string][]string{
		"raises":      {"m.py:3: KeyError: 'key'"},
		"exits":       {"m.py:4: SystemExit: 3"},
		"dies":        {"m.py:5: Python crashed (exit status 7)"},
		"segfaults":   {"m.py:6: Python crashed (signal: segmentation fault"},
		"loops":       {"m.py:8:", "contains itself"},
		"recurses":    {"m.py:12:", "more than 32 deep"},
		"dies_within": {"m.py:5: Python crashed"},
	} {
		_, err := call(t, env, "m."+function)
		testenv.WantError(t, err, want...)
		expect(t, env, "fine", "m.fine")
	}
	expect(t, env, "0", "m.noisy")
	if _, err := call(t, env, "m.fine", value.Int(1)); !errors.As(err, new(*decl.InvocationError)) {
		t.Errorf("a surplus argument gave %v", err)
	}
	env.Config.PythonTimeout = time.Second
	_, err := call(t, env, "m.hangs")
	testenv.WantError(t, err, "m.py:7:", "python_timeout_seconds")
	env.Config.PythonTimeout = 0
	expect(t, env, "fine", "m.fine")
}

func TestCancellingAJobStopsItsPython(t *testing.T) {
	started := filepath.Join(t.TempDir(), "started")
	env := newEnv(t, new(python.Pool), "", map[string]string{"modules/m.py": "def spin(path):\n open(path, 'w')\n while True: pass"})
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := env.Call(ctx, decl.FromState, "m.spin", value.Positional(value.String(started)))
		ended <- err
	}()
	testenv.Eventually(t, "the call has started", func() bool { return env.Host().Exists(started) })
	cancel()
	testenv.WantError(t, <-ended, "m.py:1:", "canceled")
}

func TestABrokenModuleTakesNoOtherWithIt(t *testing.T) {
	env := newEnv(t, new(python.Pool), "", map[string]string{
		"modules/a.py": "import os\nos._exit(1)", "modules/b.py": "\ndef f(:", "modules/c.py": "import no_such_library",
		"modules/d.py": "def __virtual__(): return False, 'no kettle'",
		"modules/e.py": "\ufeffdef f():\r\n return 'a.f' in __salt__\r\n",
	})
	for name, want := range map[string]string{"a.f": "a.py: Python crashed", "b.f": "b.py:2: SyntaxError", "c.f": "c.py:1: ModuleNotFoundError", "d.f": "no kettle"} {
		_, err := call(t, env, name)
		testenv.WantError(t, err, "is not available", want)
	}
	expect(t, env, "False", "e.f")
}

func TestPythonStartsOnlyWhenNeeded(t *testing.T) {
	dir := t.TempDir()
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "python"), []byte("#!/bin/sh\ntouch \"$0.ran\"\nexit 9\n"), 0o755))
	env := newEnv(t, new(python.Pool), "python_executable: "+dir+"/python", map[string]string{"modules/m.py": "def f(): pass"})
	if expect(t, env, "True", "test.ping"); env.Host().Exists(dir + "/python.ran") {
		t.Error("a built-in function started Python")
	}
	_, err := call(t, env, "m.f")
	testenv.WantError(t, err, "exit status 9")
	env = newEnv(t, new(python.Pool), "python_executable: "+dir+"/absent", map[string]string{"modules/m.py": "def f(): pass"})
	_, err = call(t, env, "m.f")
	testenv.WantError(t, err, "needs Python", "python_executable")
}

func TestOverridingABuiltInFunction(t *testing.T) {
	env := newEnv(t, new(python.Pool), "", map[string]string{"modules/mine.py": `import salt.modules.test
def __virtual__():
    return "test" if __salt__["test.true"]() else False
def echo(text): return salt.modules.test.echo(text).upper()`})
	expect(t, env, "HI", "test.echo", value.String("hi"))
	expect(t, env, "True", "test.ping")
	if env.Registry.Only(func(name string) bool { return name != "test.echo" }).HasFunction("test.echo") {
		t.Error("a disabled function is available")
	}
}

func TestJobsShareAWorkerAndNothingElse(t *testing.T) {
	const module = `import os
seen = []
def mark():
    before = [len(seen), len(__context__), "MARK" in os.environ, os.getcwd() == "/proc"]
    seen.append(1); __context__["a"] = os.environ["MARK"] = "1"; os.chdir("/proc")
    return before
def pid(): return os.getpid()`
	var pool python.Pool
	var pids []value.Value
	for range 2 {
		t.Run("job", func(t *testing.T) {
			env := newEnv(t, &pool, "", map[string]string{"modules/m.py": module})
			expect(t, env, "[0, 0, False, False]", "m.mark")
			expect(t, env, "[1, 1, True, True]", "m.mark")
			pids = append(pids, testenv.Must(call(t, env, "m.pid"))(t))
		})
	}
	if len(pids) == 2 && pids[0] != pids[1] {
		t.Errorf("the jobs ran in the processes %v", pids)
	}
}

func TestCallsAtTheSameTimeAndFromThreads(t *testing.T) {
	env := newEnv(t, new(python.Pool), "", map[string]string{"modules/m.py": `from concurrent.futures import ThreadPoolExecutor
def total(n): return sum(map(int, ThreadPoolExecutor(4).map(lambda i: __salt__["test.echo"](str(i)), range(n))))`})
	var calls sync.WaitGroup
	for range 3 {
		fork := env.Fork()
		calls.Go(func() { expect(t, fork, "1225", "m.total", value.Int(50)) })
	}
	calls.Wait()
}

func TestPythonIsOpaqueToReadSets(t *testing.T) {
	env := newEnv(t, new(python.Pool), "", map[string]string{"states/s.py": "def f(name): return dict(name=name, result=True, changes={}, comment='')"})
	env.Reads = &decl.ReadSet{}
	decltest.Run(t, env, "s.f", "name: x", false)
	testenv.Must(render.Data(t.Context(), env, render.Source{Text: "#!py\ndef run(): return {}"}, nil))(t)
	var opaque []string
	for _, read := range env.Reads.All() {
		if read.Kind == decl.ReadOpaque {
			opaque = append(opaque, read.Key)
		}
	}
	if got := strings.Join(opaque, " "); got != "#!py s.f" {
		t.Errorf("the opaque reads are %q", got)
	}
	_, err := render.Data(t.Context(), env, render.Source{Path: "web.sls", Text: "#!py\ndef run():\n  1/0"}, nil)
	testenv.WantError(t, err, "web.sls:3: ZeroDivisionError")
}

func randomValue(r *rand.Rand, depth int) value.Value {
	moment := time.Unix(r.Int64N(4e9)-2e9, r.Int64N(1e6)*1000)
	scalars := []value.Value{
		nil, value.Bool(r.IntN(2) == 0), value.Int(int64(r.Uint64()) >> r.IntN(64)), value.Float(r.NormFloat64()),
		value.IntOf(new(big.Int).Lsh(big.NewInt(r.Int64N(7)-3), uint(r.IntN(90)))), value.String(strings.Repeat("é", r.IntN(200))),
		value.String("raw \xff"), value.Bytes("\x00\xff"), value.Time{Time: moment.UTC()},
		value.Time{Time: moment.In(time.FixedZone("", 3600)), Zoned: true}, value.Time{Time: moment.UTC().Truncate(24 * time.Hour), DateOnly: true},
	}
	if depth == 0 {
		return scalars[r.IntN(len(scalars))]
	}
	m, items := value.NewMap(), []value.Value{}
	for range r.IntN(6) {
		items = append(items, randomValue(r, r.IntN(depth)))
		m.SetKey(value.Int(r.IntN(1000)), items[len(items)-1])
	}
	return []value.Value{m, value.ListOf(items...), value.TupleOf(items...)}[r.IntN(3)]
}

func TestValuesSurviveTheTrip(t *testing.T) {
	env := newEnv(t, new(python.Pool), "", map[string]string{"returners/m.py": "def same(v): return v"})
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		sent := randomValue(r, 4)
		if got, err := python.Call(t.Context(), env, python.Returners, "m.same", value.Positional(sent)); err != nil || value.Repr(got) != value.Repr(sent) {
			t.Fatalf("%s came back as %s, with %v", value.Repr(sent), value.Repr(got), err)
		}
	}
}
