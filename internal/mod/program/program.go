// Package program runs the machine's tools for a module, and turns their failures into errors.
package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
)

// Runner is Reader.Probe or Writer.Run.
type Runner func(context.Context, host.Command) (host.Exit, error)

// Try leaves the exit code to the caller. Unlike in Ask and Run, a missing program also fails a dry run.
func Try(ctx context.Context, run Runner, c host.Command) (host.Exit, error) {
	exit, err := run(ctx, c)
	if err != nil {
		return exit, fmt.Errorf("cannot run %s: %w", c.Args[0], err)
	}
	return exit, nil
}

// Succeed is Try for a command that must exit with 0. It returns the output as it is.
func Succeed(ctx context.Context, run Runner, c host.Command) (string, error) {
	exit, err := Try(ctx, run, c)
	return exit.Stdout, cmp.Or(err, exit.Failure(c.Args[0]))
}

// Command returns a command whose messages and numbers are not translated.
func Command(args ...string) host.Command { return host.Command{Args: args, Env: []string{"LC_ALL=C"}} }

// Ask returns the output of a command that only reads.
func Ask(ctx context.Context, h decl.Reader, args ...string) (string, error) {
	exit, err := h.Probe(ctx, Command(args...))
	return Output(args[0], exit, err)
}

// Run returns the output of a command that may change the machine.
func Run(ctx context.Context, w decl.Writer, args ...string) (string, error) {
	exit, err := w.Run(ctx, Command(args...))
	return Output(args[0], exit, err)
}

// Output returns what a program printed, or why it could not start or did not succeed.
func Output(name string, exit host.Exit, err error) (string, error) {
	if err != nil {
		return "", Explain(name, err)
	}
	return strings.TrimRight(exit.Stdout, "\n"), exit.Failure(name)
}

// Explain makes a missing program a decl.Missing, because an earlier state may install it.
func Explain(name string, err error) error {
	if errors.Is(err, host.ErrNoProgram) {
		return decl.Missing("the program %s is not installed, or is not on PATH", name)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// As returns a context whose commands run as user, if one is named. An earlier state might create that user.
func As(ctx context.Context, h host.Reader, user string) (context.Context, error) {
	if user == "" {
		return ctx, nil
	}
	account, err := h.LookupUser(user)
	if err != nil {
		return ctx, decl.Missing("User %s does not exist", user)
	}
	return host.WithRunAs(ctx, account), nil
}

// Need fails if a program is not installed. An earlier state might install it.
func Need(h host.Reader, program string) error {
	if _, err := h.LookPath(program); err != nil {
		return decl.Missing("%v", err)
	}
	return nil
}
