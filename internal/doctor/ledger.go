package doctor

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/version"
	"github.com/brine-cm/brine/internal/wire"
)

func (e *exam) ledger(ctx context.Context, c *config.Master, fingerprint string) {
	place := ledger.PlaceOf(c)
	fix := "run this as the master's user; if the file is damaged, stop the master and run: brine restore --replace FILE"
	if place.Postgres != "" {
		fix = "start PostgreSQL, or correct the setting 'ledger' and the server's pg_hba.conf"
		if _, err := os.Stat(place.File()); err == nil {
			e.note(Warning, "database", "move it with 'brine migrate ledger', or delete it", "%s is not used, because 'ledger' names PostgreSQL", place.File())
		}
	}
	survey, err := ledger.OpenSurvey(ctx, place)
	if err == nil {
		defer survey.Close()
		err = e.survey(survey, place, fingerprint)
	}
	switch {
	case errors.Is(err, sqldb.ErrEmpty):
		e.note(Warning, "database", "start the master, or restore a backup", "%v", err)
	case errors.Is(err, sqldb.ErrNewer):
		e.note(Failure, "database", "install the release that last used it", "%v", err)
	case err != nil:
		e.note(Failure, "database", fix, "%v", err)
	}
}

func (e *exam) survey(s *ledger.Survey, place ledger.Place, fingerprint string) error {
	if s.Format < s.Newest {
		e.note(Warning, "database", "take a backup and restart the master, which upgrades it", "%s has the format %d, and this release uses %d", place, s.Format, s.Newest)
	} else {
		e.ok("database", "%s answers, and has the format %d", place, s.Format)
	}
	var err error
	if place.Postgres != "" {
		err = errors.Join(e.postgres(s), e.masters(s, fingerprint))
	} else if err = s.Check(); err == nil {
		if info, err := os.Stat(place.File()); err == nil && info.Mode().Perm()&0o077 != 0 {
			e.note(Failure, "database", "chmod 600 "+place.File()+"*", "%s has the mode %04o, which opens it to other users", place, info.Mode().Perm())
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(e.minionKeys(s), e.minionVersions(s))
}

func (e *exam) postgres(s *ledger.Survey) error {
	asked := time.Now()
	millis, err := s.Now()
	if err != nil {
		return err
	}
	e.clock("the database", asked, time.UnixMilli(millis), time.Now())
	d, err := s.Durability()
	switch {
	case err != nil:
	case !d.Fsync:
		e.note(Failure, "database", "set fsync = on in postgresql.conf", "fsync is off, so a power cut can lose acknowledged results or damage the ledger")
	case !d.FullPageWrites:
		e.note(Warning, "database", "set full_page_writes = on, unless the file system never tears a page", "full_page_writes is off, so a power cut can damage the ledger")
	default:
		e.ok("database", "fsync is on")
	}
	switch {
	case err != nil:
	case d.SynchronousCommit == "off":
		e.ok("database", "synchronous_commit is off, and masters turn it on for themselves")
	case d.SynchronousCommit == "local" && d.Standbys != "":
		e.note(Warning, "database", "set synchronous_commit = on", "synchronous_commit is local, so a failover can lose acknowledged results")
	default:
		e.ok("database", "synchronous_commit is %s", d.SynchronousCommit)
	}
	return err
}

func (e *exam) masters(s *ledger.Survey, fingerprint string) error {
	masters, err := s.Masters()
	for _, m := range masters {
		switch {
		case m.Lapsed:
			e.note(Warning, "masters", "start it, or run 'brine doctor' there", "%s has let its lease lapse", m.Name)
		case fingerprint != "" && m.Fingerprint != fingerprint:
			e.note(Failure, "keys", "copy "+identity.ClusterKeyFile+" from its pki_dir", "the master %s has another cluster key", m.Name)
		case m.Version != version.Brine:
			e.note(Warning, "versions", "give every master the same release", "the master %s runs Brine %s, and this is %s", m.Name, m.Version, version.Brine)
		default:
			e.ok("masters", "%s runs Brine %s", m.Name, m.Version)
		}
	}
	return err
}

func (e *exam) minionKeys(s *ledger.Survey) error {
	accepted, err1 := s.Minions(identity.Accepted)
	pending, err2 := s.Minions(identity.Pending)
	denied, err3 := s.Minions(identity.Denied)
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	e.ok("keys", "accepted minions: %d", len(accepted))
	if len(pending) > 0 {
		e.note(Warning, "keys", "compare fingerprints with 'brine key -f ID', and accept with 'brine key -a ID'", "pending keys: %s", some(pending))
	}
	if len(denied) > 0 {
		e.note(Warning, "keys", "if the machine was rebuilt, run 'brine key -d ID'; if not, give one of the two another id",
			"a second key has claimed these ids: %s", some(denied))
	}
	return nil
}

func (e *exam) minionVersions(s *ledger.Survey) error {
	all, err := s.Grains()
	others := map[string][]string{}
	for _, facts := range all {
		grains, _ := wire.UnpackMap(facts.Grains, wire.MaxUnpacked) // what cannot be read has no version
		if release := grains.Text("brineversion"); release != version.Brine {
			others[release] = append(others[release], facts.Minion)
		}
	}
	for _, release := range slices.Sorted(maps.Keys(others)) {
		e.note(Warning, "versions", "upgrade the older side", "this is Brine %s, and these minions report %.40q: %s", version.Brine, release, some(others[release]))
	}
	if err == nil && len(all) > 0 && len(others) == 0 {
		e.ok("versions", "every minion reports Brine %s", version.Brine)
	}
	return err
}
