package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// What a finding takes in a message, beside its three parts.
const findingOverhead = 16

// MineReader is the mine as a minion or the master may read it. One goroutine uses it at a time.
type MineReader struct {
	roster *Roster
	// minion is nil for the master, which reads every entry by any target.
	minion func() (target.Minion, error)
}

// Mine returns the master's own view of the mine.
func (r *Roster) Mine() MineReader { return MineReader{roster: r} }

// MineFor returns a minion's view of the mine.
func (r *Roster) MineFor(id string) MineReader {
	return MineReader{r, sync.OnceValues(func() (target.Minion, error) { return r.Minion(id) })}
}

// mineInPillar is MineFor with the grains that the pillar is compiled from, which may not be stored yet.
func (r *Roster) mineInPillar(id string, grains *value.Map) MineReader {
	return MineReader{r, sync.OnceValues(func() (target.Minion, error) {
		m, err := r.Minion(id)
		m.Grains = grains
		return m, err
	})}
}

// Change serves decl.Mine.
func (MineReader) Change(context.Context, decl.MineChange) (map[string]error, error) {
	return nil, errors.New("only a minion has entries in the mine; on the master it can only be read")
}

// Find serves decl.Mine.
func (m MineReader) Find(ctx context.Context, q decl.MineQuery) (*value.Map, error) {
	found, err := m.FindPacked(ctx, q)
	return found.ByName(), err
}

// FindPacked answers a query without unpacking the values.
func (m MineReader) FindPacked(ctx context.Context, q decl.MineQuery) (*wire.MineFindings, error) {
	if len(q.Names) > wire.MaxMineEntries {
		return nil, fmt.Errorf("one query may name %d mine entries", wire.MaxMineEntries)
	}
	if m.minion != nil {
		q.Kind = q.Kind.ExactInPillar()
	}
	wanted, err := m.roster.Parse(q.Target, q.Kind, "")
	if err != nil {
		return nil, err
	}
	s := search{MineReader: m, query: q, wanted: wanted, found: &wire.MineFindings{}, admitted: map[readers]bool{}}
	for _, name := range q.Names {
		if err := s.collect(ctx, name); err != nil {
			return nil, err
		}
	}
	return s.found, nil
}

// readers is an entry's allow_tgt.
type readers struct{ packed, kind string }

type search struct {
	MineReader
	query    decl.MineQuery
	wanted   *target.Target
	admitted map[readers]bool
	found    *wire.MineFindings
	size     int
}

func (s *search) collect(ctx context.Context, name string) error {
	holders, err := s.roster.holders(name, s.query, s.wanted)
	for _, holder := range holders {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			break
		}
		err = s.add(name, holder)
	}
	return err
}

func (s *search) add(name string, holder ledger.MineHolder) error {
	if admitted, err := s.admits(holder); !admitted {
		return err
	}
	packed, found, err := s.roster.ledger.MineValue(holder)
	if !found {
		return err
	}
	if s.size += len(name) + len(holder.Minion) + len(packed) + findingOverhead; s.size > wire.MaxPacked {
		return fmt.Errorf("the answer is %w: the limit is %d MiB; ask for fewer minions", wire.ErrTooLarge, wire.MaxPacked>>20)
	}
	s.found.Findings = append(s.found.Findings, &wire.MineFinding{Name: name, Minion: holder.Minion, Value: packed})
	return nil
}

// admits takes an allow_tgt that cannot be read to allow nobody.
func (s *search) admits(holder ledger.MineHolder) (bool, error) {
	if s.minion == nil || len(holder.Allow) == 0 {
		return true, nil
	}
	rule := readers{string(holder.Allow), holder.AllowType}
	if admitted, known := s.admitted[rule]; known {
		return admitted, nil
	}
	reader, err := s.minion()
	if err != nil {
		return false, err
	}
	expr, _ := wire.Unpack(holder.Allow)
	allowed, err := s.roster.Parse(expr, target.Kind(holder.AllowType), "")
	if err != nil {
		s.roster.log.Warn("no minion can read a mine entry, because of its allow_tgt", "minion", holder.Minion, "error", err)
	}
	s.admitted[rule] = err == nil && allowed.Match(reader) == target.Yes
	return s.admitted[rule], nil
}
