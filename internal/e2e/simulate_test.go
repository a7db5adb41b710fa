package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/brine-cm/brine/internal/simulate"
	"github.com/brine-cm/brine/internal/testenv"
)

func simulateCommand(t *testing.T, args ...string) *exec.Cmd {
	command := demoCommand(t, append([]string{"--minions=30", "--jobs=2"}, args...)...)
	command.Args[1] = "simulate"
	return command
}

func TestSimulateMeasuresAndCleansUp(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		output := testenv.Must(simulateCommand(t, "--function=state.apply", "--result-size=300000").Output())(t)
		printed{t, string(output)}.has("30 minions", "state.apply to all, recorded: median of 2", "after SIGKILL", "memory after job 2")
	})
	t.Run("postgres", func(t *testing.T) {
		server := testenv.NeedPostgres(t)
		var f simulate.Figures
		testenv.Check(t, json.Unmarshal(testenv.Must(simulateCommand(t, "--json", "--postgres", server.Connection()).Output())(t), &f))
		if f.Minions != 30 || f.Connect.Seconds <= 0 || f.Recover.Seconds <= 0 || len(f.MemoryAfterJob) != 2 || f.PeakMemory < 1 {
			t.Errorf("the figures are %+v", f)
		}
		if left := server.Exec(`SELECT datname FROM pg_database WHERE datname LIKE 'brine%' UNION SELECT tablename FROM pg_tables WHERE schemaname = 'public'`); left != "" {
			t.Errorf("left on the server: %s", left)
		}
	})
}

func TestSimulateKeepsItsFleetUntilCtrlC(t *testing.T) {
	command := simulateCommand(t, "--keep", "--function=grains.items")
	text, _ := startDemo(t, command, "role:db")
	_, suggested, _ := strings.Cut(text, "Try:")
	output, err := exec.Command("sh", "-ec", suggested).CombinedOutput()
	if err != nil || strings.Count(string(output), "True") != 8 {
		t.Errorf("%v:\n%s", err, output)
	}
	testenv.Check(t, command.Process.Signal(syscall.SIGINT))
	testenv.Check(t, command.Wait())
}

func TestSimulateJoinsAMasterThatItIsGiven(t *testing.T) {
	rig := testenv.Must(simulate.NewRig(t.Context(), simulate.Setup{
		Minions: simulate.Minions{Count: 1}, Binary: testenv.Must(os.Executable())(t),
	}))(t)
	defer func() { testenv.Check(t, rig.Close()) }()
	command := demoCommand(t, "--minions=3", "--master", rig.Fleet.Address())
	command.Args[1] = "simulate"
	startDemo(t, command, "3 of 3 minions are connected")
	output := testenv.Must(rig.Fleet.Master.Run(t.Context(), "exec", "sim-*-00002", "grains.get", "role"))(t)
	printed{t, output.Stdout}.has("db")
	testenv.Check(t, command.Process.Signal(syscall.SIGINT))
	testenv.Check(t, command.Wait())
}

func TestSimulateRefusesBadInput(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]string{
		"--minions=0":        "from 1 to 60000",
		"--jobs=0":           "at least 1",
		"--result-size=-1":   "from 0 to",
		"--function=cmd.run": "not available on a simulated minion",
		"--dir=/nonexistent": "/nonexistent",
		"--master=":          "jobs",
	} {
		t.Run(flag, func(t *testing.T) {
			command := simulateCommand(t, flag)
			command.Stderr = nil
			output, err := command.CombinedOutput()
			testenv.WantError(t, err, "exit status")
			printed{t, string(output)}.has(want)
		})
	}
}

// BenchmarkFleet keeps its ledgers under TMPDIR, which should be on a real disk.
func BenchmarkFleet(b *testing.B) {
	for _, database := range []string{"sqlite", "postgres"} {
		for _, count := range []int{1000, 3000, 10000} {
			b.Run(fmt.Sprintf("%s/%d", database, count), func(b *testing.B) {
				setup := simulate.Setup{Minions: simulate.Minions{Count: count, Prefix: "sim-"}, Binary: testenv.Must(os.Executable())(b)}
				if database == "postgres" {
					server := testenv.NeedPostgres(b)
					server.Stop()
					server.Synced = true
					server.Start()
					setup.Postgres = server.Connection()
				}
				for b.Loop() {
					measureFleet(b, setup)
				}
			})
		}
	}
}

func measureFleet(b *testing.B, setup simulate.Setup) {
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // as the command does
	rig := testenv.Must(simulate.NewRig(b.Context(), setup))(b)
	defer func() { testenv.Check(b, rig.Close()) }()
	f := testenv.Must(rig.Measure(b.Context(), "test.ping", 100))(b)
	b.ReportMetric(f.Connect.Seconds, "connect-s")
	b.ReportMetric(f.MedianJob.Seconds, "ping-s")
	b.ReportMetric(f.SlowestJob.Seconds, "slowest-ping-s")
	b.ReportMetric(f.Recover.Seconds, "recover-s")
	b.ReportMetric(f.PeakMemory, "peak-MB")
	b.ReportMetric(slices.Max(f.MemoryAfterJob[:25]), "jobs-1-25-MB")
	b.ReportMetric(slices.Max(f.MemoryAfterJob[75:]), "jobs-76-100-MB")
}
