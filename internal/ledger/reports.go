package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

// Report is the end of a state run that auto-apply has yet to learn of. Without a JID, the minion's key was removed.
type Report struct {
	ID       int64
	Minion   string
	JID      job.ID
	State    job.State
	Findings *wire.Findings // nil if the run did not get as far as to make any
}

func addReport(tx sqldb.Tx, reports ...Report) error {
	given := sqldb.NewGiven("minion TEXT, jid TEXT, state TEXT, findings BLOB")
	for _, r := range reports {
		var findings []byte
		if r.Findings != nil {
			var err error
			if findings, err = (proto.MarshalOptions{}).MarshalAppend([]byte{}, r.Findings); err != nil {
				return err
			}
		}
		given.Add(r.Minion, r.JID, r.State, findings)
	}
	return tx.DoGiven(given, `INSERT INTO reports (minion, jid, state, findings) SELECT * FROM given`)
}

// Reports returns the oldest reports. An Update takes them away.
func (l *Ledger) Reports(limit int) ([]Report, error) {
	return sqldb.All(l.db.Read(), `SELECT id, minion, jid, state, findings FROM reports ORDER BY id LIMIT $1`, sqldb.Args(limit),
		func(r *Report) []any { return []any{&r.ID, &r.Minion, &r.JID, &r.State, findingsColumn{&r.Findings}} })
}

// ReportSpan returns the ids of the oldest and the newest report, or 0 if there is none.
func (l *Ledger) ReportSpan() (oldest, newest int64, err error) {
	_, err = l.db.Read().Get(`SELECT coalesce((SELECT min(id) FROM reports), 0), coalesce((SELECT max(id) FROM reports), 0)`, nil, &oldest, &newest)
	return oldest, newest, err
}

// ReadSet is reads in the form that is stored, once for all the minions that share them.
type ReadSet struct {
	Digest      string
	files, rest []byte
}

// NewReadSet encodes reads.
func NewReadSet(reads *wire.Reads) ReadSet {
	rest := proto.CloneOf(reads)
	rest.Files = nil
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(rest) // it has been through the wire, or has no text from outside
	files, others := sha256.Sum256(reads.GetFiles()), sha256.Sum256(encoded)
	return ReadSet{hex.EncodeToString(files[:16]) + hex.EncodeToString(others[:16]), reads.GetFiles(), encoded}
}

var errNoReadSet = errors.New("the record of what was read is gone")

// FilesRead returns a read set's wire.Reads.Files.
func (l *Ledger) FilesRead(digest string) (keys []byte, err error) {
	found, err := l.db.Read().Get(`SELECT files FROM read_sets WHERE digest = $1`, sqldb.Args(digest), &keys)
	if err == nil && !found {
		err = errNoReadSet
	}
	return keys, err
}

// ValuesRead returns a read set without its files, and the digests of the values that a minion saw.
func (l *Ledger) ValuesRead(digest, minion string) (reads *wire.Reads, digests []byte, err error) {
	var encoded []byte
	found, err := l.db.Read().Get(`SELECT rest, digests FROM read_sets, value_digests WHERE digest = $1 AND minion = $2`,
		sqldb.Args(digest, minion), &encoded, &digests)
	if err == nil && !found {
		err = errNoReadSet
	}
	reads = &wire.Reads{}
	return reads, digests, errors.Join(err, proto.Unmarshal(encoded, reads))
}
