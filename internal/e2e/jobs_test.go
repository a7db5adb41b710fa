package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
)

// background starts a command. The function that it returns waits for it to succeed.
func (f *fleet) background(n *localfleet.Node, args ...string) (*exec.Cmd, func() printed) {
	var output strings.Builder
	command := n.Command(f.ctx, args[0], args[1:]...)
	command.Stdout, command.Stderr = &output, &output
	f.check(command.Start())
	return command, func() printed {
		f.t.Helper()
		if err := command.Wait(); err != nil {
			f.t.Fatalf("%q: %v\n%s", args, err, &output)
		}
		return printed{f.t, output.String()}
	}
}

func TestJobOutlivesAKilledMaster(t *testing.T) {
	for name, endsMeanwhile := range map[string]bool{"ends while the master is down": true, "ends after the restart": false} {
		t.Run(name, func(t *testing.T) {
			f := startFleet(t, "web1")
			jid := f.send("web1", "cmd.run", f.gated("once")+"; echo ended >> "+f.Path("runs"))
			f.awaitRuns("once\n")
			f.Master.Crash()
			if endsMeanwhile {
				f.open()
				f.awaitRuns("once\nended\n")
			}
			f.start(f.Master)
			f.check(f.Minions[0].Await(f.ctx))
			f.open()
			f.awaitState(jid, job.Succeeded).has("passed")

			// With the minion gone and the master's memory lost, only the ledger can know.
			f.Minions[0].Crash()
			f.Master.Crash()
			f.start(f.Master)
			f.awaitState(jid, job.Succeeded).has("passed")
			f.wantFile("runs", "once\nended\n")
		})
	}
}

func TestCommandWaitsThroughARestartOfTheMaster(t *testing.T) {
	f := startFleet(t, "web1")
	_, wait := f.background(f.Master, "exec", "web1", "cmd.run", f.gated("once"))
	f.awaitRuns("once\n")
	f.Master.Crash()
	f.start(f.Master)
	f.open()
	wait().has("passed")
	f.wantFile("runs", "once\n")
}

func TestJobOfACrashedMinionIsInterruptedAndNotRunAgain(t *testing.T) {
	f := startFleet(t, "web1")
	jid := f.send("web1", "cmd.run", f.gated("once"))
	f.awaitRuns("once\n")
	f.Minions[0].Crash()
	f.open()
	f.start(f.Minions[0])
	f.awaitState(jid, job.Interrupted)
	f.wantFile("runs", "once\n")
}

func TestStateThatRestartsItsMinionReports(t *testing.T) {
	f := startFleet(t, "web1")
	web1 := f.Minions[0]
	f.write("salt/after", "served after the restart")
	f.write("salt/restart.sls", fmt.Sprintf(`
stop: {cmd.run: [{name: %q}]}
$DIR/after: {file.managed: [{source: "salt://after"}]}
`, "kill $(cat "+web1.Path("run", "pid")+"); "+f.gated("once")))
	_, wait := f.background(f.Master, "exec", "web1", "state.apply", "restart")
	testenv.Eventually(t, "the daemon ends", func() bool { return !web1.Running() })
	f.start(web1)
	f.open()
	wait().has("Succeeded: 2")
	f.wantFile("runs", "once\n")
	f.wantFile("after", "served after the restart")
}

func TestQueueOutlivesTheDaemon(t *testing.T) {
	for name, c := range map[string]struct {
		end   func(*localfleet.Node) error
		first job.State
	}{
		"SIGTERM":              {(*localfleet.Node).Stop, job.Succeeded},
		"SIGKILL":              {func(n *localfleet.Node) error { return n.Signal(syscall.SIGKILL) }, job.Succeeded},
		"SIGKILL to the group": {func(n *localfleet.Node) error { n.Crash(); return nil }, job.Interrupted},
	} {
		t.Run(name, func(t *testing.T) {
			f := startFleet(t, "web1")
			var jids []string
			for _, name := range []string{"a", "b", "c"} {
				f.gatedState(name)
				jids = append(jids, f.send("web1", "state.apply", name, "queue=True"))
			}
			f.awaitRuns("a\n")
			f.awaitState(jids[2], job.Queued)
			f.check(c.end(f.Minions[0]))
			f.start(f.Minions[0])
			f.open()
			f.awaitState(jids[0], c.first)
			f.awaitState(jids[1], job.Succeeded)
			f.awaitState(jids[2], job.Succeeded)
			f.wantFile("runs", "a\nb\nc\n")
		})
	}
}

func TestQueueIsSharedWithSaltCall(t *testing.T) {
	f := startFleet(t, "web1")
	web1 := f.Minions[0]
	for _, name := range []string{"a", "b", "c"} {
		f.gatedState(name)
	}
	_, first := f.background(web1, "call", "state.apply", "a")
	f.awaitRuns("a\n")
	f.fails(f.Master, "exec", "web1", "state.apply", "b").has(`"state.apply" is running as PID`)
	f.fails(web1, "call", "state.apply", "b").has(`"state.apply" is running as PID`)

	second := f.send("web1", "state.apply", "b", "queue=True")
	f.awaitState(second, job.Queued)
	_, third := f.background(web1, "call", "state.apply", "c", "queue=True")
	testenv.Eventually(t, "three runs are in the queue", func() bool {
		return len(testenv.Must(os.ReadDir(web1.Path("data", "journal", "queue")))(t)) == 3
	})
	f.wantFile("runs", "a\n")
	f.open()
	first()
	third()
	f.awaitState(second, job.Succeeded)
	f.wantFile("runs", "a\nb\nc\n")
}

func TestQueueIsReentrant(t *testing.T) {
	f := startFleet(t, "web1")
	f.open()
	f.gatedState("inner")
	f.write("salt/outer.sls", `
in this process: {module.run: [{name: state.apply}, {mods: inner}, {queue: True}]}
$DIR/bin/salt-call -c $DIR/web1 state.apply inner queue=True: cmd.run
`)
	f.succeeds(f.Master, "exec", "web1", "state.apply", "outer")
	f.succeeds(f.Minions[0], "call", "state.apply", "outer")
	f.wantFile("runs", strings.Repeat("inner\n", 4))
}

func TestOnlyAJobWithATTLReachesAMinionThatStartsLater(t *testing.T) {
	f := startFleet(t, "web1")
	f.open()
	f.check(f.Minions[0].Stop())
	stale := f.send("-t", "600", "web1", "cmd.run", f.gated("stale"))
	expired := f.send("--ttl", "0.1", "web1", "cmd.run", f.gated("expired"))
	wanted := f.send("--ttl", "600", "web1", "cmd.run", f.gated("wanted"))
	f.awaitState(expired, job.Undelivered)
	f.Master.Crash()
	f.start(f.Master)
	f.start(f.Minions[0])
	f.awaitState(wanted, job.Succeeded)
	f.awaitState(stale, job.Undelivered)
	f.wantFile("runs", "wanted\n")
}

func TestBatchOutlivesItsClientAndItsMaster(t *testing.T) {
	f := startFleet(t, "web1", "web2", "web3")
	command, _ := f.background(f.Master, "exec", "-b", "1", "*", "cmd.run", f.gated("start")+"; echo end >> "+f.Path("runs"))
	f.awaitRuns("start\n")
	f.check(command.Process.Kill())
	if command.Wait() == nil {
		t.Fatal("the command ended before its batch")
	}
	f.Master.Crash()
	f.start(f.Master)
	f.open()
	f.awaitRuns(strings.Repeat("start\nend\n", 3))
}

func TestARunBorrowsTheDaemonsConnectionButOutlivesIt(t *testing.T) {
	f := newFleet(t, "web1")
	p := f.proxied(f.Minions[0])
	dialled := func() int {
		p.mu.Lock()
		defer p.mu.Unlock()
		return len(p.conns)
	}
	f.write("pillar/top.sls", "base: {'*': [site]}")
	f.write("pillar/site.sls", "word: old")
	f.write("salt/quiet.sls", "{{ pillar.word }}: test.nop")
	f.write("salt/late.sls", fmt.Sprintf(`
wait: {cmd.run: [{name: %q}, {reload_pillar: true}]}
$DIR/word: {file.managed: [{contents_pillar: word}]}`, f.gated("late")))
	f.check(f.Start(f.ctx))
	f.succeeds(f.Master, "exec", "web1", "state.apply", "quiet") // fetches the files
	before := dialled()
	f.succeeds(f.Master, "exec", "web1", "state.apply", "quiet").has("old")
	if dialled() != before {
		t.Error("a run whose files were cached made a connection of its own")
	}

	jid := f.send("web1", "state.apply", "late")
	f.awaitRuns("late\n")
	f.check(f.Minions[0].Stop())
	f.write("pillar/site.sls", "word: new")
	f.open()
	testenv.Eventually(t, "the run has the new pillar", func() bool { return f.read("word") == "new\n" })
	f.start(f.Minions[0])
	f.awaitState(jid, job.Succeeded)
}
