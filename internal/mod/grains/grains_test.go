package grains

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/value"
)

func newEnv(t testing.TB) (env *decl.Env, file string) {
	env = decltest.NewEnv(t, decltest.Setup{
		Modules: []decl.Module{Module}, Grains: `{os_family: Debian, roles: [db, web], site: {city: oslo}, plain: text, serialnumber: ABCDEFGH}`,
	})
	return env, filepath.Join(env.Config.Dir, "grains")
}

func TestReading(t *testing.T) {
	env, _ := newEnv(t)
	decltest.Expect(t, env, `
		grains.get | roles:1 => 'web'
		grains.has_value | site:floor => False
		grains.equals | site:city | oslo => True
		grains.item | serialnumber | sanitize=True => {'serialnumber': 'ABCDEFXX'}
		grains.filter_by | {web: w, db: d} | roles => 'd'
		grains.filter_by | {Arch: 1} => None
		grains.filter_by | {c: {a: {x: 1}}, 'Deb*': {a: {y: 2}}} | base=c | merge={a: {z: 3}} => {'a': {'x': 1, 'y': 2, 'z': 3}}
		grains.filter_by | {Debian: 1} | merge={a: 1} => error: must be a mapping
	`)
}

func TestWriting(t *testing.T) {
	env, _ := newEnv(t)
	decltest.Expect(t, env, `
		grains.append | roles | [a, b] => {'roles': ['db', 'web', 'a', 'b']}
		grains.append | plain | a => 'The key plain is not a valid list'
		grains.remove | roles | db => {'roles': ['web', 'a', 'b']}
		grains.append | site:racks | 1 => {'site': {'city': 'oslo', 'racks': [1]}}
		grains.set | plain:text | 1 => {'comment': '', 'changes': {'plain': {'text': 1}}, 'result': True}
		grains.set | roles:web | 1 => {'comment': '', 'changes': {'roles': [{'web': 1}, 'a', 'b']}, 'result': True}
		grains.delkey | site:city => {'comment': '', 'changes': {'site': {'racks': [1]}}, 'result': True}
		grains.has_value | site:city => False
	`)
}

func TestStatesConverge(t *testing.T) {
	env, file := newEnv(t)
	decltest.Converge(t, env, "grains.present", "{name: 'site:floor', value: 3}")
	decltest.Converge(t, env, "grains.absent", "{name: 'site:city', destructive: true}")
	decltest.Converge(t, env, "grains.list_present", "{name: roles, value: [web, mail]}")
	decltest.Converge(t, env, "grains.list_absent", "{name: roles, value: [db, other]}")
	decltest.Converge(t, env, "grains.append", "{name: plain, value: more, convert: true}")
	decltest.Converge(t, env, "grains.absent", "{name: os_family}")
	if refused := decltest.Run(t, env, "grains.present", "{name: site, value: flat}", false); refused.Verdict != decl.Failed {
		t.Errorf("a mapping was replaced without force: %s", refused.Comment)
	}
	want := "os_family: null\nplain:\n- text\n- more\nroles:\n- web\n- mail\nsite:\n  floor: 3\n"
	if got, _ := os.ReadFile(file); string(got) != want {
		t.Errorf("the file holds:\n%s", got)
	}
}

func TestBrokenFileIsLeftAlone(t *testing.T) {
	env, file := newEnv(t)
	const broken = "a: 1\nb: [\n"
	decltest.WriteTree(t, env.Config.Dir, map[string]string{"grains": broken})
	decltest.Expect(t, env, "grains.setval | c | 1 => error: "+file+":")
	decltest.Expect(t, env, "grains.has_value | c => False")
	if got, _ := os.ReadFile(file); string(got) != broken {
		t.Errorf("the file holds:\n%s", got)
	}
}

func TestConcurrentJobsLoseNoGrain(t *testing.T) {
	env, file := newEnv(t)
	const jobs = 8
	var group sync.WaitGroup
	for i := range jobs {
		job, name := env.Fork(), fmt.Sprint("g", i)
		group.Go(func() { decltest.Expect(t, job, fmt.Sprintf("grains.setval | %s | 1 => {'%[1]s': 1}", name)) })
	}
	group.Wait()
	if got, _ := os.ReadFile(file); strings.Count(string(got), "\n") != jobs {
		t.Errorf("the file holds:\n%s", got)
	}
}

func BenchmarkFilterBy(b *testing.B) {
	env, _ := newEnv(b)
	args := value.Positional(decltest.Map(b, "{Arch: {a: 1}, RedHat: {a: 2}, Debian: {a: 3}}"))
	for b.Loop() {
		if _, err := env.Call(b.Context(), decl.FromTemplate, "grains.filter_by", args); err != nil {
			b.Fatal(err)
		}
	}
}
