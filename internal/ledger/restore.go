package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
)

// The suffixes under which a SQLite ledger is kept once it has been replaced, or moved to PostgreSQL.
const (
	ReplacedSuffix = ".replaced"
	MovedSuffix    = ".moved"
)

// Loader puts other content into a ledger, which no master on this machine can open meanwhile. The content is first
// built and brought up to date in a SQLite file of its own, so that the ledger changes in one step or not at all.
type Loader struct {
	place Place
	lock  *os.File
	// What the ledger has given out is never given out again.
	lastJID  job.ID
	counters map[string]int64
	eventGap int64
}

// NewLoader refuses a ledger that is in use or from a newer release, and without replace one that holds data.
func NewLoader(ctx context.Context, place Place, replace bool) (_ *Loader, err error) {
	if place.Dir, err = filepath.Abs(place.Dir); err != nil {
		return nil, err
	}
	l := &Loader{place: place, counters: map[string]int64{}}
	l.lock, err = place.lock()
	if errors.Is(err, host.ErrLocked) {
		return nil, fmt.Errorf("a master is using %s; stop it first", place.Dir)
	} else if err != nil {
		return nil, err
	}
	used, err := l.examine(ctx)
	switch {
	case errors.Is(err, sqldb.ErrEmpty):
		err = nil
	case err != nil && place.Postgres == "" && !errors.Is(err, sqldb.ErrNewer):
		if err = fmt.Errorf("%w; to replace it all the same, give --replace", err); replace {
			err = nil // a damaged file is what backups are for
		}
	case err == nil && used && !replace:
		err = fmt.Errorf("%s holds data; to replace that, give --replace", place)
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Close lets a master start.
func (l *Loader) Close() {
	os.RemoveAll(l.stage().Dir)
	l.lock.Close()
}

func (l *Loader) stage() Place { return Place{Dir: filepath.Join(l.place.Dir, "ledger.loading")} }

func (l *Loader) examine(ctx context.Context) (used bool, _ error) {
	old, err := OpenSurvey(ctx, l.place)
	if err != nil {
		return false, err
	}
	defer old.Close()
	if err := refuseLive(old.Masters()); err != nil {
		return false, err
	}
	_, err = old.Get(`SELECT last_jid FROM ledger`, nil, &l.lastJID)
	for _, table := range old.Tables() {
		l.counters[table.Name] = table.Counter
		if err == nil && !used && !table.Seeded && table.Name != "ledger" {
			used, err = old.Has(table)
		}
	}
	return used, err
}

func refuseLive(masters []MasterRecord, err error) error {
	for _, master := range masters {
		if !master.Lapsed {
			return fmt.Errorf("the master %s is using the ledger; stop every master first, and if one was killed, wait until its lease has lapsed", master.Name)
		}
	}
	return err
}

// SkipEvents leaves out the numbers of all the events that there can have been since the given time.
// An upper master drops an event whose number it has seen, and may have seen some that are now lost here.
func (l *Loader) SkipEvents(since time.Time) {
	const perMillisecond = 100 // more than a ledger can commit
	l.eventGap = perMillisecond * max(0, time.Since(since).Milliseconds())
}

// Restore loads a backup in the given format, and returns how many unfinished jobs it cancelled.
func (l *Loader) Restore(ctx context.Context, format int64, from sqldb.Source) (cancelled int, err error) {
	err = l.load(ctx, format, from, func(tx sqldb.Tx) (err error) {
		cancelled, err = cancelUnfinished(tx)
		return err
	})
	return cancelled, err
}

// cancelUnfinished drops all work that was waiting when the backup was taken, because it may have been done since.
func cancelUnfinished(tx sqldb.Tx) (jobs int, _ error) {
	open, err1 := sqldb.All(tx.Reader, `SELECT jid, minion, state FROM targets WHERE ended_at IS NULL ORDER BY jid`, nil, openColumns)
	last, err2 := lastEvent(tx.Reader)
	err := errors.Join(err1, err2, tx.Do(`DELETE FROM tokens`), tx.Do(`DELETE FROM plans`), tx.Do(`DELETE FROM steps`),
		// A returner keeps its place, because a second copy does no harm.
		tx.Do(`UPDATE cursors SET last_event = $1 WHERE last_event < $1 AND reader NOT LIKE $2`, last, copyCursor+"%"))
	for i, target := range open {
		if i == 0 || target.JID != open[i-1].JID {
			jobs++
		}
		if err == nil {
			err = giveUp(tx, target.JID, target.Minion, job.Cancelled)
		}
	}
	return jobs, err
}

// Move loads the SQLite ledger of the same Dir into PostgreSQL as it stands, and then sets its file aside.
func (l *Loader) Move(ctx context.Context) error {
	file := Place{Dir: l.place.Dir}
	from, err := OpenSurvey(ctx, file)
	if err != nil {
		return err
	}
	err = l.load(ctx, from.Format, from, func(sqldb.Tx) error { return nil })
	if from.Close(); err != nil {
		return err
	}
	if err = setAside(file.File(), MovedSuffix); err == nil {
		err = errors.Join(os.Remove(file.File()), host.SyncDir(file.Dir))
	}
	if err != nil {
		return fmt.Errorf("the ledger is in PostgreSQL, but its old file could not be set aside: %w", err)
	}
	return nil
}

// raised is a source with other counters.
type raised struct {
	sqldb.Source
	tables []sqldb.Table
}

func (r raised) Tables() []sqldb.Table { return r.tables }

func (l *Loader) load(ctx context.Context, format int64, from sqldb.Source, adjust func(sqldb.Tx) error) error {
	if err := l.build(ctx, format, from); err != nil {
		return err
	}
	staged, err := sqldb.Open(ctx, l.stage().File(), scripts())
	if err != nil {
		return err
	}
	err = staged.Write(ctx, func(tx sqldb.Tx) error {
		floor := max(l.lastJID, job.NextID(time.Now(), ""))
		return errors.Join(tx.Do(`UPDATE ledger SET last_jid = $1 WHERE last_jid < $1`, floor),
			tx.Do(`DELETE FROM masters`), releaseOrphans(tx), adjust(tx))
	})
	if err = errors.Join(err, staged.Close(), ctx.Err()); err != nil {
		return err
	} else if l.place.Postgres != "" {
		return l.copyToPostgres(ctx)
	}
	if _, err := os.Stat(l.stage().File() + "-wal"); err == nil {
		return errors.New("SQLite could not finish the new file; is the disk full?")
	}
	if err := setAside(l.place.File(), ReplacedSuffix); err != nil {
		return err
	}
	if err := os.Rename(l.stage().File(), l.place.File()); err != nil {
		return err
	}
	return host.SyncDir(l.place.Dir)
}

// build fills the stage, in the source's own format.
func (l *Loader) build(ctx context.Context, format int64, from sqldb.Source) error {
	older, _, err := sqldb.Until(scripts(), format)
	if err != nil {
		return err
	}
	schema, err := sqldb.Schema(ctx, older)
	if err != nil {
		return err
	}
	tables := slices.Clone(from.Tables())
	if !slices.EqualFunc(tables, schema, func(a, b sqldb.Table) bool { return a.Name == b.Name && slices.Equal(a.Columns, b.Columns) }) {
		return fmt.Errorf("its tables are not those of the format %d", format)
	}
	for i, table := range tables {
		if table.Name == "events" {
			table.Counter += l.eventGap
		}
		tables[i].Counter = max(table.Counter, l.counters[table.Name])
	}
	if err := errors.Join(os.RemoveAll(l.stage().Dir), os.Mkdir(l.stage().Dir, 0o700)); err != nil {
		return err
	}
	empty, err := sqldb.Open(ctx, l.stage().File(), older)
	if err == nil {
		err = empty.Close()
	}
	if err != nil {
		return err
	}
	return sqldb.Replace(ctx, l.stage().address(), raised{from, tables}, func(sqldb.Reader) error { return nil })
}

func (l *Loader) copyToPostgres(ctx context.Context) error {
	db, err := sqldb.OpenPostgres(ctx, l.place.Postgres, time.Minute, scripts())
	if err == nil {
		err = db.Close()
	}
	if err != nil {
		return err
	}
	staged, err := OpenSurvey(ctx, l.stage())
	if err != nil {
		return err
	}
	defer staged.Close()
	// A master on another machine may have started meanwhile.
	return sqldb.Replace(ctx, l.place.address(), staged, func(r sqldb.Reader) error { return refuseLive(masterRecords(r)) })
}

// setAside gives a SQLite file a second name. Its log goes there too, if it could not be merged.
func setAside(path, suffix string) error {
	unlessAbsent := func(err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	kept := path + suffix
	if _, err := os.Stat(path); err == nil {
		if err := errors.Join(unlessAbsent(os.Remove(kept)), unlessAbsent(os.Remove(kept+"-wal")), os.Link(path, kept)); err != nil {
			return err
		}
	}
	return errors.Join(unlessAbsent(os.Rename(path+"-wal", kept+"-wal")), unlessAbsent(os.Remove(path+"-shm")))
}
