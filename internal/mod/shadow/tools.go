package shadow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
)

// refusal is the reason of a tool that ran and failed.
type refusal struct{ error }

// Run runs a tool of the shadow suite, such as usermod, on the account called name.
func Run(ctx context.Context, w decl.Writer, tool, name string, options ...string) error {
	return run(ctx, w, tool, slices.Concat(options, []string{"--", name}), nil)
}

func run(ctx context.Context, w decl.Writer, tool string, args []string, stdin io.Reader) error {
	program, err := w.LookPath(tool)
	if err != nil { // cron and sudo often leave sbin off the PATH
		program, err = w.LookPath("/usr/sbin/" + tool)
	}
	if err != nil {
		return fmt.Errorf("%s is not installed; it is in the package passwd or shadow-utils", tool)
	}
	exit, err := w.Run(ctx, host.Command{Args: append([]string{program}, args...), Stdin: stdin})
	if err != nil {
		return err
	}
	if err := exit.Failure(tool); err != nil {
		return refusal{err}
	}
	return nil
}

// Answer gives an execution function's result: True, or False if a tool refused. Its reason is logged.
func Answer(w decl.Writer, err error) (decl.Result, error) {
	result := decl.ResultOf(err == nil)
	if _, refused := errors.AsType[refusal](err); refused {
		w.Log.Error(err.Error())
		result.Retcode, err = 1, nil
	}
	return result, err
}
