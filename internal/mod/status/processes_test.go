package status

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func TestProcessesAndSessions(t *testing.T) {
	child := exec.CommandContext(t.Context(), "sleep", fmt.Sprint("600.", os.Getpid()))
	testenv.Check(t, child.Start())
	t.Cleanup(func() { _ = child.Wait() }) // the test's context ends it
	decltest.OnlyPrograms(t, map[string]string{"w": "echo up; echo USER TTY FROM LOGIN@ IDLE JCPU PCPU WHAT; echo ann pts/0 - 09:00 1s 2s 3s vi a"})
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}})
	testenv.Eventually(t, "status.pid finds the child", func() bool {
		found, _ := decltest.Call(t, env, "status.pid", "^sleep "+child.Args[1]+"$")
		return value.Str(found.Value) == strconv.Itoa(child.Process.Pid)
	})
	decltest.Expect(t, env, "status.w => [{'user': 'ann', 'tty': 'pts/0', 'login': '09:00', 'idle': '1s', 'jcpu': '2s', 'pcpu': '3s', 'what': 'vi a'}]")
}
