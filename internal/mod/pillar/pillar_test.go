package pillar

import (
	"slices"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/value"
)

const data = `{role: web, app: {port: 80, hosts: [a], off: null, db: {user: u}}}`

func TestFunctions(t *testing.T) {
	decltest.Expect(t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}, Pillar: data}), `
		pillar.get | app:port => 80
		pillar.get | app:absent => ''
		pillar.get | absent | default=None => None
		pillar.fetch | app/db/user | delimiter=/ => 'u'
		pillar.get | app:hosts | [b] | merge=True => ['b', 'a']
		pillar.get | app:db | {user: v, x: 1} | merge=True => {'user': 'u', 'x': 1}
		pillar.item | role | absent | default=0 => {'role': 'web', 'absent': 0}
		pillar.ls | pillar={new: 1} => ['role', 'app', 'new']
		pillar.obfuscate | app:hosts => {'app:hosts': ['<str>']}
		pillar.keys | role => error: not a dict
		pillar.items | pillar={a: b} | pillar_enc=nacl => error: not a renderer that decrypts
		pillar.raw | absent => {}
		pillar.filter_by | {'w*': 1, default: 2} | role => 1
	`)
}

func TestRaiseOnMissing(t *testing.T) {
	decltest.Expect(t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}, Config: "pillar_raise_on_missing: true"}), `
		pillar.get | a => error: Pillar key not found: a
		pillar.get | a | 1 => 1
	`)
}

func TestGetReadsOnlyItsKey(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}, Pillar: data})
	env.Reads = &decl.ReadSet{}
	decltest.Expect(t, env, "pillar.get | app:port => 80")
	want := []decl.Read{decl.NewRead(decl.ReadPillar, "app", "port"), decl.NewRead(decl.ReadPillarShape, "app")}
	if got := env.Reads.All(); !slices.Equal(got, want) {
		t.Errorf("read %q, want %q", got, want)
	}
}

func BenchmarkGet(b *testing.B) {
	env := decltest.NewEnv(b, decltest.Setup{Modules: []decl.Module{Module}, Pillar: data})
	args := value.Positional(value.String("app:db:user"), value.String("default"))
	for b.Loop() {
		if _, err := env.Call(b.Context(), decl.FromTemplate, "pillar.get", args); err != nil {
			b.Fatal(err)
		}
	}
}
