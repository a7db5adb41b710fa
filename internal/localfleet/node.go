package localfleet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/brine-cm/brine/internal/pause"
)

const (
	// patience only ends a wait that would otherwise hang.
	patience     = 2 * time.Minute
	pollInterval = 10 * time.Millisecond
)

// The folders are named here, so that they are the same whether the program is called brine or salt.
const commonSettings = `root_dir: %q
pki_dir: pki
cachedir: cache
data_dir: data
sock_dir: run
pidfile: run/pid
log_file: log
enable_gpu_grains: False
`

// Node is a master, a minion or an API.
type Node struct {
	Name string

	role  string
	fleet *Fleet
	port  *port // nil for a minion
	log   syncBuffer
	// daemons are all that were started since the last Crash, because their jobs may outlive them.
	daemons []*process
}

// Path returns a path in the node's folder, which is both its configuration folder and its root_dir.
func (n *Node) Path(parts ...string) string { return n.fleet.Path(n.Name, filepath.Join(parts...)) }

// Address is where a master listens for minions, or an API for requests.
func (n *Node) Address() string { return "127.0.0.1:" + strconv.Itoa(n.port.number) }

// Log returns what the node's daemons and their jobs have printed.
func (n *Node) Log() string { return n.log.String() }

func (n *Node) create(settings string) error {
	if err := errors.Join(os.Mkdir(n.Path(), 0o755), os.Mkdir(n.Path(n.role+".d"), 0o755)); err != nil {
		return err
	}
	return os.WriteFile(n.Path(n.role), []byte(settings+fmt.Sprintf(commonSettings, n.Path())), 0o644)
}

// Configure sets YAML that overrides the node's own settings from its next start. It replaces what it set before.
func (n *Node) Configure(settings string) error {
	return os.WriteFile(n.Path(n.role+".d", "local.conf"), []byte(settings), 0o644)
}

// Start starts the node's daemon, and does not wait until it is ready.
func (n *Node) Start() error {
	command := n.Command(context.Background(), n.role)
	command.Stdout, command.Stderr = &n.log, &n.log
	daemon, err := start(command)
	if err == nil {
		n.daemons = append(n.daemons, daemon)
	}
	return err
}

// Await waits until the master listens, the API reaches it, or the minion answers a job from the first master.
func (n *Node) Await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !n.answers(ctx) {
		if !n.Running() {
			return fmt.Errorf("%s is not running:\n%s", n.Name, n.Log())
		}
		if !pause.For(ctx, pollInterval) {
			return fmt.Errorf("waiting for %s: %w\n%s", n.Name, ctx.Err(), n.Log())
		}
	}
	return nil
}

func (n *Node) answers(ctx context.Context) bool {
	if n.role == "api" {
		return n.reachesMaster(ctx)
	} else if n.port == nil {
		return n.fleet.Master.Command(ctx, "exec", "--list", n.Name, "test.ping").Run() == nil
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", n.Address())
	return err == nil && conn.Close() == nil
}

// Running reports whether the node's daemon is alive.
func (n *Node) Running() bool { return len(n.daemons) > 0 && !n.daemons[len(n.daemons)-1].hasEnded() }

// PID returns the process id of the daemon that was started last.
func (n *Node) PID() int { return n.daemons[len(n.daemons)-1].command.Process.Pid }

// Signal sends a signal to the daemon alone, and waits until it has ended. Its jobs go on.
func (n *Node) Signal(signal syscall.Signal) error {
	if !n.Running() {
		return fmt.Errorf("%s is not running:\n%s", n.Name, n.Log())
	}
	return n.daemons[len(n.daemons)-1].end(signal)
}

// Pause freezes the daemon, as a stalled machine does. Its connections stay open.
func (n *Node) Pause() error { return syscall.Kill(n.PID(), syscall.SIGSTOP) }

// Resume lets a paused daemon go on.
func (n *Node) Resume() error { return syscall.Kill(n.PID(), syscall.SIGCONT) }

// Stop ends the daemon as a service manager does.
func (n *Node) Stop() error { return n.Signal(syscall.SIGTERM) }

// Crash sends SIGKILL to the daemon and all its jobs, and waits until they have gone.
func (n *Node) Crash() {
	for _, daemon := range n.daemons {
		daemon.killGroup()
	}
	n.daemons = nil
}

// Command returns one of brine's subcommands, with the node's configuration.
func (n *Node) Command(ctx context.Context, subcommand string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, n.fleet.Path("bin", "brine"), slices.Concat([]string{subcommand, "-c", n.Path()}, args)...)
	command.Dir = n.Path()
	return command
}

// Output is what a command printed, and its exit code.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a Command to its end. An exit code other than 0 is not an error.
func (n *Node) Run(ctx context.Context, subcommand string, args ...string) (Output, error) {
	var stdout, stderr strings.Builder
	command := n.Command(ctx, subcommand, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	err := command.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = ctx.Err()
	}
	return Output{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}, err
}

// Start starts the masters, then every minion and API, and waits until each answers.
func (f *Fleet) Start(ctx context.Context) error {
	for _, nodes := range [][]*Node{f.Masters, f.Minions, f.APIs} {
		for _, n := range nodes {
			if err := n.Start(); err != nil {
				return err
			}
		}
		for _, n := range nodes {
			if err := n.Await(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
