package ledger

import (
	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

// historyDepth is how many jobs JobsOf searches, by the primary keys. An index of targets by minion would slow every large job.
const historyDepth = 100_000

// Part is how one minion fared in a job.
type Part struct {
	Spec  *wire.Job
	State job.State
}

// JobsOf lists a minion's newest jobs, without those whose record cannot be read.
func (l *Ledger) JobsOf(minion string, limit int) (parts []Part, _ error) {
	type row struct {
		spec  []byte
		state job.State
	}
	rows, err := sqldb.All(l.db.Read(), `SELECT spec, (SELECT state FROM targets t WHERE t.jid = j.jid AND minion = $1) FROM jobs j
		WHERE jid > coalesce((SELECT jid FROM jobs ORDER BY jid DESC LIMIT 1 OFFSET $2), '')
			AND (SELECT state FROM targets t WHERE t.jid = j.jid AND minion = $1) IS NOT NULL ORDER BY jid DESC LIMIT $3`,
		sqldb.Args(minion, historyDepth, limit), func(r *row) []any { return []any{&r.spec, &r.state} })
	for _, r := range rows {
		if spec := new(wire.Job); proto.Unmarshal(r.spec, spec) == nil {
			parts = append(parts, Part{spec, r.state})
		}
	}
	return parts, err
}

// Ruling is a Nomination without its details.
type Ruling struct {
	Minion  string
	Verdict Verdict
}

// Verdicts is a cheaper Nominations.
func (l *Ledger) Verdicts(revision int64) ([]Ruling, error) {
	return sqldb.All(l.db.Read(), `SELECT minion, verdict FROM verdicts WHERE revision = $1 ORDER BY minion`,
		sqldb.Args(revision), func(r *Ruling) []any { return []any{&r.Minion, &r.Verdict} })
}
