package ledger

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// offerOfMine reads entries such as "port=80". One that ends in "?" is offered without its content.
func offerOfMine(t *testing.T, age time.Duration, entries ...string) *wire.MineOffer {
	offer := &wire.MineOffer{Entries: map[string]*wire.OfferedEntry{}}
	for _, entry := range entries {
		entry, bare := strings.CutSuffix(entry, "?")
		name, text, _ := strings.Cut(entry, "=")
		content := testenv.Must(wire.NewMineContent(value.String(text), nil, ""))(t)
		offer.Entries[name] = &wire.OfferedEntry{Digest: content.Digest(), AgeMs: age.Milliseconds()}
		if !bare {
			offer.Entries[name].Content = content
		}
	}
	return offer
}

func (f *fixture) syncMine(id string, offer *wire.MineOffer, wantWanted ...string) {
	f.t.Helper()
	if wanted := testenv.Must(f.SyncMine(f.t.Context(), peer(id), offer))(f.t); !slices.Equal(wanted, wantWanted) {
		f.t.Errorf("the ledger wants %q, want %q", wanted, wantWanted)
	}
}

func (f *fixture) wantMine(id, want string) {
	f.t.Helper()
	var entries []string
	for _, finding := range testenv.Must(f.MineOf(id))(f.t) {
		entries = append(entries, finding.GetName()+"="+value.Str(wire.Readable(finding.GetValue())))
	}
	if got := strings.Join(entries, " "); got != want {
		f.t.Errorf("the mine of %s is %q, want %q", id, got, want)
	}
}

func TestMineChangesWholeOrNotAtAll(t *testing.T) {
	withLedger(t, func(f *fixture) {
		f.syncMine("a", offerOfMine(f.t, 0, "x=1", "y=2", "z=3"))
		f.syncMine("b", offerOfMine(f.t, 0, "x=b"))
		f.syncMine("a", offerOfMine(f.t, 0, "x=1?", "y=new?"), "y")
		f.wantMine("a", "x=1 y=2 z=3")
		f.syncMine("a", offerOfMine(f.t, 0, "x=1?", "y=new"))
		f.wantMine("a", "x=1 y=new")
		f.syncMine("a", offerOfMine(f.t, 0))
		f.wantMine("a", "")
		f.wantMine("b", "x=b")
	})
}

func TestUnchangedMineIsNotWritten(t *testing.T) {
	withLedger(t, func(f *fixture) {
		f.syncMine("a", offerOfMine(f.t, 0, "x=1", "y=2"))
		changed := f.Changed()
		f.syncMine("a", offerOfMine(f.t, 0, "x=1", "y=2?"))
		select {
		case <-changed:
			f.t.Error("the ledger committed something")
		default:
		}
	})
}

func TestMineGoesWithItsKey(t *testing.T) {
	withLedger(t, func(f *fixture) {
		f.syncMine("a", offerOfMine(f.t, 0, "x=1"))
		testenv.Must(f.ChangeKeys(f.t.Context(), []*wire.Key{{Minion: "a", PublicKey: peer("a").Key}}))(f.t)
		if _, err := f.SyncMine(f.t.Context(), peer("a"), offerOfMine(f.t, 0, "x=2")); !errors.Is(err, ErrNotAccepted) {
			f.t.Errorf("a deleted key's offer gave %v", err)
		}
		testenv.Must(f.Enrol(f.t.Context(), peer("a"), identity.Accepted, 0))(f.t)
		f.wantMine("a", "")
		f.syncMine("a", offerOfMine(f.t, time.Hour, "x=1?"), "x")
	})
}

func TestClearedEntryReturnsOnlyWhenMadeAnew(t *testing.T) {
	withLedger(t, func(f *fixture) {
		f.syncMine("a", offerOfMine(f.t, 0, "x=1", "y=2"))
		testenv.Check(f.t, f.ClearMine(f.t.Context(), []string{"a"}, "x"))
		time.Sleep(time.Minute)
		f.syncMine("a", offerOfMine(f.t, time.Hour, "x=1?", "y=2?"))
		f.wantMine("a", "y=2")
		f.syncMine("a", offerOfMine(f.t, time.Second, "x=1?", "y=2?"), "x")
		f.syncMine("a", offerOfMine(f.t, time.Second, "x=1", "y=2?"))
		f.wantMine("a", "x=1 y=2")
	})
}

func TestMinePastItsLimitsIsRefused(t *testing.T) {
	withLedger(t, func(f *fixture) {
		of := func(count int, packed []byte) *wire.MineOffer {
			offer := &wire.MineOffer{Entries: map[string]*wire.OfferedEntry{}}
			for i := range count {
				offer.Entries[fmt.Sprint(i)] = &wire.OfferedEntry{Content: &wire.MineContent{Value: packed}}
			}
			return offer
		}
		uncompressed := append([]byte{1}, testenv.Must(value.Encode(value.String(strings.Repeat("x", 1<<20))))(f.t)...)
		f.syncMine("a", offerOfMine(f.t, 0, "x=1"))
		for cause, offer := range map[string]*wire.MineOffer{
			"1000 entries":    of(wire.MaxMineEntries+1, nil),
			"8 MiB":           of(9, uncompressed),
			"the limit is":    of(1, testenv.Must(wire.Pack(value.String(strings.Repeat("x", wire.MaxMineEntry))))(f.t)),
			"unknown packing": of(1, []byte{99}),
			"cannot name":     offerOfMine(f.t, 0, "a,b=1"),
		} {
			_, err := f.SyncMine(f.t.Context(), peer("a"), offer)
			testenv.WantError(f.t, err, cause)
		}
		f.wantMine("a", "x=1")
	})
}
