package mine

import (
	"context"
	"slices"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/test"
	"github.com/brine-cm/brine/internal/value"
)

// soloMine holds the entries of the minion solo, and finds them for any target.
type soloMine map[string]decl.MineEntry

func (m soloMine) Find(_ context.Context, q decl.MineQuery) (*value.Map, error) {
	found := value.NewMap()
	for _, name := range q.Names {
		if entry, ok := m[name]; ok {
			found.Set(name, value.MapOf("solo", entry.Value))
		}
	}
	return found, nil
}

func (m soloMine) Change(_ context.Context, c decl.MineChange) (map[string]error, error) {
	if c.Clear {
		clear(m)
	}
	for _, entry := range c.Set {
		m[entry.Name] = entry
	}
	return nil, nil
}

func newEnv(t *testing.T, s decltest.Setup) (*decl.Env, soloMine) {
	s.Modules = []decl.Module{Module, test.Module}
	env, entries := decltest.NewEnv(t, s), soloMine{}
	env.Mine = entries
	return env, entries
}

func TestMineFunctionsInEveryForm(t *testing.T) {
	env, entries := newEnv(t, decltest.Setup{
		Config: "mine_functions: {a: [{mine_function: test.echo}, config, {allow_tgt: web*}], no.such: [], mine.update: []}",
		Grains: "mine_functions: {a: {mine_function: test.false}, b: {mine_function: test.echo, text: grains}}",
		Pillar: "mine_functions: {b: {mine_function: test.false}, test.ping: , test.echo: [{text: pillar}]}",
	})
	decltest.Expect(t, env, `
		mine.valid => {'b': {'test.echo': [{'text': 'grains'}]}, 'test.ping': None, 'test.echo': [{'text': 'pillar'}], 'a': {'test.echo': ['config']}, 'mine.update': []}
		mine.update => True
		mine.get | solo | a,b,no.such => {'a': {'solo': 'config'}, 'b': {'solo': 'grains'}}
		mine.get | solo | [test.ping] => {'test.ping': {'solo': True}}
		mine.get | solo | test.echo => {'solo': 'pillar'}
		mine.get | solo | test.echo | exclude_minion=True => {}
		mine.get | solo | {a: b} => error: fun must be a name`)
	if entries["a"].Allow != value.String("web*") || entries["b"].Allow != nil {
		t.Errorf("the entries are %+v", entries)
	}
	decltest.Expect(t, env, `
		mine.update | clear=True | mine_functions={test.true: []} => True
		mine.get | solo | a,test.true => {'test.true': {'solo': True}}`)
}

func TestEntryWithAnUnusableAllowTgtIsNotPublished(t *testing.T) {
	env, entries := newEnv(t, decltest.Setup{})
	decltest.Expect(t, env, `
		mine.send | test.ping | allow_tgt=None => False
		mine.send | test.ping | allow_tgt=a and | allow_tgt_type=compound => False
		mine.send | test.ping | allow_tgt=a | allow_tgt_type=grains => False
		mine.send | test.true | allow_tgt=N@web | allow_tgt_type=compound => True`)
	if len(entries) != 1 {
		t.Errorf("the entries are %+v", entries)
	}
}

func TestGetIsTrackedByName(t *testing.T) {
	env, _ := newEnv(t, decltest.Setup{})
	env.Reads = &decl.ReadSet{}
	_, err := env.Call(t.Context(), decl.FromTemplate, "mine.get", value.Positional(value.String("*"), value.String("b,a")))
	if want := []decl.Read{decl.NewRead(decl.ReadMine, "a"), decl.NewRead(decl.ReadMine, "b")}; err != nil || !slices.Equal(env.Reads.All(), want) {
		t.Errorf("got %v, %v; want %v", env.Reads.All(), err, want)
	}
}
