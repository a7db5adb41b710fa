package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

// isOneMessage wants a single line, in an operator's words.
func (p printed) isOneMessage(parts ...string) {
	p.t.Helper()
	if strings.Count(p.text, "\n") != 1 {
		p.t.Errorf("this is not one line:\n%s", p.text)
	}
	p.has(parts...).lacks("dial ", "listen tcp", "bind:", "rpc error", "desc =", "transport", "handshake", "EOF")
}

func TestAMasterThatIsDownIsExplained(t *testing.T) {
	f := newFleet(t, "web1")
	web1 := f.Minions[0]
	for _, args := range [][]string{{"exec", "*", "test.ping"}, {"run", "manage.up"}, {"cp", "*", "master", "/tmp"}, {"jobs"}, {"plan"}, {"ready"}} {
		f.fails(f.Master, args...).isOneMessage("the master is not running", "start it with 'brine master'")
	}
	f.fails(web1, "ready").isOneMessage("the minion daemon is not running", "start it with 'brine minion'")

	advice := "connection refused; start the master, open its port in the firewall, or correct 'master' and 'master_port' in " + web1.Path("minion")
	f.succeeds(web1, "call", "--out=quiet", "test.ping").isOneMessage(advice)
	f.fails(web1, "call", "--unrecorded", "-t", "0", "pillar.items").isOneMessage(advice)
	waited := f.fails(web1, "call", "--unrecorded", "-t", "2", "pillar.items").has("did not answer within 2s")
	if strings.Count(waited.text, advice) != 1 {
		t.Errorf("the advice does not stand once in:\n%s", waited.text)
	}
}

func TestAMinionComplainsOnceOfAStranger(t *testing.T) {
	f := newFleet(t, "web1")
	stranger := testenv.Must(net.Listen("tcp", f.Address()))(t)
	defer stranger.Close()
	f.check(f.Minions[0].Start())
	for try := range 6 {
		conn := testenv.Must(stranger.Accept())(t)
		if try%2 == 0 { // and the others are reset, which names the minion's own port
			fmt.Fprintln(conn, "Hello, this is another program.")
			_, _ = io.Copy(io.Discard, conn)
		}
		conn.Close()
	}
	f.awaitLog(f.Minions[0], "\n")
	printed{t, f.Minions[0].Log()}.isOneMessage("not connected", "check that the port is a Brine master's, and not Salt's")
}

func TestAPortInUseIsExplained(t *testing.T) {
	f := newFleet(t)
	taken := testenv.Must(net.Listen("tcp", f.Address()))(t)
	defer taken.Close()
	inUse := f.Address() + " is in use; stop what uses the port"
	f.fails(f.Master, "master").isOneMessage(inUse, "change 'ret_port' in "+f.Master.Path("master"))
	f.fails(f.Master, "master", "--daemon").isOneMessage(inUse)

	_, port, _ := net.SplitHostPort(f.Address())
	f.check(f.Master.Configure("netapi_enable_clients: [local]\nrest_cherrypy: {host: 127.0.0.1, disable_ssl: True, port: " + port + "}"))
	f.fails(f.Master, "api").isOneMessage(inUse, "change the API's 'port'")
}

func TestADaemonInTheBackgroundIsUpWhenItsCommandEnds(t *testing.T) {
	f := newFleet(t)
	f.succeeds(f.Master, "master", "--daemon")
	pid := testenv.Must(strconv.Atoi(strings.TrimSpace(f.read("master/run/pid"))))(t)
	defer func() {
		f.check(syscall.Kill(pid, syscall.SIGTERM))
		testenv.Eventually(t, "the master has stopped", func() bool { return f.read("master/run/pid") == "" })
	}()
	f.succeeds(f.Master, "ready")
}

func TestAKeyThatIsNotAcceptedIsExplained(t *testing.T) {
	f := newFleet(t, "web1")
	f.check(f.Master.Configure("auto_accept: False"))
	f.start(f.Master)
	f.fails(f.Master, "exec", "*", "test.ping").has("No minion has connected yet")
	f.fails(f.Minions[0], "call", "--unrecorded", "pillar.items").isOneMessage("key is pending", "accept it there with: brine key -a web1")
	f.fails(f.Master, "exec", "*", "test.ping").has("not accepted yet: web1. Accept one with: brine key -a ID")
}

// The defaults name the machine's own folders, so these run in a sandbox.
func TestFirstRunsWithTheDefaults(t *testing.T) {
	t.Parallel()
	testenv.InSandbox(t, func() {
		command := func(user uint32, line string) *exec.Cmd {
			return &exec.Cmd{
				Path: testenv.Must(os.Executable())(t), Args: strings.Fields(line), Dir: "/",
				SysProcAttr: &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}},
			}
		}
		const root, nobody = 0, 65534
		says := func(user uint32, line string) printed {
			output, _ := command(user, line).CombinedOutput()
			return printed{t, string(output)}
		}
		says(root, "salt * test.ping").isOneMessage("start it with 'salt-master'")
		for _, line := range []string{"brine master", "brine minion", "brine syndic", "salt-master --daemon", "salt-minion"} {
			says(nobody, line).isOneMessage("permission denied; run it as root, or set 'root_dir' in /etc/")
		}
		for _, line := range []string{"brine key", "salt-key -L", "salt-call test.ping"} {
			says(nobody, line).isOneMessage("permission denied; run this as root")
		}
		says(root, "brine call test.ping --out=quiet").isOneMessage("cannot resolve the name 'salt'; set 'master' in /etc/brine/minion", "--local")

		master := command(root, "brine master")
		log := bufio.NewReader(testenv.Must(master.StderrPipe())(t))
		testenv.Check(t, master.Start()) // it ends with the sandbox
		printed{t, testenv.Must(log.ReadString('\n'))(t)}.isOneMessage("/etc/brine/master does not exist, so the defaults apply", "brine key -a ID")
		says(root, "salt * test.ping").isOneMessage("was started as 'brine master'", "reach it with brine exec")
		says(root, "salt-key").has("These are not the running master's keys")
		says(nobody, "brine exec * test.ping").isOneMessage("run this as the master's own user")
		says(nobody, "brine jobs").isOneMessage("permission denied; run this as the user that the master runs as")
	})
}
