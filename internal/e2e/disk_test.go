package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/testenv"
)

// fillDisk lets the master's files grow only by room bytes, until the returned function is called.
func (f *fleet) fillDisk(room int64) (free func()) {
	var usual unix.Rlimit
	f.check(unix.Prlimit(f.Master.PID(), unix.RLIMIT_FSIZE, nil, &usual))
	used := testenv.Must(os.Stat(f.Master.Path("data", "ledger.db-wal")))(f.t).Size()
	f.check(unix.Prlimit(f.Master.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(used + room), Max: usual.Max}, nil))
	return func() { f.check(unix.Prlimit(f.Master.PID(), unix.RLIMIT_FSIZE, &usual, nil)) }
}

func TestFullDiskRefusesNewJobsAndLosesNone(t *testing.T) {
	for name, restarts := range map[string]bool{"room is made": false, "the master is killed": true} {
		t.Run(name, func(t *testing.T) {
			f := startFleet(t, "web1")
			before := f.send("web1", "test.echo", "stored before")
			f.awaitState(before, job.Succeeded)
			// Its result is larger than the room that is left.
			during := f.send("web1", "cmd.run", f.gated("during")+"; head -c 400000 /dev/urandom | od -An -tx8")
			f.awaitRuns("during\n")

			free := f.fillDisk(200 << 10)
			var accepted []string
			for {
				mark := fmt.Sprintf("echo %d >> %s", len(accepted), f.Path("accepted"))
				sent := testenv.Must(f.Master.Run(f.ctx, "exec", "--async", "--ttl", "3600", "web1", "cmd.run", mark))(t)
				if sent.Code != 0 {
					printed{t, sent.Stderr}.has("the job was not sent")
					break
				}
				accepted = append(accepted, sent.Stdout[strings.LastIndexByte(sent.Stdout, ' ')+1:len(sent.Stdout)-1])
			}
			f.awaitState(before, job.Succeeded).has("stored before")
			f.open()
			f.awaitLog(f.Master, "cannot store a minion's report")

			if restarts {
				f.Master.Crash()
				f.start(f.Master)
			} else {
				free()
			}
			f.awaitState(before, job.Succeeded).has("stored before")
			f.awaitState(during, job.Succeeded).has("passed")
			for _, jid := range accepted {
				f.awaitState(jid, job.Succeeded)
			}
			f.succeeds(f.Master, "exec", "--timeout", "60", "web1", "test.ping")
			f.wantFile("runs", "during\n")
			if ran := strings.Fields(f.read("accepted")); len(ran) != len(accepted) {
				t.Errorf("%d jobs were accepted, but these ran: %v", len(accepted), ran)
			}
		})
	}
}

func TestMinionThatGoesWhileTheDiskIsFullIsNotAwaitedForEver(t *testing.T) {
	f := newFleet(t, "web1")
	f.check(f.Master.Configure("job_lost_seconds: 1"))
	f.check(f.Start(f.ctx))
	jid := f.send("web1", "cmd.run", f.gated("once"))
	f.awaitState(jid, job.Running)
	free := f.fillDisk(0)
	f.Minions[0].Crash()
	f.awaitLog(f.Master, "cannot note that a minion has gone")
	free()
	f.awaitState(jid, job.Lost)
}
