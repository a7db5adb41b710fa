package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/sqldb"
)

// Survey is a ledger at one moment. It needs no lock, works while masters run, and changes nothing.
type Survey struct {
	*sqldb.Snapshot
	shared bool
}

// OpenSurvey may fail with sqldb.ErrEmpty or sqldb.ErrNewer.
func OpenSurvey(ctx context.Context, place Place) (*Survey, error) {
	snapshot, err := sqldb.OpenSnapshot(ctx, place.address(), scripts())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", place, err)
	}
	return &Survey{snapshot, place.Postgres != ""}, nil
}

// MasterRecord is what a master on PostgreSQL says of itself.
type MasterRecord struct {
	Name, Version, Fingerprint string
	Lapsed                     bool
}

// Masters lists the masters that share the ledger, oldest first. With SQLite there are none.
func (s *Survey) Masters() ([]MasterRecord, error) {
	if !s.shared || !slices.ContainsFunc(s.Tables(), func(t sqldb.Table) bool { return t.Name == "masters" }) {
		return nil, nil
	}
	return masterRecords(s.Reader)
}

func masterRecords(r sqldb.Reader) ([]MasterRecord, error) {
	at, err1 := r.Now()
	all, err2 := sqldb.All(r, `SELECT name, version, fingerprint, expires_at < $1 FROM masters ORDER BY term`, sqldb.Args(at),
		func(m *MasterRecord) []any { return []any{&m.Name, &m.Version, &m.Fingerprint, &m.Lapsed} })
	return all, errors.Join(err1, err2)
}

// Minions lists the ids that have a key with the given status, sorted.
func (s *Survey) Minions(status identity.Status) ([]string, error) {
	return sqldb.Column[string](s.Reader, `SELECT minion FROM minion_keys WHERE status = $1 ORDER BY minion`, status)
}

// Grains lists the minions whose grains are known, sorted.
func (s *Survey) Grains() ([]Facts, error) {
	return sqldb.All(s.Reader, `SELECT minion, grains FROM facts WHERE grains IS NOT NULL ORDER BY minion`, nil,
		func(f *Facts) []any { return []any{&f.Minion, &f.Grains} })
}

// CheckFormat refuses the format of a newer release.
func CheckFormat(format int64) error {
	_, _, err := sqldb.Until(scripts(), format)
	return err
}
