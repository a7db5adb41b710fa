package e2e

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

// demoCommand also checks, when the test ends, that the demo has left nothing behind.
func demoCommand(t *testing.T, args ...string) *exec.Cmd {
	t.Parallel()
	temp := filepath.Join(t.TempDir(), "with space")
	testenv.Check(t, os.Mkdir(temp, 0o700))
	command := exec.CommandContext(t.Context(), testenv.Must(os.Executable())(t), append([]string{"demo"}, args...)...)
	command.Args[0], command.Env, command.Stderr = "brine", append(os.Environ(), "TMPDIR="+temp), os.Stderr
	t.Cleanup(func() {
		if left := testenv.Must(os.ReadDir(temp))(t); len(left) > 0 {
			t.Errorf("files are left: %v", left)
		}
		for _, path := range testenv.Must(filepath.Glob("/proc/[0-9]*/cmdline"))(t) {
			if line, _ := os.ReadFile(path); strings.Contains(string(line), temp) {
				t.Errorf("a process is left: %q", line)
			}
		}
	})
	return command
}

func TestDemoAppliesTwiceAndPushesAChange(t *testing.T) {
	first, second, _ := strings.Cut(string(testenv.Must(demoCommand(t).Output())(t)), "Apply it again")
	printed{t, first}.has("Summary for web1", "Summary for web2", "Summary for db1", "changed=3", "server_name web2.example.com;")
	printed{t, second}.has("Summary for web1", "Summary for web2", "Summary for db1", "Succeeded: 3").lacks("changed=")
	printed{t, second}.has("1 applied, 2 unchanged", "db1: applied", "it read pillar db:max_connections")
}

// startDemo returns what the demo prints up to the line that holds until.
func startDemo(t *testing.T, command *exec.Cmd, until string) (text string, output io.Closer) {
	pipe := testenv.Must(command.StdoutPipe())(t)
	testenv.Check(t, command.Start())
	for lines := bufio.NewScanner(pipe); !strings.Contains(text, until); text += lines.Text() + "\n" {
		if !lines.Scan() {
			t.Fatalf("the demo ended early:\n%s", text)
		}
	}
	return text, pipe
}

func TestDemoKeepsAFleetOnWhichItsCommandsWork(t *testing.T) {
	command := demoCommand(t, "--keep")
	text, _ := startDemo(t, command, "salt-call -c")
	_, suggested, _ := strings.Cut(text, "another terminal:")
	output, err := exec.Command("sh", "-ec", suggested).CombinedOutput()
	if err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
	printed{t, string(output)}.has("Accepted Keys", "listen 9090;")
	invitation := regexp.MustCompile(`(http://\S+)/console/\s+user: (\S+)\s+password: (\S+)`).FindStringSubmatch(text)
	if invitation == nil {
		t.Fatalf("there is no login in:\n%s", text)
	}
	login, err := http.PostForm(invitation[1]+"/login", url.Values{"eauth": {"file"}, "username": {invitation[2]}, "password": {invitation[3]}})
	testenv.Check(t, err)
	if login.Body.Close(); login.StatusCode != http.StatusOK {
		t.Errorf("the printed login gets %s", login.Status)
	}
	testenv.Check(t, command.Process.Signal(syscall.SIGINT))
	if err := command.Wait(); err != nil {
		t.Error(err)
	}
}

func TestDemoCleansUpWhenCutShort(t *testing.T) {
	for name, cut := range map[string]func(*exec.Cmd, io.Closer) error{
		"Ctrl-C":      func(c *exec.Cmd, _ io.Closer) error { return c.Process.Signal(syscall.SIGINT) },
		"hang-up":     func(c *exec.Cmd, _ io.Closer) error { return c.Process.Signal(syscall.SIGHUP) },
		"closed pipe": func(_ *exec.Cmd, output io.Closer) error { return output.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			command := demoCommand(t)
			_, output := startDemo(t, command, "state.apply")
			testenv.Check(t, cut(command, output))
			if err := command.Wait(); !command.ProcessState.Exited() {
				t.Errorf("the demo did not end by itself: %v", err)
			}
		})
	}
}
