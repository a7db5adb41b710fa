package roster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/brine-cm/brine/internal/builtin"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

type pillarTree struct {
	*Roster
	t   testing.TB
	dir string
}

func newPillarTree(t testing.TB, files ...string) pillarTree {
	p := pillarTree{newMineRoster(t), t, t.TempDir()}
	p.save("master", fmt.Sprintf("{root_dir: %q, pillar_roots: {base: [%[1]q]}, pillar_safe_render_error: False}", p.dir))
	p.config, p.registry = testenv.Must(config.LoadMaster(config.Source{Product: "brine", Dir: p.dir}))(t), builtin.Registry()
	p.save("top.sls", "base: {'*': [a]}")
	for i := 0; i < len(files); i += 2 {
		p.save(files[i], files[i+1])
	}
	return p
}

func (p pillarTree) save(name, text string) {
	testenv.Check(p.t, os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o755))
	testenv.Check(p.t, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644))
}

// want checks a minion's pillar, and whether it came from an earlier compile.
func (p pillarTree) want(id, role, want string, reused bool) {
	p.t.Helper()
	earlier := map[*byte]bool{}
	for _, kept := range p.pillars.candidates(pillarKey{minion: id}) {
		earlier[&kept.Packed[0]] = true
	}
	grains := value.MapOf("role", role, "fqdn", id+".example")
	served := testenv.Must(p.ServePillar(p.t.Context(), nil, id, grains, decl.PillarRequest{}))(p.t)
	if got := value.Repr(wire.Readable(served.Packed)); !strings.Contains(got, want) || earlier[&served.Packed[0]] != reused {
		p.t.Errorf("%s got %s, reused: %v; want %s, reused: %v", id, got, earlier[&served.Packed[0]], want, reused)
	}
}

func TestACompileServesMinionsThatItCannotTellApart(t *testing.T) {
	p := newPillarTree(t, "top.sls", "base: {'*': [a], 'db* and G@role:db': [b]}", "a.sls", "role: {{ salt['grains.get']('role') }}", "b.sls", "key: 1")
	p.want("web1", "web", "{'role': 'web'}", false)
	p.want("web2", "web", "{'role': 'web'}", true)
	p.want("db1", "db", "{'role': 'db', 'key': 1}", false)
	p.want("web2", "db", "{'role': 'db'}", false)
	p.want("db2", "db", "{'role': 'db', 'key': 1}", true)
	p.want("web1", "db", "{'role': 'db'}", true)
}

func TestACompileThatReadTheIDStaysWithItsMinion(t *testing.T) {
	for _, reads := range []string{
		"grains.id", "opts.id", "opts.grains.id", "opts.grains.fqdn", "salt['config.get']('id')", "salt['grains.items']().id", "grains | json", "opts | json",
		"(grains.values() | list)[-1]", "opts.copy().id", "'web1' if salt['match.glob']('web1') else 'web2'",
	} {
		t.Run(reads, func(t *testing.T) {
			p := newPillarTree(t, "a.sls", "me: |\n  {{ "+reads+" }}")
			p.want("web1", "web", "web1", false)
			p.want("web2", "web", "web2", false)
			p.want("web1", "web", "web1", true)
		})
	}
}

func TestTheNextRequestSeesEveryChange(t *testing.T) {
	p := newPillarTree(t, "top.sls", "base: {'*': [a, 'more.*']}", "more/x.sls", "x: 1",
		"a/init.sls", "{% import_yaml 'data.yaml' as data %}v: {{ data }}", "data.yaml", "1")
	p.want("web1", "web", "'v': 1", false)
	p.want("web1", "web", "'v': 1", true)
	data := filepath.Join(p.dir, "data.yaml")
	saved := testenv.Must(os.Stat(data))(t).ModTime()
	p.save("data.yaml", "2")
	testenv.Check(t, os.Chtimes(data, saved, saved))
	p.want("web1", "web", "'v': 2", false)
	p.save("more/y.sls", "added: 1")
	p.want("web1", "web", "'added': 1", false)
	p.save("a.sls", "cards: {{ salt['mine.get']('*', 'card') | length }}")
	p.want("web1", "web", "'cards': 0", false)
	p.want("web1", "web", "'cards': 0", true)
	testenv.Check(t, addOwner(t, p.Roster, "db1", nil, value.Int(1), nil, ""))
	p.want("web1", "web", "'cards': 1", false)
}

func TestWhatIsOpaqueOrFailedIsCompiledAgain(t *testing.T) {
	for _, text := range []string{
		"v: {{ lipsum(1, False) | length }}", "v: {{ salt['cmd.run']('echo 1') }}", "v: {{ [1, 2] | random }}", "v: {{ None | strftime('%Y') }}", "v: {{ missing }}",
	} {
		t.Run(text, func(t *testing.T) {
			p := newPillarTree(t, "a.sls", text)
			p.want("web1", "web", "", false)
			p.want("web1", "web", "", false)
		})
	}
}

func TestKeptPillarsAreBounded(t *testing.T) {
	var cache pillarCache
	large := &keptPillar{Served: Served{Packed: make([]byte, 1<<20)}}
	for i := range 1000 {
		if cache.keep(pillarKey{minion: fmt.Sprint(i)}, large); len(cache.kept) > pillarBudget>>20 {
			t.Fatalf("keeps %d pillars of 1 MiB", len(cache.kept))
		}
	}
}

func TestOneMinionCannotTakeEveryCompileSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlots(4)
		for range 100 {
			go func() { _ = s.acquire(t.Context(), "flooder") }()
		}
		synctest.Wait()
		testenv.Check(t, s.acquire(t.Context(), "other")) // if it waited, the test would end as a deadlock
		if s.release("other"); len(s.shares) != 1 {
			t.Errorf("keeps %d shares for one minion", len(s.shares))
		}
	})
}

// BenchmarkFirstPillar asks for the pillar of a new minion each time.
func BenchmarkFirstPillar(b *testing.B) {
	typical := func(last string) []string {
		files := []string{"top.sls", "base: {'*': [a], 'web*': [s0], 'G@role:db': [s1]}", "a.sls", "include: [s0, s1, s2, s3, s4, s5, s6, s7, s8, s9]\n" + last}
		for i := range 10 {
			files = append(files, fmt.Sprintf("s%d.sls", i), "{{ sls }}:\n{% for n in range(10) %}\n  user{{ n }}: {uid: {{ 1000 + n }}, role: {{ grains.role }}}\n{% endfor %}")
		}
		return files
	}
	for name, files := range map[string][]string{"trivial": {"a.sls", "v: 1"}, "typical": typical(""), "typical-with-id": typical("me: {{ grains.id }}")} {
		b.Run(name, func(b *testing.B) {
			p, grains := newPillarTree(b, files...), value.MapOf("role", "web")
			for i := range 80 {
				grains.Set(fmt.Sprint("grain", i), value.String("of a usual length"))
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if testenv.Must(p.ServePillar(b.Context(), nil, fmt.Sprint("web", i), grains, decl.PillarRequest{}))(b).Failed {
					b.Fatal("the pillar has errors")
				}
			}
		})
	}
}
