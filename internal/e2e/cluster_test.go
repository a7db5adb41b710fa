package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
)

// twoMasters is a cluster in which the first master leads, and only the second has the minion x.
type twoMasters struct {
	*cluster
	db               *testenv.Postgres
	first, second, x *localfleet.Node
}

func newTwoMasters(t *testing.T, minionsOfFirst ...string) twoMasters {
	f, db := newFleet(t, minionsOfFirst...), testenv.NeedPostgres(t)
	c := f.clustered(db.Connection(), 2)
	return twoMasters{c, db, c.Masters[0], c.Masters[1], c.addMinion("x", "str", c.Masters[1])}
}

func (c twoMasters) startInOrder() {
	for _, n := range slices.Concat(c.Masters, c.Minions) {
		c.start(n)
	}
	if leader := c.awaitMasters(c.Masters...)[0]; leader != c.first {
		c.t.Fatalf("%s leads, and is not the oldest", leader.Name)
	}
}

// reactToSaves has each event app/saved add its n to the file reactions.
func (c twoMasters) reactToSaves() {
	c.write("note.sls", "note: {local.cmd.run: [{tgt: x}, {arg: ['echo {{ data.data.n }} >> $DIR/reactions']}]}")
	for _, n := range c.Masters {
		c.write(n.Name+"/master.d/reactor.conf", "reactor: [{app/saved: [$DIR/note.sls]}]")
	}
}

func (c twoMasters) saveAndAwait(minion *localfleet.Node, n, want string) {
	c.t.Helper()
	c.succeeds(minion, "call", "event.send", "app/saved", "n="+n)
	testenv.Eventually(c.t, "the reaction to "+n, func() bool { return strings.Contains(c.read("reactions"), n) })
	c.wantFile("reactions", want)
}

// startDeploy starts an orchestration, and waits until it is in the first of two steps.
func (c twoMasters) startDeploy(master *localfleet.Node) string {
	c.write("salt/deploy.sls", fmt.Sprintf(`
one: {salt.function: [{name: cmd.run}, {tgt: x}, {arg: [%q]}]}
two: {salt.function: [{name: cmd.run}, {tgt: x}, {arg: ['echo two >> $DIR/runs']}]}
`, c.gated("one")))
	jid := c.orchestrateOn(master, "deploy")
	c.awaitRuns("one\n")
	return jid
}

func TestMastersShareEverything(t *testing.T) {
	c := newTwoMasters(t, "web")
	web := c.Minions[0]
	c.reactToSaves()
	c.configure("auto_accept: False\nauto_apply: {enabled: True, debounce_seconds: 0.1, batch_wait: 0}")
	c.write("salt/top.sls", "base: {'*': [app]}")
	c.write("salt/app.sls", confSLS("conf", "1"))
	c.start(c.first)
	c.start(c.second)

	// Each key is accepted on the master that its minion does not know.
	for minion, master := range map[*localfleet.Node]*localfleet.Node{web: c.second, c.x: c.first} {
		c.check(minion.Start())
		c.awaitOutput(master, []string{"key", "-l", "pre", "--out=json"}, `"`+minion.Name+`"`)
		c.succeeds(master, "key", "-y", "-a", minion.Name)
		c.check(minion.Await(c.ctx))
	}
	for _, master := range c.Masters {
		sent := c.succeeds(master, "exec", "-v", "-G", "kernel:Linux", "test.echo", "hello").has("web:", "x:")
		for _, asked := range c.Masters {
			c.succeeds(asked, "run", "jobs.lookup_jid", regexp.MustCompile(`\d{20}`).FindString(sent.text)).has("web:", "x:", "hello")
		}
		c.succeeds(master, "run", "manage.present").has("- web", "- x")
		c.succeeds(master, "exec", "-b", "1", "*", "test.echo", "batched").has("web:", "x:")
	}

	c.succeeds(c.x, "call", "mine.send", "test.echo", "ore")
	c.awaitOutput(web, []string{"call", "mine.get", "x", "test.echo"}, "ore")
	c.saveAndAwait(c.x, "1", "1\n")
	c.saveAndAwait(web, "2", "1\n2\n")

	// The second master does not lead.
	c.succeeds(c.second, "exec", "-t", "60", "*", "state.apply")
	c.succeeds(c.second, "run", "auto_apply.pause")
	c.write("salt/app.sls", confSLS("conf", "2"))
	status := []string{"run", "--out=json", "auto_apply.status"}
	c.awaitOutput(c.second, status, `"state": "paused"`, `"verdict": "pending"`)
	c.wantFile("x.conf", "1\n")
	c.succeeds(c.second, "run", "auto_apply.resume")
	c.awaitRollout("idle web:applied x:applied")
	c.awaitOutput(c.second, status, `"state": "idle"`, `"verdict": "applied"`)
	c.succeeds(c.second, "run", "auto_apply.why", "x", c.Path("x.conf")).has("app.sls")
	c.wantFile("x.conf", "2\n")

	c.succeeds(c.first, "key", "-y", "-d", "x")
	c.awaitOutput(c.second, []string{"key", "-l", "pre", "--out=json"}, `"x"`) // it lost its stream, and asked again
	c.fails(c.second, "exec", "x", "test.ping")
	c.succeeds(c.second, "run", "manage.present").has("- web").lacks("- x")
	c.wantFile("reactions", "1\n2\n")
}

func TestAnOutageOfTheLedgerLosesNothing(t *testing.T) {
	c := newTwoMasters(t)
	c.startInOrder()
	deploy := c.startDeploy(c.second)
	var waited strings.Builder
	waiting := c.first.Command(c.ctx, "exec", "x", "cmd.run", c.gated("waited"))
	waiting.Stdout, waiting.Stderr = &waited, &waited
	c.check(waiting.Start())
	c.awaitRuns("one\nwaited\n")

	c.db.Crash()
	for _, command := range [][]string{
		{"exec", "x", "cmd.run", "touch " + c.Path("refused")}, {"key", "-L"}, {"jobs"},
		{"run", "jobs.lookup_jid", deploy}, {"run", "state.orchestrate", "deploy"},
	} {
		c.fails(c.second, command...).has("database").lacks(testenv.PostgresPassword)
	}
	c.open()
	c.awaitLog(c.x, "not connected")
	late := c.clustered(c.db.Connection(), 3).Masters[2]
	c.check(late.Start())
	c.awaitLog(late, "database")

	c.db.Start()
	if err := waiting.Wait(); err != nil || !strings.Contains(waited.String(), "passed") {
		t.Errorf("the waiting command ended with %v:\n%s", err, &waited)
	}
	c.awaitMasters(c.Masters...)
	c.awaitState(deploy, job.Succeeded)
	c.wantFile("runs", "one\nwaited\ntwo\n")
	for _, master := range c.Masters {
		c.succeeds(master, "exec", "x", "test.ping")
		printed{t, master.Log()}.lacks(testenv.PostgresPassword)
	}
	c.succeeds(c.first, "exec", "x", "file.file_exists", c.Path("refused"), "--out=json").has("false")
}

func TestAMasterPausedPastItsLeaseWritesNothingStale(t *testing.T) {
	c := newTwoMasters(t)
	c.reactToSaves()
	c.startInOrder()
	deploy := c.startDeploy(c.first)
	c.pauseInTransaction(c.first, c.db)
	c.awaitRemoval(c.first)
	c.open()
	c.awaitOutput(c.second, []string{"jobs", deploy})
	c.saveAndAwait(c.x, "1", "1\n")
	const outcome = `SELECT * FROM targets WHERE jid = '%s'; SELECT * FROM steps WHERE jid = '%[1]s' ORDER BY 2`
	stored := c.db.Exec(fmt.Sprintf(outcome, deploy))

	// It wakes as the leader that it was, in the orchestration's first step, and behind on the events.
	c.check(c.first.Resume())
	if leader := c.awaitMasters(c.Masters...)[0]; leader != c.second {
		t.Errorf("%s leads again", leader.Name)
	}
	c.saveAndAwait(c.x, "2", "1\n2\n")
	c.succeeds(c.first, "exec", "x", "test.ping")
	c.wantFile("runs", "one\ntwo\n")
	if now := c.db.Exec(fmt.Sprintf(outcome, deploy)); now != stored {
		t.Errorf("the orchestration was stored as\n%s\nand is now\n%s", stored, now)
	}
}

func TestASharedLedgerFromANewerReleaseIsRefusedUntouched(t *testing.T) {
	c := newTwoMasters(t)
	c.start(c.first)
	c.check(c.first.Stop())
	c.db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	dump := func() string {
		// Newer releases of pg_dump add lines with a random key.
		return regexp.MustCompile(`(?m)^\\.*restrict .*`).ReplaceAllString(c.db.Run("pg_dump", "--dbname", c.db.Connection()), "")
	}
	before := dump()
	c.fails(c.second, "master").has("upgrade Brine")
	c.fails(c.second, "key", "-L").has("upgrade Brine")
	if dump() != before {
		t.Error("the database has changed")
	}
}

func TestFailoverLeavesAMasterThatAcceptsButCannotServe(t *testing.T) {
	c := newTwoMasters(t)
	// The first master reaches the database through a link, and x has a proxy in front of each master.
	route := c.Path("route")
	c.check(os.Symlink(c.db.SocketDir(), route))
	settings := "master/master.d/ledger.conf"
	c.write(settings, strings.ReplaceAll(c.read(settings), c.db.SocketDir(), route))
	c.proxied(c.x)
	c.write("x/minion.d/type.conf", "master_type: failover")
	c.startInOrder()
	ping := []string{"exec", "x", "test.ping"}

	c.check(os.Remove(route))
	c.db.Exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'master'`)
	c.awaitRemoval(c.first)
	c.awaitOutput(c.second, ping)

	c.check(os.Symlink(c.db.SocketDir(), route))
	c.awaitMasters(c.Masters...)
	c.second.Crash()
	c.awaitOutput(c.first, ping)

	c.start(c.second)
	c.first.Crash()
	c.awaitOutput(c.second, ping)
}

// When PostgreSQL's wait for its standby is cut short, the commit shows on the primary all the same.
// The second master to get the result then finds nothing to write.
func TestAResultIsNotAcknowledgedBeforeTheStandbyHasIt(t *testing.T) {
	f, db := newFleet(t), testenv.NeedPostgresPair(t)
	c := f.clustered(db.Connection(), 2)
	x := c.addMinion("x", "str", c.Masters...)
	c.configure("ledger_lease_seconds: 3600") // so that no renewal comes between the minion's reports
	c.check(c.Start(c.ctx))
	testenv.Eventually(t, "both masters have the minion", func() bool { return db.Primary.Exec(`SELECT count(*) FROM connections`) == "2" })
	jid := c.send("x", "cmd.run", c.gated("ran"))
	c.awaitState(jid, job.Running)

	db.Standby.Stop()
	c.open()
	for range 6 {
		testenv.Eventually(t, "a commit waits for the standby", func() bool {
			if acknowledged := testenv.Must(filepath.Glob(x.Path("data", "journal", "done", jid+"*")))(t); acknowledged != nil {
				t.Fatal("the result was acknowledged")
			}
			return db.Primary.Exec(`SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`) != ""
		})
	}
	db.Primary.Crash()
	db.Standby.Start()
	db.FailOver()
	c.awaitState(jid, job.Succeeded).has("passed")
	c.wantFile("runs", "ran\n")
}
