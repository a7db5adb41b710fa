package ledger

import (
	"iter"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

const listingPage = 200

// Listed is one job of a listing.
type Listed struct {
	JID  job.ID
	Spec *wire.Job
	// Fault says why the record cannot be read. It is no error of the listing, which goes on.
	Fault error
}

// NewestJobs lists the jobs, newest first. It reads only as far as the caller does.
func (l *Ledger) NewestJobs() iter.Seq2[Listed, error] {
	type row struct {
		jid  job.ID
		spec []byte
	}
	return func(yield func(Listed, error) bool) {
		for before := job.ID("A"); ; { // a letter sorts after every id
			page, err := sqldb.All(l.db.Read(), `SELECT jid, spec FROM jobs WHERE jid < $1 ORDER BY jid DESC LIMIT $2`,
				sqldb.Args(before, listingPage), func(r *row) []any { return []any{&r.jid, &r.spec} })
			if err != nil {
				yield(Listed{}, err)
				return
			}
			for _, r := range page {
				spec := &wire.Job{}
				if before = r.jid; !yield(Listed{r.jid, spec, proto.Unmarshal(r.spec, spec)}, nil) {
					return
				}
			}
			if len(page) < listingPage {
				return
			}
		}
	}
}

// ActiveJobs lists the jobs that some target has queued or is running, oldest first.
func (l *Ledger) ActiveJobs() ([]job.ID, error) {
	return sqldb.Column[job.ID](l.db.Read(), `SELECT DISTINCT jid FROM targets INDEXED BY targets_open
		WHERE ended_at IS NULL AND state <> 'pending' ORDER BY jid`)
}
