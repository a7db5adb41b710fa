package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const (
	// MaxOutput bounds what is kept of each of a command's output streams.
	MaxOutput = 64 << 20
	// A daemon that a command leaves behind may hold its output open for ever.
	outputGrace = 2 * time.Second
)

// ErrTimeout says that a command was killed because it ran past its timeout.
var ErrTimeout = errors.New("timed out")

// ErrNoProgram says that a command's program is not on PATH.
var ErrNoProgram = exec.ErrNotFound

// Command is a program to run. No shell is involved unless Args names one.
type Command struct {
	Args        []string
	Dir         string
	Env         []string // NAME=value, added to this process's environment
	CleanEnv    bool     // Env is the whole environment
	Stdin       io.Reader
	As          *syscall.Credential
	Timeout     time.Duration
	MergeStderr bool
}

// Exit is how a command ended. A command killed by a signal has the negated signal as its Code.
type Exit struct {
	PID, Code      int
	Stdout, Stderr string
}

// Failure returns nil if the command exited with 0, and otherwise its own reason.
func (e Exit) Failure(program string) error {
	if e.Code == 0 {
		return nil
	}
	reason := strings.TrimSpace(e.Stderr)
	if reason == "" {
		reason = strings.TrimSpace(e.Stdout)
	}
	return fmt.Errorf("%s exited with %d: %s", program, e.Code, reason)
}

// LookPath finds a program on PATH.
func (Reader) LookPath(program string) (string, error) { return exec.LookPath(program) }

// Probe runs a command that only reads. An exit code other than 0 is not an error.
func (Reader) Probe(ctx context.Context, c Command) (Exit, error) { return run(ctx, c) }

// Run runs a command that may change the machine. An exit code other than 0 is not an error.
func (Writer) Run(ctx context.Context, c Command) (Exit, error) { return run(ctx, c) }

// Start starts a command in a session of its own, discards its output, and returns its pid.
func (Writer) Start(c Command) (int, error) {
	cmd := c.build(context.Background())
	cmd.SysProcAttr.Setsid = true
	if err := cmd.Start(); err != nil {
		return 0, c.explainStart(err)
	}
	go func() { _ = cmd.Wait() }() // only reaps it
	return cmd.Process.Pid, nil
}

func (c Command) build(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Stdin = c.Dir, c.Stdin
	cmd.Env = []string{}
	if !c.CleanEnv {
		cmd.Env = os.Environ()
	}
	cmd.Env = append(cmd.Env, c.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.As}
	return cmd
}

// explainStart names the folder, because Go blames the program also when it is the folder that cannot be entered.
func (c Command) explainStart(err error) error {
	if c.Dir == "" || !errors.Is(err, syscall.EACCES) {
		return err
	}
	return fmt.Errorf("cannot enter the folder %s, or cannot run %s there: %w", c.Dir, c.Args[0], syscall.EACCES)
}

func run(ctx context.Context, c Command) (Exit, error) {
	if len(c.Args) == 0 {
		return Exit{}, errors.New("the command is empty")
	}
	if err := c.applyRunAs(ctx); err != nil {
		return Exit{}, err
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, ErrTimeout)
		defer cancel()
	}
	var stdout, stderr boundedBuffer
	cmd := c.build(ctx)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, outputGrace
	if c.MergeStderr {
		cmd.Stderr = &stdout
	}
	cmd.Cancel = func() error { return KillTree(cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	if cmd.ProcessState == nil {
		return Exit{}, c.explainStart(err)
	}
	exit := Exit{PID: cmd.Process.Pid, Code: cmd.ProcessState.ExitCode(), Stdout: stdout.text(), Stderr: stderr.text()}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		exit.Code = -int(status.Signal())
		return exit, context.Cause(ctx)
	}
	return exit, nil
}

type boundedBuffer struct {
	kept    bytes.Buffer
	dropped int
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	room := min(len(data), MaxOutput-b.kept.Len())
	b.kept.Write(data[:room])
	b.dropped += len(data) - room
	return len(data), nil
}

func (b *boundedBuffer) text() string {
	if b.dropped > 0 {
		return fmt.Sprintf("%s\n[%d more bytes of output were dropped]", &b.kept, b.dropped)
	}
	return b.kept.String()
}
