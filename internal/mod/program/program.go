// Package program runs the machine's tools for a module, and turns their failures into errors.
package program

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
)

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
