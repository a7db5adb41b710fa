package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
)

// findFile returns the one file of that name in a node's folder.
func (f *fleet) findFile(n *localfleet.Node, name string) (found string) {
	f.check(filepath.WalkDir(n.Path(), func(path string, _ os.DirEntry, _ error) error {
		if filepath.Base(path) == name {
			found = path
		}
		return nil
	}))
	return found
}

func TestDoctorAndReadiness(t *testing.T) {
	f := newFleet(t, "web")
	web := f.Minions[0]
	f.check(f.Master.Configure("auto_accept: false\nkeep_job_seconds: 5\n"))
	f.fails(f.Master, "ready").has("The master is not ready")
	f.fails(f.Master, "doctor").has("is free", "has not been created", "keep_jobs_seconds", "Fix: start the master")
	f.fails(web, "doctor").has("cannot be reached")
	if made := f.findFile(f.Master, "ledger.db") + f.findFile(f.Master, identity.ClusterKeyFile) + f.findFile(web, identity.MinionKeyFile); made != "" {
		t.Errorf("the doctor made %s", made)
	}

	f.check(f.Master.Start())
	f.succeeds(f.Master, "ready", "--wait", "2m").has("The master is ready")
	f.check(web.Start())
	f.awaitLog(web, "is pending")
	f.fails(web, "ready").has("is pending")
	f.fails(web, "doctor").has("has not accepted", "brine key -a web")
	f.succeeds(f.Master, "doctor").has("pending keys: web")
	f.succeeds(f.Master, "key", "-y", "-a", "web")
	f.succeeds(web, "ready", "minion", "--wait", "2m")
	f.succeeds(web, "doctor").has("has accepted", "within 1s of the master", "has the key that this minion trusts").lacks("failure")
	f.succeeds(f.Master, "doctor").has("every minion reports").lacks("pending", "failure")

	f.check(os.Chmod(f.findFile(web, identity.MinionKeyFile), 0o644))
	stranger := testenv.Must(identity.LoadKey(f.Path("stranger.key")))(t)
	f.check(os.WriteFile(f.findFile(web, identity.PinFile), []byte(identity.PublicPEM(identity.Public(stranger))), 0o600))
	var report map[string][]struct{ Check, Level, Summary, Fix string }
	f.check(json.Unmarshal([]byte(f.fails(web, "doctor", "--out", "json").text), &report))
	var failures string
	for _, finding := range report["minion"] {
		if finding.Level == "failure" {
			failures += fmt.Sprintln(finding)
		}
	}
	printed{t, failures}.has("chmod 600", "the master's key has changed")

	f.check(f.Master.Stop())
	testenv.Eventually(t, "the minion is not ready", func() bool { return testenv.Must(web.Run(f.ctx, "ready"))(t).Code != 0 })
	squatter := testenv.Must(net.Listen("tcp", f.Address()))(t)
	defer squatter.Close()
	f.fails(f.Master, "doctor").has("address already in use")
}

func TestDoctorOnPostgres(t *testing.T) {
	f, server := newFleet(t), testenv.NeedPostgres(t)
	f.check(f.Master.Configure(fmt.Sprintf("ledger: %q\nfileserver_backend: [roots, gitfs]\ngitfs_remotes: [%q]\nevent_return: syslog\nsyslog.socket: %q\n",
		server.Connection(), "file://"+f.Path("absent.git"), f.Path("absent.sock"))))
	f.start(f.Master)
	f.awaitLog(f.Master, "never been fetched")
	f.fails(f.Master, "doctor").has("fsync is off", "within 1s of the database", "runs Brine", "never been fetched")
	f.succeeds(f.Master, "run", "event.send", "for/the/returner")
	testenv.Eventually(t, "the doctor names the returner", func() bool {
		return strings.Contains(f.fails(f.Master, "doctor").text, "syslog has been failing")
	})
	server.Stop()
	f.fails(f.Master, "ready").has("the ledger")
	f.fails(f.Master, "doctor").has("Fix: start PostgreSQL").lacks(testenv.PostgresPassword)
	f.Master.Crash()
	master, _ := f.startNotifying(f.Master, "master", f.Path("notify"))
	master("database is unavailable").has("WATCHDOG=1").lacks("READY=1")
	server.Start()
	master("READY=1")
	f.succeeds(f.Master, "ready", "--wait", "2m")
}

// startNotifying runs a daemon as systemd does. Its await returns all that was sent up to a text.
func (f *fleet) startNotifying(n *localfleet.Node, role, socket string) (await func(string) printed, stop func()) {
	manager := testenv.Must(net.ListenPacket("unixgram", socket))(f.t)
	f.check(manager.SetDeadline(time.Now().Add(2 * time.Minute)))
	daemon := n.Command(f.ctx, role)
	daemon.Env = append(daemon.Environ(), "NOTIFY_SOCKET="+socket, "WATCHDOG_USEC=300000")
	f.check(daemon.Start())
	f.t.Cleanup(func() {
		_, _, _ = daemon.Process.Kill(), daemon.Wait(), manager.Close()
	})
	return func(text string) printed {
		f.t.Helper()
		sent := ""
		for message := make([]byte, 4096); !strings.Contains(sent, text); {
			size, _, err := manager.ReadFrom(message)
			f.check(err)
			sent += string(message[:size]) + "\n"
		}
		return printed{f.t, sent}
	}, func() { f.check(daemon.Process.Signal(syscall.SIGTERM)) }
}

func TestNotifyingSystemd(t *testing.T) {
	f := newFleet(t, "web")
	minion, stopMinion := f.startNotifying(f.Minions[0], "minion", f.Path("notify"))
	minion("READY=1").has("STATUS=Not ready: not connected to")
	minion("WATCHDOG=1").lacks("READY=1")
	master, stopMaster := f.startNotifying(f.Master, "master", "@"+f.Path("notify"))
	master("READY=1").has("STATUS=Ready", "WATCHDOG=1")
	minion("STATUS=Ready")
	f.succeeds(f.Master, "exec", "-t", "60", "web", "cmd.run", "env").has("PATH=").lacks("NOTIFY_SOCKET", "WATCHDOG")
	stopMinion()
	stopMaster()
	minion("STOPPING=1")
	master("STOPPING=1")
}

func TestBackupAndRestore(t *testing.T) {
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			f := newFleet(t, "web")
			if database == "postgres" {
				f.check(f.Master.Configure(fmt.Sprintf("ledger: %q\n", testenv.NeedPostgres(t).Connection())))
			}
			f.write("pillar/top.sls", "base: {'*': [p]}")
			f.write("pillar/p.sls", "role: front")
			f.check(f.Start(f.ctx))
			web, file := f.Minions[0], f.Path("backup")
			ended := f.send("-t", "60", "web", "test.echo", "before")
			f.awaitState(ended, job.Succeeded)
			f.check(web.Stop())
			waiting := f.send("--ttl", "3600", "web", "cmd.run", f.gated("once"))
			f.succeeds(f.Master, "backup", file)
			if mode := testenv.Must(os.Stat(file))(t).Mode(); mode != 0o600 {
				t.Errorf("the backup has the mode %v", mode)
			}
			f.open()
			f.start(web)
			f.awaitState(waiting, job.Succeeded)
			f.fails(f.Master, "restore", "--replace", file).has("a master is using")

			// The minion loses its journal too, so only the ledger can keep the job from starting again.
			f.check(web.Stop())
			f.check(f.Master.Stop())
			f.check(os.RemoveAll(f.findFile(web, "journal")))
			f.check(os.Remove(f.findFile(f.Master, identity.ClusterKeyFile)))
			f.succeeds(f.Master, "restore", "--check", file).has("is whole")
			f.fails(f.Master, "restore", file).has("--replace")
			f.succeeds(f.Master, "restore", "--replace", file).has("cancelled: 1")
			f.start(f.Master)
			f.succeeds(f.Master, "exec", "--preview-target", "-I", "role:front").has("web")
			f.start(web)
			f.awaitState(ended, job.Succeeded).has("before")
			f.awaitState(waiting, job.Cancelled)
			f.wantFile("runs", "once\n")
		})
	}
}

func TestMovingTheLedgerToPostgres(t *testing.T) {
	f, server := startFleet(t, "web", "away"), testenv.NeedPostgres(t)
	f.check(f.Minions[1].Stop())
	running, waiting := f.send("-t", "60", "web", "cmd.run", f.gated("once")), f.send("--ttl", "3600", "away", "test.echo", "later")
	f.awaitRuns("once\n")
	f.fails(f.Master, "migrate", "ledger").has("first set 'ledger'")
	f.check(f.Master.Configure(fmt.Sprintf("ledger: %q\n", server.Connection())))
	f.fails(f.Master, "migrate", "ledger").has("a master is using")
	f.Master.Crash()
	f.open()
	f.succeeds(f.Master, "migrate", "ledger").has("ledger.db.moved")
	f.fails(f.Master, "migrate", "ledger", "--replace").has("there is no")
	f.start(f.Master)
	f.start(f.Minions[1])
	f.awaitState(running, job.Succeeded).has("passed")
	f.awaitState(waiting, job.Succeeded).has("later")
	f.wantFile("runs", "once\n")
	if got := server.Exec("SELECT count(*) FROM returns WHERE jid = '" + running + "'"); got != "1" {
		t.Errorf("PostgreSQL holds %s returns", got)
	}
}
