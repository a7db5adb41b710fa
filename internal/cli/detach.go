package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	// detachedVariable marks the copy of a daemon that --daemon started. That copy inherits a pipe
	// to its starter, on which it says why it failed, or which it closes once it is up.
	detachedVariable  = "BRINE_DETACHED"
	starterDescriptor = 3
	// A daemon that is still not ready after this long is left to it. A second master fails a little sooner.
	startPatience = 8 * time.Second
)

// startDetached starts the daemon in the background, and fails if that does so at once.
func startDetached() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	news, pipe, err := os.Pipe()
	if err != nil {
		return err
	}
	defer news.Close()
	detached := &exec.Cmd{
		Path: program, Args: os.Args, Env: append(os.Environ(), detachedVariable+"=1"),
		ExtraFiles: []*os.File{pipe}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := errors.Join(detached.Start(), pipe.Close(), news.SetReadDeadline(time.Now().Add(startPatience))); err != nil {
		return err
	}
	if failure, _ := io.ReadAll(news); len(failure) > 0 {
		return errors.New(string(failure))
	}
	return nil
}

// takeStarter returns the pipe to the command that started this daemon with --daemon, or nil. No job inherits it.
func takeStarter() *os.File {
	if os.Getenv(detachedVariable) == "" {
		return nil
	}
	os.Unsetenv(detachedVariable)
	syscall.CloseOnExec(starterDescriptor)
	return os.NewFile(starterDescriptor, "starter")
}

// releaseStarter closes the pipe once the daemon is ready or, with startsUnready, once it answers.
func releaseStarter(ctx context.Context, starter *os.File, probe readyProbe, startsUnready bool) {
	defer starter.Close()
	for deadline := time.Now().Add(startPatience); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(readyPoll) {
		if answer := probe(ctx); answer.pid == os.Getpid() && (startsUnready || answer.obstacle == "") {
			return
		}
	}
}
