package minion

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// mine serves decl.Mine: it reads from one node's master, and writes to all.
type mine struct{ *node }

// ownMine keeps a masterless mine apart, so that salt-call --local publishes nothing.
func (a *agent) ownMine() journal.Mine {
	if a.config.Masterless() {
		return journal.Mine(filepath.Join(a.config.DataDir, "local-mine"))
	}
	return journal.Mine(filepath.Join(a.config.DataDir, "mine"))
}

func (m mine) Find(ctx context.Context, q decl.MineQuery) (*value.Map, error) {
	if m.link == nil {
		return m.findOwn(ctx, q)
	}
	packed, err := wire.Pack(q.Target)
	if err != nil {
		return nil, err
	}
	found, err := ask(ctx, m.link, wire.FleetClient.GetMine, &wire.MineQuery{Target: packed, TargetType: string(q.Kind), Names: q.Names})
	return found.ByName(), err
}

func (m mine) findOwn(ctx context.Context, q decl.MineQuery) (*value.Map, error) {
	wanted, err := target.Parse(q.Target, q.Kind, target.Options{Nodegroups: m.config.Nodegroups})
	if err != nil {
		return nil, err
	}
	entries, err := m.ownMine().Read()
	if errors.Is(err, fs.ErrNotExist) {
		return value.NewMap(), nil
	}
	self := target.Minion{ID: m.config.ID}
	if err == nil && wanted.NeedsGrains() {
		self.Grains, err = m.Grains(ctx)
	}
	if err == nil && wanted.NeedsPillar() && ctx.Value(compilingKey{}) == nil {
		self.Pillar, err = m.Pillar(ctx)
	}
	var found wire.MineFindings
	for _, name := range q.Names {
		if entry := entries[name]; entry != nil && wanted.Match(self) == target.Yes {
			found.Findings = append(found.Findings, &wire.MineFinding{Name: name, Minion: self.ID, Value: entry.GetContent().GetValue()})
		}
	}
	return found.ByName(), err
}

// compilingKey marks the context of a masterless pillar's templates, to which that pillar is unknown.
type compilingKey struct{}

func (m mine) Change(ctx context.Context, change decl.MineChange) (map[string]error, error) {
	refused := map[string]error{}
	err := m.ownMine().Edit(change.Clear, func(entries journal.MineEntries) {
		for _, name := range change.Delete {
			delete(entries, name)
		}
		for _, entry := range change.Set {
			if err := setEntry(entries, entry); err != nil {
				refused[entry.Name] = err
			}
		}
	})
	if err != nil || m.link == nil {
		return refused, err
	}
	if err = m.tell(ctx, request{Mine: true}); errors.Is(err, decl.ErrNoDaemon) {
		m.sendMineWithoutDaemon(ctx)
		return refused, nil
	}
	return refused, err
}

// setEntry applies the master's limits, so that the master never refuses the whole mine for one entry.
func setEntry(entries journal.MineEntries, entry decl.MineEntry) error {
	content, err := wire.NewMineContent(entry.Value, entry.Allow, string(entry.AllowKind))
	if err = errors.Join(err, wire.CheckMineName(entry.Name)); err != nil {
		return err
	}
	count, size := 1, content.Size()
	for name, other := range entries {
		if name != entry.Name {
			count, size = count+1, size+other.GetContent().Size()
		}
	}
	if err := wire.CheckMineSize(count, size); err != nil {
		return err
	}
	entries[entry.Name] = &wire.OwnMineEntry{Content: content, MadeAtMs: time.Now().UnixMilli()}
	return nil
}

func (a *agent) sendMineWithoutDaemon(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, minePatience)
	defer cancel()
	var sending sync.WaitGroup
	for _, n := range a.nodes {
		sending.Go(func() {
			if err := n.sendMine(ctx); err != nil {
				a.log.Warn("the master has not taken the mine; the minion daemon will send it", "master", n.master(), "error", reasonOf(err))
			}
		})
	}
	sending.Wait()
}

// sendMine offers the digests of all entries, and then the content that the master lacks.
func (n *node) sendMine(ctx context.Context) error {
	entries, err := n.ownMine().Read()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	offer := &wire.MineOffer{Entries: map[string]*wire.OfferedEntry{}}
	for name, entry := range entries {
		age := time.Since(time.UnixMilli(entry.GetMadeAtMs()))
		offer.Entries[name] = &wire.OfferedEntry{Digest: entry.GetContent().Digest(), AgeMs: age.Milliseconds()}
	}
	return n.link.attempt(ctx, func(fleet wire.FleetClient) error {
		for {
			wanted, err := fleet.SyncMine(ctx, offer)
			if len(wanted.GetNames()) == 0 {
				return err
			}
			for _, name := range wanted.GetNames() {
				if offered := offer.GetEntries()[name]; offered == nil || offered.GetContent() != nil {
					return errors.New("the master asks for a mine entry that it was not offered, or already has")
				}
				offer.Entries[name].Content = entries[name].GetContent()
			}
		}
	})
}
