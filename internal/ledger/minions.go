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

// FactsOf returns one minion's facts.
func (l *Ledger) FactsOf(minion string) (Facts, error) {
	facts := Facts{Minion: minion}
	_, err := l.db.Read().Get(`SELECT minion, grains, pillar FROM facts WHERE minion = $1`, sqldb.Args(minion), factColumns(&facts)...)
	return facts, err
}

// SetFacts stores a minion's grains, and its pillar as last refreshed. Grains that
// changed are a cause, also for those who read the minion's mine data by a grain.
func (l *Ledger) SetFacts(ctx context.Context, peer identity.Peer, grains, sealedPillar []byte, grainsChanged bool) error {
	return l.writeAs(ctx, peer, func(tx sqldb.Tx) error {
		if grainsChanged {
			if err := errors.Join(addCause(tx, Cause{Kind: CauseGrains, Node: peer.ID}, nil), mineChanged(tx, peer.ID, "")); err != nil {
				return err
			}
		}
		return tx.Do(`INSERT INTO facts (minion, grains, pillar) VALUES ($1, $2, $3)
			ON CONFLICT (minion) DO UPDATE SET grains = $2, pillar = $3`, peer.ID, grains, sealedPillar)
	})
}

// ForgetFacts makes the minions' grains, their pillar, or both unknown.
func (l *Ledger) ForgetFacts(ctx context.Context, minions []string, grains, pillar bool) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		for _, minion := range minions {
			err := tx.Do(`UPDATE facts SET grains = CASE WHEN NOT $2 THEN grains END, pillar = CASE WHEN NOT $3 THEN pillar END
				WHERE minion = $1`, minion, grains, pillar)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
