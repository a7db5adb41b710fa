package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/version"
)

const (
	minLease = 2 * time.Second
	// renewals is how many times in each lease a master renews it.
	renewals = 5
	// ReconnectGrace is how long the minions of a master that has gone have to come back.
	ReconnectGrace = 30 * time.Second
)

// ErrDeposed says that this master's lease lapsed, and that another has taken over its work. It can write nothing more.
var ErrDeposed = fmt.Errorf("%w to this master, whose lease has lapsed", sqldb.ErrUnavailable)

// Member is a master that uses the ledger.
type Member struct {
	Name    string `value:"name"`
	Version string `value:"version"`
	Term    int64  `value:"term"`
	Leads   bool   `value:"leads"`
	// Lapsed says that it has not renewed its lease.
	Lapsed bool `value:"lapsed"`

	fingerprint string
}

// Masters lists the masters, oldest first.
func (l *Ledger) Masters() ([]Member, error) { return l.masters(l.db.Read()) }

func (l *Ledger) masters(r sqldb.Reader) ([]Member, error) {
	at, err := r.Now()
	if err != nil {
		return nil, err
	}
	return sqldb.All(r, `SELECT name, version, term, term = (SELECT min(term) FROM masters), $2 AND expires_at < $1, fingerprint FROM masters ORDER BY term`,
		sqldb.Args(at, l.Shared()), func(m *Member) []any { return []any{&m.Name, &m.Version, &m.Term, &m.Leads, &m.Lapsed, &m.fingerprint} })
}

// Join is a starting master's first act, and replaces the one that ran here before. The fingerprint is its cluster key's.
func (l *Ledger) Join(ctx context.Context, fingerprint string) error {
	host, _ := os.Hostname() // the name only has to differ from the other masters'
	name, leads := host+":"+l.place.Dir, false
	err := l.db.Write(ctx, func(tx sqldb.Tx) error {
		err1 := tx.Do(`DELETE FROM masters WHERE name = $1 OR NOT $2`, name, l.Shared())
		others, err2 := l.masters(tx.Reader)
		at, err3 := tx.Now()
		if err := errors.Join(err1, err2, err3); err != nil {
			return err
		}
		alone := true
		for _, other := range others {
			if alone = alone && other.Lapsed; !other.Lapsed && other.fingerprint != fingerprint {
				return fmt.Errorf("the master %s uses this ledger with another cluster key; copy brine-cluster.key from its pki_dir", other.Name)
			}
		}
		if leads = len(others) == 0; alone {
			if err := resume(tx, at); err != nil {
				return err
			}
		}
		_, err := tx.Get(`INSERT INTO masters (name, version, fingerprint, expires_at) VALUES ($1, $2, $3, $4) RETURNING term`,
			sqldb.Args(name, version.Brine, fingerprint, at+l.place.Lease.Milliseconds()), &l.term)
		return errors.Join(err, releaseOrphans(tx))
	})
	if err != nil {
		return err
	}
	if l.Shared() {
		l.db.Guard(l.fence)
	}
	if leads {
		close(l.leads)
	}
	return nil
}

// fence runs first in every transaction. Removing a master takes a transaction too, so none of its writes can follow that.
//
// It writes, because PostgreSQL waits for a standby only after a write. A transaction that finds its work
// done already must wait too: the commit that it sees may be one whose own wait was cut short.
func (l *Ledger) fence(tx sqldb.Tx) error {
	rows, err := tx.Exec(`UPDATE masters SET expires_at = expires_at WHERE term = $1`, l.term)
	if err == nil && rows == 0 {
		return ErrDeposed
	}
	return err
}

// Leads returns a channel that closes when this master becomes the leader. It stays so for as long as it can write.
func (l *Ledger) Leads() <-chan struct{} { return l.leads }

// Leading reports whether this master is the leader.
func (l *Ledger) Leading() bool {
	select {
	case <-l.leads:
		return true
	default:
		return l.term == 0 && !l.Shared() // whoever has a SQLite ledger open is alone with it
	}
}

// Attend renews the lease, takes over from masters that have not, and hears of the others' commits. It returns
// nil when ctx ends, or else ErrDeposed. It tells report how each renewal went.
func (l *Ledger) Attend(ctx context.Context, report func(error)) error {
	if !l.Shared() {
		return nil
	}
	go l.db.Listen(ctx)
	ticker := time.NewTicker(l.place.Lease / renewals)
	defer ticker.Stop()
	for steady, renewed := time.Now(), time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		// After an outage the others need time to reconnect. So only a master that has reached the database for a whole lease judges them.
		err := l.renew(ctx, func() bool { return time.Since(steady) > l.place.Lease && time.Since(renewed) < l.place.Lease })
		if errors.Is(err, ErrDeposed) {
			return err
		}
		if err != nil || time.Since(renewed) > l.place.Lease {
			steady = time.Now()
		}
		if renewed = time.Now(); ctx.Err() == nil {
			report(err)
		}
	}
}

func (l *Ledger) renew(ctx context.Context, mayJudge func() bool) error {
	var leader int64
	err := l.db.Write(ctx, func(tx sqldb.Tx) error {
		at, err := tx.Now()
		err = errors.Join(err, l.noteAlive(tx), tx.Do(`UPDATE masters SET expires_at = $2 WHERE term = $1`, l.term, at+l.place.Lease.Milliseconds()))
		if err == nil && mayJudge() {
			var lapsed int64
			if lapsed, err = tx.Exec(`DELETE FROM masters WHERE expires_at < $1`, at); lapsed > 0 {
				err = releaseOrphans(tx)
			}
		}
		_, leaderErr := tx.Get(`SELECT min(term) FROM masters`, nil, &leader)
		return errors.Join(err, leaderErr)
	})
	if err == nil && leader == l.term && !l.Leading() {
		close(l.leads)
		return l.db.Write(ctx, func(sqldb.Tx) error { return nil }) // wakes those who wait for work
	}
	return err
}

// Leave hands this master's work to the others at once. It is the last that a master writes.
func (l *Ledger) Leave(ctx context.Context) error {
	if !l.Shared() {
		return nil
	}
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		return errors.Join(l.noteAlive(tx), tx.Do(`DELETE FROM masters WHERE term = $1`, l.term), releaseOrphans(tx))
	})
}

// releaseOrphans disconnects the minions whose only masters are gone. They count as last seen at the end of a grace
// period. No job is given up on before its minion's seen_at, which so covers jobs sent meanwhile too.
func releaseOrphans(tx sqldb.Tx) error {
	return errors.Join(
		tx.Do(`DELETE FROM connections WHERE master NOT IN (SELECT term FROM masters)`),
		tx.Do(`UPDATE minions SET connected = FALSE, seen_at = $1
			WHERE connected AND NOT EXISTS (SELECT 1 FROM connections WHERE minion = id)`, now()+ReconnectGrace.Milliseconds()))
}

// resume keeps the time without a working master from counting against any job.
func resume(tx sqldb.Tx, at int64) error {
	var alive int64
	if _, err := tx.Get(`SELECT alive_at FROM ledger`, nil, &alive); err != nil {
		return err
	}
	outage := max(0, at-alive)
	return errors.Join(
		tx.Do(`UPDATE targets SET deliver_by = deliver_by + $1 WHERE ended_at IS NULL`, outage),
		// A minion that was still in an earlier grace period gets a new one.
		tx.Do(`UPDATE minions SET seen_at = CASE WHEN seen_at > $1 THEN $3 ELSE seen_at + $2 END
			WHERE NOT connected AND (seen_at > $1 OR id IN (SELECT minion FROM targets WHERE ended_at IS NULL))`,
			now()-outage, outage, now()+ReconnectGrace.Milliseconds()),
		tx.Do(`UPDATE ledger SET alive_at = $1`, at))
}

// noteAlive is for masters that share the ledger. A gap in their notes is an outage of the database, or of all of them.
func (l *Ledger) noteAlive(tx sqldb.Tx) error {
	at, err := tx.Now()
	if err != nil {
		return err
	}
	interval := (l.place.Lease / renewals).Milliseconds()
	recent, err := tx.Exec(`UPDATE ledger SET alive_at = $1 WHERE alive_at > $2`, at, at-2*interval)
	if err != nil || recent > 0 {
		return err
	}
	// Nobody could renew in the gap, so it does not count against a lease, beyond the usual interval.
	return errors.Join(tx.Do(`UPDATE masters SET expires_at = expires_at + ($1 - (SELECT alive_at FROM ledger))`, at-interval), resume(tx, at))
}

// markBusy is for a master that is alone. It renews no lease, so that an idle one writes nothing.
func (l *Ledger) markBusy(tx sqldb.Tx) error {
	if l.Shared() {
		return nil
	}
	return tx.Do(`UPDATE ledger SET alive_at = $1`, now())
}
