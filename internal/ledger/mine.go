package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

// storedEntry is a row of mine, without its content.
type storedEntry struct {
	name      string
	digest    []byte
	size      int
	clearedAt int64
}

// mineDiff is what makes a minion's rows equal to its offer.
type mineDiff struct{ wanted, put, drop []string }

func diffMine(r sqldb.Reader, minion string, offered map[string]*wire.OfferedEntry) (diff mineDiff, _ error) {
	rows, err := sqldb.All(r, `SELECT name, digest, size, cleared_at FROM mine WHERE minion = $1`, sqldb.Args(minion),
		func(e *storedEntry) []any { return []any{&e.name, &e.digest, &e.size, &e.clearedAt} })
	stored, size := make(map[string]storedEntry, len(rows)), 0
	for _, row := range rows {
		if stored[row.name] = row; offered[row.name] == nil {
			diff.drop = append(diff.drop, row.name)
		}
	}
	for name, entry := range offered {
		row, found := stored[name]
		remade := row.clearedAt != 0 && row.clearedAt <= now()-entry.GetAgeMs()
		switch {
		case found && bytes.Equal(row.digest, entry.GetDigest()) && !remade:
			size += row.size
		case entry.GetContent() == nil:
			diff.wanted = append(diff.wanted, name)
		default:
			diff.put, size = append(diff.put, name), size+entry.GetContent().Size()
		}
	}
	slices.Sort(diff.wanted)
	return diff, errors.Join(err, wire.CheckMineSize(len(offered), size))
}

func checkOffer(offered map[string]*wire.OfferedEntry) error {
	if err := wire.CheckMineSize(len(offered), 0); err != nil {
		return err
	}
	for name, entry := range offered {
		if err := wire.CheckMineName(name); err != nil {
			return err
		}
		if content := entry.GetContent(); content != nil {
			if err := content.Check(); err != nil {
				return fmt.Errorf("the mine entry %q: %w", name, err)
			}
			entry.Digest = content.Digest()
		}
	}
	return nil
}

// SyncMine makes a minion's entries those that it offers. If that takes content which the
// offer lacks, it changes nothing and returns those entries' names. It writes only what differs.
func (l *Ledger) SyncMine(ctx context.Context, peer identity.Peer, offer *wire.MineOffer) (wanted []string, _ error) {
	offered := offer.GetEntries()
	if err := checkOffer(offered); err != nil {
		return nil, err
	}
	if len(offered) == 0 {
		if has, err := l.hasMine(ctx, peer); err != nil || !has {
			return nil, err
		}
	}
	diff, err := diffMine(l.db.Read(), peer.ID, offered)
	if err != nil || len(diff.wanted) > 0 || len(diff.put)+len(diff.drop) == 0 {
		return diff.wanted, err
	}
	err = l.writeAs(ctx, peer, func(tx sqldb.Tx) (err error) {
		if diff, err = diffMine(tx.Reader, peer.ID, offered); err != nil || len(diff.wanted) > 0 {
			return err
		}
		return applyMine(tx, peer.ID, diff, offered)
	})
	return diff.wanted, err
}

func (l *Ledger) hasMine(ctx context.Context, peer identity.Peer) (bool, error) {
	type asked = call[struct{}, bool]
	return l.mines.do(ctx, &asked{peer: peer}, func(round []*asked) error {
		has, err := sqldb.MapGiven[string, bool](l.db.Read(), idsOf(round), `SELECT id, (SELECT count(*) FROM mine WHERE minion = id) > 0 FROM given`)
		for _, c := range round {
			c.answer = has[c.peer.ID]
		}
		return err
	})
}

func applyMine(tx sqldb.Tx, minion string, diff mineDiff, offered map[string]*wire.OfferedEntry) error {
	for _, name := range diff.drop {
		if err := errors.Join(mineChanged(tx, minion, name), tx.Do(`DELETE FROM mine WHERE minion = $1 AND name = $2`, minion, name)); err != nil {
			return err
		}
	}
	for _, name := range diff.put {
		content := offered[name].GetContent()
		err := tx.Do(`INSERT INTO mine (minion, name, digest, size, allow, allow_type, value) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (name, minion) DO UPDATE SET digest = $3, size = $4, cleared_at = 0, allow = $5, allow_type = $6, value = $7`,
			minion, name, offered[name].GetDigest(), content.Size(), content.GetAllow(), content.GetAllowType(), content.GetValue())
		if err = errors.Join(err, mineChanged(tx, minion, name)); err != nil {
			return err
		}
	}
	return nil
}

// MineHolder is a minion that has some entry.
type MineHolder struct {
	Facts
	Allow     []byte // packed target
	AllowType string

	name  string
	large bool
	value []byte
}

// Size is how many bytes of text and data the holder has, without its facts.
func (h MineHolder) Size() int { return len(h.Minion) + len(h.Allow) + len(h.AllowType) + len(h.value) }

// MineRevision grows with every change to any minion's entries or facts.
func (l *Ledger) MineRevision() (revision int64, err error) {
	_, err = l.db.Read().Get(`SELECT revision FROM mine_revision`, nil, &revision)
	return revision, err
}

// A larger value is read only once its minion is known to match.
const smallMineEntry = 512

// MineHolders lists the minions that have the named entry, sorted, with only the facts that are asked for.
func (l *Ledger) MineHolders(name string, grains, pillar bool) ([]MineHolder, error) {
	return sqldb.All(l.db.Read(), `SELECT mine.minion, CASE WHEN $2 THEN grains END, CASE WHEN $3 THEN pillar END,
			allow, allow_type, size > $4, CASE WHEN size <= $4 THEN value END
		FROM mine LEFT JOIN facts ON ($2 OR $3) AND facts.minion = mine.minion WHERE name = $1 AND cleared_at = 0 ORDER BY mine.minion`,
		sqldb.Args(name, grains, pillar, smallMineEntry), func(h *MineHolder) []any {
			h.name = name
			return append(factColumns(&h.Facts), &h.Allow, &h.AllowType, &h.large, &h.value)
		})
}

// MineValue returns a holder's packed value, unless the entry has gone or changed its readers since it was listed.
func (l *Ledger) MineValue(h MineHolder) (packed []byte, found bool, err error) {
	if !h.large {
		return h.value, true, nil
	}
	var allow []byte
	found, err = l.db.Read().Get(`SELECT allow, value FROM mine WHERE name = $1 AND minion = $2 AND allow_type = $3 AND cleared_at = 0`,
		sqldb.Args(h.name, h.Minion, h.AllowType), &allow, &packed)
	return packed, found && bytes.Equal(allow, h.Allow), err
}

// MineOf returns all of one minion's entries, sorted.
func (l *Ledger) MineOf(minion string) ([]*wire.MineFinding, error) {
	return sqldb.All(l.db.Read(), `SELECT name, value FROM mine WHERE minion = $1 AND cleared_at = 0 ORDER BY name`, sqldb.Args(minion),
		func(f **wire.MineFinding) []any {
			*f = &wire.MineFinding{Minion: minion}
			return []any{&(*f).Name, &(*f).Value}
		})
}

// ClearMine drops the minions' entries of the given name, or all of them if that
// is empty. Their digests stay, so that a minion which reconnects does not restore them.
func (l *Ledger) ClearMine(ctx context.Context, minions []string, name string) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		for _, minion := range minions {
			err := tx.Do(`UPDATE mine SET cleared_at = $3, size = 0, allow = NULL, value = NULL WHERE minion = $1 AND $2 IN ('', name)`, minion, name, now())
			if err = errors.Join(err, mineChanged(tx, minion, name)); err != nil {
				return err
			}
		}
		return nil
	})
}
