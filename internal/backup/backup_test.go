package backup

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

func newSite(t *testing.T, postgres string) Site {
	dir := t.TempDir()
	return Site{Ledger: ledger.Place{Dir: filepath.Join(dir, "data"), Postgres: postgres}, KeyFile: filepath.Join(dir, "pki", identity.ClusterKeyFile)}
}

func use(t *testing.T, site Site, work func(*ledger.Ledger)) {
	book := testenv.Must(ledger.Open(t.Context(), site.Ledger))(t)
	defer book.Close()
	work(book)
}

func addEvents(t *testing.T, book *ledger.Ledger, count int) {
	for range count {
		testenv.Check(t, book.AddEvent(t.Context(), "test", value.MapOf("n", 1)))
	}
}

// filled has a key, events, and a row of each awkward kind.
func filled(t *testing.T) Site {
	site := newSite(t, "")
	testenv.Must(identity.LoadKey(site.KeyFile))(t)
	use(t, site, func(book *ledger.Ledger) { addEvents(t, book, 3) })
	db := testenv.Must(sqldb.Open(t.Context(), site.Ledger.File(), os.DirFS("../ledger/migrations")))(t)
	defer db.Close()
	testenv.Check(t, db.Write(t.Context(), func(tx sqldb.Tx) error {
		return tx.Do(`INSERT INTO minions (id) VALUES ('wéb'); INSERT INTO facts (minion, grains, pillar) VALUES ('wéb', x'', NULL);
			INSERT INTO salt_keys VALUES ('a', x'00ff5c0a', TRUE), ('', 'text in a blob', FALSE);
			INSERT INTO revisions VALUES (-9223372036854775807, 9223372036854775807, 'f', 'p', TRUE);
			INSERT INTO causes (id, at, kind, subject, node, app) VALUES (70, 0, '', '', '', ''); DELETE FROM causes`)
	}))
	return site
}

func save(t *testing.T, site Site, withKey bool) string {
	path := filepath.Join(t.TempDir(), "backup")
	testenv.Check(t, Save(t.Context(), site, path, withKey))
	return path
}

func restore(t *testing.T, path string, site Site, replace bool) error {
	file, err := Open(path)
	if err == nil {
		defer file.Close()
		_, err = file.Restore(t.Context(), site, replace)
	}
	return err
}

// content lists every row and counter. The table ledger is left out, because a restore moves its last jid.
func content(t *testing.T, site Site) (lines []string) {
	survey := testenv.Must(ledger.OpenSurvey(t.Context(), site.Ledger))(t)
	defer survey.Close()
	for _, table := range survey.Tables() {
		lines = append(lines, fmt.Sprint(table.Name, " counts ", table.Counter))
		for row, err := range survey.Rows(table) {
			if testenv.Check(t, err); table.Name == "ledger" {
				row = row[:1]
			}
			lines = append(lines, fmt.Sprintf("%s %#v", table.Name, row))
		}
	}
	slices.Sort(lines)
	return lines
}

func wantContent(t *testing.T, site Site, want []string) {
	t.Helper()
	if diff := cmp.Diff(want, content(t, site)); diff != "" {
		t.Error(diff)
	}
}

func onBoth(t *testing.T, test func(t *testing.T, site Site)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, newSite(t, "")) })
	t.Run("postgres", func(t *testing.T) { test(t, newSite(t, testenv.NeedPostgres(t).Connection())) })
}

func TestEveryRowSurvivesATripThroughPostgres(t *testing.T) {
	t.Parallel()
	server := testenv.NeedPostgres(t)
	server.Exec(`CREATE TABLE others (n int); INSERT INTO others VALUES (7)`)
	first, second, third := filled(t), newSite(t, server.Connection()), newSite(t, "")
	testenv.Check(t, restore(t, save(t, first, true), second, false))
	testenv.Check(t, restore(t, save(t, second, true), third, false))
	wantContent(t, second, content(t, first))
	wantContent(t, third, content(t, first))
	if !bytes.Equal(testenv.Must(os.ReadFile(first.KeyFile))(t), testenv.Must(os.ReadFile(third.KeyFile))(t)) {
		t.Error("the key differs")
	}
	if got := server.Exec(`SELECT n FROM others UNION ALL SELECT count(*) FROM pg_trigger WHERE tgenabled = 'D'`); got != "7\n0" {
		t.Errorf("another table and the count of disabled triggers are %q", got)
	}
}

func TestABackupIsOneMomentOfABusyLedger(t *testing.T) {
	onBoth(t, func(t *testing.T, site Site) {
		testenv.Must(identity.LoadKey(site.KeyFile))(t)
		use(t, site, func(book *ledger.Ledger) {
			var writer sync.WaitGroup
			ctx, stop := context.WithCancel(t.Context())
			defer writer.Wait()
			defer stop()
			submit := func() error {
				_, err := book.Submit(ctx, ledger.Order{Job: &wire.Job{}, Minions: []string{"a"}})
				return err
			}
			testenv.Check(t, submit())
			writer.Go(func() {
				for submit() == nil {
					continue
				}
			})
			for range 3 {
				file, counts := testenv.Must(Open(save(t, site, true)))(t), map[string]int{}
				for _, table := range file.Tables() {
					for _, err := range file.Rows(table) {
						testenv.Check(t, err)
						counts[table.Name]++
					}
				}
				if file.Close(); counts["jobs"] == 0 || counts["jobs"] != counts["events"] || counts["jobs"] != counts["targets"] {
					t.Errorf("each job commits with one event and one target, but the counts are %v", counts)
				}
			}
		})
	})
}

// failing stops in the middle of the tables, as a full disk or a lost connection does.
type failing struct{ sqldb.Source }

func (f failing) Rows(table sqldb.Table) iter.Seq2[[]any, error] {
	if table.Name == "salt_keys" {
		return func(yield func([]any, error) bool) { yield(nil, os.ErrClosed) }
	}
	return f.Source.Rows(table)
}

func TestReplacing(t *testing.T) {
	onBoth(t, func(t *testing.T, site Site) {
		origin := filled(t)
		path := save(t, origin, true)
		testenv.Must(identity.LoadKey(site.KeyFile))(t)
		testenv.WantError(t, restore(t, path, site, false), "is not the backup's cluster key", "--replace")
		testenv.WantError(t, restore(t, save(t, origin, false), site, true), "does not include its cluster key")
		use(t, site, func(book *ledger.Ledger) {
			addEvents(t, book, 10)
			testenv.WantError(t, restore(t, path, site, true), "a master is using")
		})
		before := content(t, site)
		testenv.WantError(t, restore(t, path, site, false), "holds data", "--replace")
		wantContent(t, site, before)

		from := testenv.Must(ledger.OpenSurvey(t.Context(), origin.Ledger))(t)
		defer from.Close()
		at := sqldb.Address{Path: site.Ledger.File(), Postgres: site.Ledger.Postgres}
		testenv.WantError(t, sqldb.Replace(t.Context(), at, failing{from}, func(sqldb.Reader) error { return nil }), "salt_keys")
		rows := func(lines []string) []string {
			return slices.DeleteFunc(lines, func(l string) bool { return l == "causes counts 70" || l == "causes counts 0" })
		}
		if diff := cmp.Diff(rows(before), rows(content(t, site))); diff != "" {
			t.Error(diff)
		}

		testenv.Check(t, restore(t, path, site, true))
		use(t, site, func(book *ledger.Ledger) {
			addEvents(t, book, 1)
			var numbers []int64
			for _, event := range testenv.Must(book.Events(0, 100))(t) {
				numbers = append(numbers, event.Seq)
			}
			if !slices.Equal(numbers, []int64{1, 2, 3, 11}) {
				t.Errorf("the events are numbered %v", numbers)
			}
		})
		if kept, _ := filepath.Glob(site.KeyFile + ".replaced-*"); len(kept) != 1 {
			t.Errorf("the earlier key is kept as %q", kept)
		}
	})
}

func TestAMasterElsewhereStopsARestore(t *testing.T) {
	t.Parallel()
	server := testenv.NeedPostgres(t)
	path, here := save(t, filled(t), true), newSite(t, server.Connection())
	use(t, newSite(t, server.Connection()), func(book *ledger.Ledger) {
		testenv.Check(t, book.Join(t.Context(), "fingerprint"))
		server.Exec(`UPDATE masters SET expires_at = expires_at + 3600000`)
		testenv.WantError(t, restore(t, path, here, true), "is using the ledger")
		server.Exec(`UPDATE masters SET expires_at = 0`)
		testenv.Check(t, restore(t, path, here, true))
		testenv.WantError(t, book.AddEvent(t.Context(), "stale", value.NewMap()), "lease has lapsed")
	})
}

func TestWorkThatWasWaitingIsDropped(t *testing.T) {
	t.Parallel()
	origin, site := filled(t), newSite(t, "")
	use(t, origin, func(book *ledger.Ledger) {
		testenv.Must(book.OpenCursors(t.Context(), []string{"reactor"}))(t)
		testenv.Must(book.Submit(t.Context(), ledger.Order{Job: &wire.Job{}, Minions: []string{"a", "b"}, BatchSize: 1}))(t)
		testenv.Must(book.Submit(t.Context(), ledger.OnMaster(&wire.Job{})))(t)
	})
	file := testenv.Must(Open(save(t, origin, true)))(t)
	defer file.Close()
	if cancelled := testenv.Must(file.Restore(t.Context(), site, false))(t); cancelled != 2 {
		t.Errorf("%d jobs were cancelled", cancelled)
	}
	survey := testenv.Must(ledger.OpenSurvey(t.Context(), site.Ledger))(t)
	defer survey.Close()
	if states := testenv.Must(sqldb.Column[string](survey.Reader, `SELECT DISTINCT state FROM targets`))(t); !slices.Equal(states, []string{"cancelled"}) {
		t.Errorf("the targets are %q", states)
	}
	if unread := testenv.Must(sqldb.Column[int](survey.Reader, `SELECT seq FROM events, cursors WHERE seq > last_event`))(t); unread != nil {
		t.Errorf("a reactor would answer the events %v again", unread)
	}
}

func TestASyndicsMasterReusesNoEventNumberOfALostLedger(t *testing.T) {
	t.Parallel()
	lost, site := filled(t), newSite(t, "")
	path, last := save(t, lost, true), func(site Site) (seq int64) {
		use(t, site, func(book *ledger.Ledger) {
			addEvents(t, book, 1)
			seq = testenv.Must(book.LastEvent())(t)
		})
		return seq
	}
	seen := last(lost)
	site.Syndic = true
	testenv.Check(t, restore(t, path, site, false))
	if next := last(site); next <= seen {
		t.Errorf("the upper master has seen event %d, and the next is %d", seen, next)
	}
}

func TestAnOlderFormatIsBroughtUpToDate(t *testing.T) {
	t.Parallel()
	old, site := newSite(t, ""), newSite(t, "")
	testenv.Must(identity.LoadKey(old.KeyFile))(t)
	first, _, err := sqldb.Until(os.DirFS("../ledger/migrations"), 1)
	testenv.Check(t, err)
	testenv.Check(t, os.Mkdir(old.Ledger.Dir, 0o700))
	db := testenv.Must(sqldb.Open(t.Context(), old.Ledger.File(), first))(t)
	testenv.Check(t, db.Write(t.Context(), func(tx sqldb.Tx) error {
		return tx.Do(`INSERT INTO ledger VALUES ('OLD', '29990101000000000000', 0); INSERT INTO jobs (jid, spec, changed_at) VALUES ('1', x'', 5)`)
	}))
	testenv.Check(t, db.Close())
	testenv.Check(t, restore(t, save(t, old, true), site, false))
	use(t, old, func(*ledger.Ledger) {})
	wantContent(t, site, content(t, old))

	// A jid that the replaced ledger gave out is not given again, whatever the clock says.
	testenv.Check(t, restore(t, save(t, filled(t), true), site, true))
	use(t, site, func(book *ledger.Ledger) {
		spec := &wire.Job{}
		if testenv.Must(book.Submit(t.Context(), ledger.OnMaster(spec)))(t); spec.GetJid() != "29990101000000000001" {
			t.Errorf("the next jid is %s", spec.GetJid())
		}
	})
}

func TestANewerReleaseIsRefused(t *testing.T) {
	t.Parallel()
	site, path := filled(t), filepath.Join(t.TempDir(), "newer")
	var file bytes.Buffer
	testenv.Check(t, encode(&file, Header{Migration: 9999}, nil))
	for _, text := range []string{file.String(), "Brine backup 2\nanything"} {
		testenv.Check(t, os.WriteFile(path, []byte(text), 0o600))
		testenv.WantError(t, restore(t, path, site, true), path, "upgrade Brine")
	}
	path = save(t, site, true)
	db := testenv.Must(sqldb.Open(t.Context(), site.Ledger.File(), os.DirFS("../ledger/migrations")))(t)
	testenv.Check(t, db.Write(t.Context(), func(tx sqldb.Tx) error {
		return tx.Do(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`)
	}))
	testenv.Check(t, db.Close())
	testenv.WantError(t, restore(t, path, site, true), "ledger.db", "upgrade Brine")
	testenv.WantError(t, Save(t.Context(), site, path, true), "upgrade Brine")
}

func TestADamagedLedgerCanBeReplaced(t *testing.T) {
	t.Parallel()
	site := filled(t)
	path, want := save(t, site, true), content(t, site)
	testenv.WantError(t, Save(t.Context(), site, site.Ledger.File(), true), "is not a backup")
	testenv.Check(t, os.WriteFile(site.Ledger.File(), bytes.Repeat([]byte("rubbish"), 1000), 0o600))
	testenv.WantError(t, restore(t, path, site, false), "not a database", "--replace")
	testenv.Check(t, restore(t, path, site, true))
	wantContent(t, site, want)
}

func TestAnyDamageIsRefusedBeforeAnythingChanges(t *testing.T) {
	t.Parallel()
	path, site := save(t, filled(t), true), filled(t)
	whole := testenv.Must(os.ReadFile(path))(t)
	state := func() string {
		return string(testenv.Must(os.ReadFile(site.Ledger.File()))(t)) + string(testenv.Must(os.ReadFile(site.KeyFile))(t))
	}
	before, random := state(), rand.New(rand.NewPCG(7, 7))
	for at := range whole {
		flipped := slices.Clone(whole)
		flipped[at] ^= byte(1 + random.IntN(255))
		for kind, damaged := range map[string][]byte{
			"a flip": flipped, "a cut": whole[:at],
			"a gap":         slices.Delete(slices.Clone(whole), at, at+1+random.IntN(len(whole)-at)),
			"an extra byte": slices.Insert(slices.Clone(whole), at+1, byte(random.IntN(256))),
		} {
			testenv.Check(t, os.Remove(path))
			testenv.Check(t, os.WriteFile(path, damaged, 0o600))
			if restore(t, path, site, true) == nil {
				t.Fatalf("%s at byte %d went unnoticed", kind, at)
			}
		}
	}
	if state() != before {
		t.Error("the ledger or its key has changed")
	}
}
