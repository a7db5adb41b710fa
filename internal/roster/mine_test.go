package roster

import (
	"crypto/ed25519"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

func newMineRoster(t testing.TB) *Roster {
	book := testenv.Must(ledger.Open(t.Context(), ledger.Place{Dir: t.TempDir()}))(t)
	t.Cleanup(func() { book.Close() })
	sealer := testenv.Must(identity.NewSealer(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))))(t)
	return New(&config.Master{}, book, sealer, nil, slog.New(slog.DiscardHandler))
}

// addOwner accepts a minion with one entry, called card. With nil grains, its facts stay unknown.
func addOwner(t testing.TB, r *Roster, id string, grains *value.Map, card, allow value.Value, allowKind target.Kind) error {
	peer := identity.Peer{ID: id, Key: []byte(id)}
	_, err := r.ledger.Enrol(t.Context(), peer, identity.Accepted, 0)
	if err == nil && grains != nil {
		err = r.Remember(t.Context(), peer, testenv.Must(wire.Pack(grains))(t), Served{Packed: testenv.Must(wire.Pack(value.MapOf("secret", "of-"+id)))(t)})
	}
	if err != nil {
		return err
	}
	content, err := wire.NewMineContent(card, allow, string(allowKind))
	if err == nil {
		_, err = r.ledger.SyncMine(t.Context(), peer, &wire.MineOffer{Entries: map[string]*wire.OfferedEntry{"card": {Content: content}}})
	}
	return err
}

func TestWhoFindsWhatInTheMine(t *testing.T) {
	r := newMineRoster(t)
	web, db := value.MapOf("role", "web"), value.MapOf("role", "db")
	large := value.String(strings.Repeat("large ", 150))
	testenv.Check(t, addOwner(t, r, "web", web, large, nil, ""))
	testenv.Check(t, addOwner(t, r, "db", db, value.Int(1), nil, ""))
	testenv.Check(t, addOwner(t, r, "new", nil, value.Int(2), nil, ""))
	testenv.Check(t, addOwner(t, r, "shy", db, large, value.String("not G@role:db"), target.Compound))
	testenv.Check(t, addOwner(t, r, "typo", db, value.Int(3), value.String("web"), "globb"))
	for _, c := range []struct {
		reader, expr string
		kind         target.Kind
		want         string
	}{
		{"", "*", target.Glob, "db new shy typo web"},
		{"web", "*", target.Glob, "db new shy web"},
		{"db", "*", target.Glob, "db new web"},
		{"new", "*", target.Glob, "db new web"},
		{"db", "not G@role:db", target.Compound, "web"},
		{"db", "new or G@role:web", target.Compound, "new web"},
		{"", "secret:of-w*", target.Pillar, "web"},
		{"db", "secret:of-web", target.Pillar, "web"},
		{"db", "secret:of-w*", target.Pillar, ""},
		{"db", "secret:of-w.*", target.PillarPCRE, ""},
		{"db", "I@secret:of-w* or J@secret:of-d.*", target.Compound, ""},
	} {
		mine := r.Mine()
		if c.reader != "" {
			mine = r.MineFor(c.reader)
		}
		found := testenv.Must(mine.Find(t.Context(), decl.MineQuery{Target: value.String(c.expr), Kind: c.kind, Names: []string{"card"}}))(t)
		var ids []string
		for id, card := range found.Map("card").Fields() {
			if ids = append(ids, id); id == "web" && card != large {
				t.Errorf("the card of web is %v", card)
			}
		}
		if got := strings.Join(ids, " "); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestMineAnswersFollowEveryChange(t *testing.T) {
	r := newMineRoster(t)
	web := value.MapOf("role", "web")
	want := func(byID, byGrain string) {
		t.Helper()
		for expr, want := range map[value.String]string{"*": byID, "G@role:web": byGrain} {
			found := testenv.Must(r.Mine().Find(t.Context(), decl.MineQuery{Target: expr, Kind: target.Compound, Names: []string{"card"}}))(t)
			if got := value.Repr(found.Map("card").Clone()); got != want {
				t.Errorf("%s gave %s, want %s", expr, got, want)
			}
		}
	}
	want("{}", "{}")
	testenv.Check(t, addOwner(t, r, "a", nil, value.Int(1), nil, ""))
	want("{'a': 1}", "{}")
	testenv.Check(t, addOwner(t, r, "a", web, value.Int(1), nil, ""))
	want("{'a': 1}", "{'a': 1}")
	testenv.Check(t, addOwner(t, r, "a", nil, value.Int(2), nil, ""))
	want("{'a': 2}", "{'a': 2}")
	testenv.Check(t, addOwner(t, r, "a", value.MapOf("role", "db"), value.Int(2), nil, ""))
	want("{'a': 2}", "{}")
	testenv.Must(r.ledger.ChangeKeys(t.Context(), []*wire.Key{{Minion: "a", PublicKey: []byte("a")}}))(t)
	want("{}", "{}")
}

func BenchmarkMineOf10000Minions(b *testing.B) {
	r := newMineRoster(b)
	var adding sync.WaitGroup
	for i := range 10000 {
		grains := value.MapOf("role", fmt.Sprint("role", i%10))
		for n := range 80 {
			grains.Set(fmt.Sprint("grain", n), value.String(fmt.Sprint("a value of usual length ", i*n)))
		}
		adding.Go(func() {
			if err := addOwner(b, r, fmt.Sprint("m", i), grains, value.Strings([]string{"10.0.0.1"}), nil, ""); err != nil {
				b.Error(err)
			}
		})
	}
	adding.Wait()
	for name, q := range map[string]decl.MineQuery{
		"all":      {Target: value.String("*"), Names: []string{"card"}},
		"one":      {Target: value.String("m1"), Names: []string{"card"}},
		"grain":    {Target: value.String("role:role1"), Kind: target.Grain, Names: []string{"card"}},
		"not held": {Target: value.String("role:role1"), Kind: target.Grain, Names: []string{"other"}},
	} {
		b.Run(name+"/first", func(b *testing.B) {
			for b.Loop() {
				r.cached.answers = nil
				testenv.Must(r.MineFor("m0").FindPacked(b.Context(), q))(b)
			}
		})
		b.Run(name+"/again", func(b *testing.B) {
			for b.Loop() {
				testenv.Must(r.MineFor("m0").FindPacked(b.Context(), q))(b)
			}
		})
	}
}
