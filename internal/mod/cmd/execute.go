package cmd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// outcome is how a command ended.
type outcome struct {
	host.Exit
	detached, timedOut bool
}

// retcode is None for a command that was left running.
func (r outcome) retcode() value.Value {
	if r.detached {
		return nil
	}
	return value.Int(r.Code)
}

func (r outcome) all() *value.Map {
	return value.MapOf("pid", r.PID, "retcode", r.retcode(), "stdout", r.Stdout, "stderr", r.Stderr)
}

// execute runs a line. An exit code other than 0 is not an error, and neither is a timeout.
func (o options) execute(ctx context.Context, w decl.Writer, l line) (r outcome, err error) {
	c, err := o.prepare(ctx, w, l)
	if err != nil {
		return r, err
	}
	if o.UseVT {
		w.Log.Warn("use_vt is not supported: the command runs without a terminal")
	}
	if o.Background {
		r.detached = true
		r.PID, err = w.Start(c)
	} else {
		r.Exit, err = w.Run(ctx, c)
	}
	r.Stdout, r.Stderr = o.tidy(r.Stdout), o.tidy(r.Stderr)
	switch {
	case errors.Is(err, host.ErrTimeout):
		r.timedOut, r.Code = true, 1
		r.Stdout = strings.TrimPrefix(fmt.Sprintf("%s\n%s : Timed out after %v seconds", r.Stdout, l.text, o.Timeout), "\n")
	case err != nil:
		return r, fmt.Errorf("Unable to run command '%s': %w", l.program(), err)
	case slices.Contains(o.SuccessCodes, r.Code) || holdsAny(r.Stdout, o.SuccessStdout) || holdsAny(r.Stderr, o.SuccessStderr):
		r.Code = 0
	}
	o.log(ctx, w.Log, l, r)
	return r, nil
}

func (o options) tidy(output string) string {
	output = o.Encoding.decode(output)
	if o.Rstrip {
		return strings.TrimRightFunc(output, unicode.IsSpace)
	}
	return output
}

func holdsAny(output string, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(output, text) })
}

// shown returns the outcome as the caller may see it.
func (o options) shown(r outcome) outcome {
	if o.HideOutput {
		r.Stdout, r.Stderr = "", ""
	}
	return r
}

// program names a command without its arguments and variables, which may be secret.
func (l line) program() string {
	first, _, _ := strings.Cut(strings.TrimSpace(l.text), "\n")
	first, _, _ = strings.Cut(first, " ")
	first, _, _ = strings.Cut(first, "=")
	return filepath.Base(strings.Trim(first, `'"`))
}

func (o options) log(ctx context.Context, log *slog.Logger, l line, r outcome) {
	level, message := o.LogLevel.level, "a command ran"
	if r.Code != 0 && !o.IgnoreRetcode {
		level, message = slog.LevelError, "a command failed"
	}
	if r = o.shown(r); !o.LogLevel.quiet {
		log.Log(ctx, level, message, "program", l.program(), "retcode", r.Code, "stdout", r.Stdout, "stderr", r.Stderr)
	}
}

// view picks what a function returns from an outcome.
type view func(outcome) value.Value

func stdoutOf(r outcome) value.Value { return value.String(r.Stdout) }
func stderrOf(r outcome) value.Value { return value.String(r.Stderr) }
func allOf(r outcome) value.Value    { return r.all() }

func (o options) result(r outcome, pick view) decl.Result {
	result := decl.Result{Value: pick(o.shown(r))}
	if !o.IgnoreRetcode {
		result.Retcode = r.Code
	}
	return result
}
