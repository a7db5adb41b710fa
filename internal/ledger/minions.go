package ledger

import (
	"context"
	"errors"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/sqldb"
)

// Facts are what is known of an accepted minion. What is nil is unknown.
type Facts struct {
	Minion       string
	Grains       []byte // packed
	SealedPillar []byte
}

func factColumns(f *Facts) []any { return []any{&f.Minion, &f.Grains, &f.SealedPillar} }

// AllFacts lists the accepted minions, sorted, with only the facts that are asked for.
func (l *Ledger) AllFacts(grains, pillar bool) ([]Facts, error) {
	return sqldb.All(l.db.Read(), `SELECT id, CASE WHEN $1 THEN grains END, CASE WHEN $2 THEN pillar END
		FROM minions LEFT JOIN facts ON ($1 OR $2) AND minion = id WHERE `+isTarget+` ORDER BY id`, sqldb.Args(grains, pillar), factColumns)
}

// Accepted lists the ids of AllFacts.
func (l *Ledger) Accepted() ([]string, error) {
	return sqldb.Column[string](l.db.Read(), `SELECT id FROM minions WHERE `+isTarget+` ORDER BY id`)
}

// FactsOf returns one minion's facts.
func (l *Ledger) FactsOf(minion string) (Facts, error) {
	type asked = call[struct{}, Facts]
	facts, err := l.facts.do(context.Background(), &asked{peer: identity.Peer{ID: minion}}, func(round []*asked) error {
		// Not a join, for which PostgreSQL may read all of a table that it still takes for empty.
		rows, err := sqldb.AllGiven(l.db.Read(), idsOf(round), `SELECT id,
			(SELECT grains FROM facts WHERE minion = id), (SELECT pillar FROM facts WHERE minion = id) FROM given`, factColumns)
		found := make(map[string]Facts, len(rows))
		for _, row := range rows {
			found[row.Minion] = row
		}
		for _, c := range round {
			c.answer = found[c.peer.ID]
		}
		return err
	})
	facts.Minion = minion
	return facts, err
}

type refresh struct {
	grains, sealedPillar []byte
	grainsChanged        bool
}

type refreshCall = call[refresh, struct{}]

// SetFacts stores a minion's grains, and its pillar as last refreshed. Grains that
// changed are a cause, also for those who read the minion's mine data by a grain.
func (l *Ledger) SetFacts(ctx context.Context, peer identity.Peer, grains, sealedPillar []byte, grainsChanged bool) error {
	c := &refreshCall{peer: peer, query: refresh{grains, sealedPillar, grainsChanged}, size: len(grains) + len(sealedPillar)}
	_, err := l.refreshes.do(ctx, c, writtenAs(l, setFacts))
	return err
}

func setFacts(tx sqldb.Tx, round []*refreshCall) error {
	given := sqldb.NewGiven("minion TEXT, grains BLOB, pillar BLOB")
	for _, c := range round {
		if given.Add(c.peer.ID, c.query.grains, c.query.sealedPillar); c.query.grainsChanged {
			if err := errors.Join(addCause(tx, Cause{Kind: CauseGrains, Node: c.peer.ID}, nil), mineChanged(tx, c.peer.ID, "")); err != nil {
				return err
			}
		}
	}
	return tx.DoGiven(given, `INSERT INTO facts (minion, grains, pillar) SELECT * FROM given WHERE TRUE
		ON CONFLICT (minion) DO UPDATE SET grains = excluded.grains, pillar = excluded.pillar`)
}

// ForgetFacts makes the minions' grains, their pillar, or both unknown. Those below a syndic have the facts that their own master has.
func (l *Ledger) ForgetFacts(ctx context.Context, minions []string, grains, pillar bool) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		for _, minion := range minions {
			err := tx.Do(`UPDATE facts SET grains = CASE WHEN NOT $2 THEN grains END, pillar = CASE WHEN NOT $3 THEN pillar END
				WHERE minion = $1 AND minion NOT IN (SELECT minion FROM routes)`, minion, grains, pillar)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
