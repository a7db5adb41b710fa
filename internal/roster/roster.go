// Package roster is what a master knows of its minions: it resolves targets and compiles pillar.
package roster

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"runtime"
	"slices"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/extpillar"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/gitfs"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/readset"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// MaxGrains bounds a minion's grains, in bytes.
const MaxGrains = 1 << 20

// Roster answers from the ledger as it is now.
type Roster struct {
	// Runners are what pillar templates call through saltutil.runner. They are set before the master serves.
	Runners decl.Runners
	// Git is the git pillar's remotes, or nil. It too is set before the master serves.
	Git *gitfs.Set
	// Python runs all of the master's Python.
	Python python.Pool
	// External are the sources of ext_pillar. They too are completed before the master serves.
	External extpillar.Sources

	config    *config.Master
	ledger    *ledger.Ledger
	sealer    identity.Sealer
	registry  *decl.Registry
	log       *slog.Logger
	compiles  *slots
	pillars   pillarCache
	templates render.Templates
	escapes   files.Escapes
	cached    holderCache
}

// New returns a roster whose pillar templates may call the registry's functions.
func New(c *config.Master, l *ledger.Ledger, sealer identity.Sealer, registry *decl.Registry, log *slog.Logger) *Roster {
	// More than one for each core, because pillar templates may wait on commands.
	compiles := newSlots(4 * runtime.GOMAXPROCS(0))
	return &Roster{
		External: extpillar.Sources{Other: extpillar.Python},
		config:   c, ledger: l, sealer: sealer, registry: registry, log: log, compiles: compiles, escapes: files.Escapes{Log: log},
	}
}

// Parse reads a target with the master's nodegroups.
func (r *Roster) Parse(expr value.Value, kind target.Kind, delimiter string) (*target.Target, error) {
	return target.Parse(expr, kind, target.Options{Delimiter: delimiter, Nodegroups: r.config.Nodegroups})
}

// Resolve lists the accepted minions that certainly match, sorted.
func (r *Roster) Resolve(t *target.Target) ([]string, error) {
	all, err := r.ledger.AllFacts(t.NeedsGrains(), t.NeedsPillar())
	var matched []string
	for _, facts := range all {
		if t.Match(r.open(facts)) == target.Yes {
			matched = append(matched, facts.Minion)
		}
	}
	return matched, err
}

// ResolveOwn is Resolve without the minions below syndics, which have another master's files and pillar.
func (r *Roster) ResolveOwn(t *target.Target) ([]string, error) {
	matched, err1 := r.Resolve(t)
	below, err2 := r.ledger.Routed()
	return slices.DeleteFunc(matched, func(minion string) bool {
		_, routed := slices.BinarySearch(below, minion)
		return routed
	}), errors.Join(err1, err2)
}

// Minion returns a minion's grains and its pillar as last refreshed. What is nil is unknown.
func (r *Roster) Minion(id string) (target.Minion, error) {
	facts, err := r.ledger.FactsOf(id)
	return r.open(facts), err
}

// Grains returns a minion's grains, or nil if they are unknown.
func (r *Roster) Grains(id string) (*value.Map, error) {
	facts, err := r.ledger.FactsOf(id)
	facts.SealedPillar = nil
	return r.open(facts).Grains, err
}

// open leaves unknown what it cannot read, so that one bad record blocks no other minion.
func (r *Roster) open(facts ledger.Facts) target.Minion {
	m := target.Minion{ID: facts.Minion}
	var grainsErr, pillarErr error
	m.Grains, grainsErr = wire.UnpackMap(facts.Grains, wire.MaxUnpacked)
	if facts.SealedPillar != nil {
		var packed []byte
		if packed, pillarErr = r.sealer.Open(pillarLabel(m.ID), facts.SealedPillar); pillarErr == nil {
			m.Pillar, pillarErr = wire.UnpackMap(packed, wire.MaxUnpacked)
		}
	}
	if err := errors.Join(grainsErr, pillarErr); err != nil {
		r.log.Warn("cannot read a minion's stored grains or pillar; run saltutil.refresh_pillar on it", "minion", m.ID, "error", err)
	}
	return m
}

func pillarLabel(minion string) string { return "pillar/" + minion }

// Remember stores the packed grains and the pillar that a minion is targeted by. A pillar
// with errors is stored as unknown, because a part of it could match wrongly.
func (r *Roster) Remember(ctx context.Context, peer identity.Peer, grains []byte, pillar Served) error {
	before, err := r.ledger.FactsOf(peer.ID)
	if err != nil {
		return err
	}
	var sealed []byte
	if !pillar.Failed {
		sealed = r.sealer.Seal(pillarLabel(peer.ID), pillar.Packed)
	}
	return r.ledger.SetFacts(ctx, peer, grains, sealed, grainsChanged(before.Grains, grains))
}

// grainsChanged is false for a minion's first grains, and for the first after those that cannot be read.
func grainsChanged(before, after []byte) bool {
	if before == nil || bytes.Equal(before, after) {
		return false
	}
	was, _ := wire.UnpackMap(before, wire.MaxUnpacked)
	now, _ := wire.UnpackMap(after, wire.MaxUnpacked)
	return was != nil && !value.Equal(readset.SteadyGrains(was), readset.SteadyGrains(now))
}
