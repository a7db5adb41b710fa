package gateway

import (
	"context"
	"crypto/ed25519"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/autoapply"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/dispatch"
	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/roster"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// newGateway has auto-apply, and the pillar "role: web" for web1, whose context it returns.
func newGateway(t *testing.T) (_ *gateway, web1 context.Context) {
	dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
	for name, text := range map[string]string{
		"master":  "{root_dir: " + dir + ", auto_apply: {}, file_roots: {base: []}, pillar_roots: {base: [" + dir + "]}}",
		"top.sls": "base: {web1: [web]}", "web.sls": "role: web",
	} {
		testenv.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	c := testenv.Must(config.LoadMaster(config.Source{Product: "brine", Dir: dir}))(t)
	book := testenv.Must(ledger.Open(t.Context(), ledger.Place{Dir: t.TempDir()}))(t)
	sealer := testenv.Must(identity.NewSealer(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))))(t)
	s := Services{
		Config: c, Ledger: book, Roster: roster.New(c, book, sealer, decl.NewRegistry(), log),
		Files: fileserver.New(c, book), Pillar: fileserver.NewPillar(c, book, sealer), Log: log,
	}
	s.Dispatcher = dispatch.New(c, book, s.Roster, s.Files, log)
	s.AutoApply = testenv.Must(autoapply.New(&runner.Services{Config: c, Ledger: book, Files: s.Files, Dispatcher: s.Dispatcher, Log: log}, s.Pillar))(t)
	peer := identity.Peer{ID: "web1", Key: make([]byte, ed25519.PublicKeySize)}
	testenv.Must(book.Enrol(t.Context(), peer, identity.Accepted, 0))(t)
	return &gateway{Services: s}, context.WithValue(t.Context(), peerKey{}, peer)
}

func TestAMinionCannotChooseThePillarThatItIsTargetedBy(t *testing.T) {
	g, web1 := newGateway(t)
	defer g.Ledger.Close()
	grains, override := testenv.Must(wire.Pack(value.NewMap()))(t), testenv.Must(wire.Pack(value.MapOf("role", "db")))(t)
	older := testenv.Must(g.Pillar.Current(web1))(t)
	spec := &wire.Job{View: &wire.View{Pillar: older.Digest}}
	testenv.Must(g.Ledger.Submit(web1, ledger.Order{Job: spec, Minions: []string{"web1"}, Timeout: time.Hour}))(t)
	testenv.Check(t, os.WriteFile(filepath.Join(g.Config.Dir, "web.sls"), []byte("role: retired"), 0o600))
	for _, r := range []*wire.PillarRequest{{}, {Override: override}, {Jid: spec.GetJid()}} {
		r.Grains, r.Refresh = grains, true
		testenv.Must(g.GetPillar(web1, r))(t)
		if role := testenv.Must(g.Roster.Minion("web1"))(t).Pillar.Text("role"); role != "retired" {
			t.Errorf("it is targeted by the role %q", role)
		}
	}
}

func TestALedgerThatCannotBeReadGivesNoRunNewerFiles(t *testing.T) {
	g, web1 := newGateway(t)
	pinned := &wire.ManifestRequest{View: &wire.View{Files: "earlier"}}
	testenv.Must(g.GetManifest(web1, pinned))(t) // one that has expired gives way to the present files
	testenv.Check(t, g.Ledger.Close())
	_, err1 := g.GetManifest(web1, pinned)
	_, err2 := g.GetManifest(web1, &wire.ManifestRequest{Scheduled: true})
	_, err3 := g.GetPillar(web1, &wire.PillarRequest{Grains: testenv.Must(wire.Pack(value.NewMap()))(t), Scheduled: true})
	for _, err := range []error{err1, err2, err3} {
		testenv.WantError(t, err, "closed")
	}
}
