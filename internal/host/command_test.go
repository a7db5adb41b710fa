package host

import (
	"bufio"
	"errors"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/testenv"
)

func shell(script string) []string { return []string{"sh", "-c", script} }

func TestRunReportsHowACommandEnded(t *testing.T) {
	for _, c := range []struct {
		command Command
		want    Exit
	}{
		{Command{Args: shell("cat; echo err >&2; exit 3"), Stdin: strings.NewReader("in")}, Exit{Code: 3, Stdout: "in", Stderr: "err\n"}},
		{Command{Args: shell("echo a; echo b >&2"), MergeStderr: true}, Exit{Stdout: "a\nb\n"}},
		{Command{Args: []string{"env"}, Env: []string{"ONLY=1"}, CleanEnv: true}, Exit{Stdout: "ONLY=1\n"}},
		{Command{Args: []string{"echo", "$HOME; *"}}, Exit{Stdout: "$HOME; *\n"}},
		{Command{Args: shell("kill -TERM $$")}, Exit{Code: -15}},
	} {
		got := testenv.Must(Open().Run(t.Context(), c.command))(t)
		if got.PID = 0; got != c.want {
			t.Errorf("%q: got %+v, want %+v", c.command.Args, got, c.want)
		}
	}
}

func TestRunKillsACommandAtItsTimeout(t *testing.T) {
	exit, err := Open().Run(t.Context(), Command{Args: shell("sleep 600; echo late"), Timeout: 50 * time.Millisecond})
	if !errors.Is(err, ErrTimeout) || exit.Code != -9 || exit.Stdout != "" {
		t.Errorf("got %+v and %v", exit, err)
	}
}

func TestKillTreeReachesGrandchildren(t *testing.T) {
	command := exec.Command("sh", "-c", `sh -c 'sleep 60 & echo ready; wait; echo survived' & wait; echo survived`)
	output := bufio.NewReader(testenv.Must(command.StdoutPipe())(t))
	testenv.Check(t, command.Start())
	testenv.Must(output.ReadString('\n'))(t)
	testenv.Check(t, KillTree(command.Process.Pid, syscall.SIGKILL))
	hung := time.AfterFunc(50*time.Second, func() { t.Error("a descendant still holds the pipe") })
	defer hung.Stop()
	if rest := testenv.Must(io.ReadAll(output))(t); len(rest) > 0 {
		t.Errorf("a descendant printed %q", rest)
	}
	testenv.WantError(t, command.Wait(), "killed")
}
