// Package cmd is Salt's cmd module: running commands and scripts.
package cmd

import (
	"context"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the cmd functions and states.
var Module = decl.Module{Name: "cmd", Defs: []decl.Def{
	&run, &shell, &runAll, &runStdout, &runStderr, &retcode, &runBackground,
	&script, &scriptRetcode, &execCode, &execCodeAll, &which, &whichBin, &hasExec, &shells,
	&runState, &waitState, &scriptState, &waitScriptState,
}}

type runArgs struct {
	Line line `arg:"cmd,required" doc:"The command, as text or as a list of words."`
	options
	RaiseError bool       `arg:"raise_err" default:"false" doc:"Fail with an error if the exit code is not 0."`
	Variables  *value.Map `arg:"**" doc:"Variables for the template."`
}

func (a runArgs) run(ctx context.Context, w decl.Writer, pick view) (decl.Result, error) {
	r, err := a.executeTemplate(ctx, w, a.Line, a.Variables)
	if err == nil && a.RaiseError {
		err = a.shown(r).Failure(a.Line.program())
	}
	return a.result(r, pick), err
}

func runMerged(ctx context.Context, w decl.Writer, a runArgs) (decl.Result, error) {
	a.RedirectStderr.Value = a.RedirectStderr.Or(true)
	return a.run(ctx, w, stdoutOf)
}

var run = decl.Action[runArgs, decl.Result]{
	Name: "cmd.run", Doc: "Run a command, and return its standard output and error together.", Run: runMerged,
}

var shell = decl.Action[runArgs, decl.Result]{
	Name: "cmd.shell", Doc: "Run a command through a shell, and return its standard output and error together.",
	Run: func(ctx context.Context, w decl.Writer, a runArgs) (decl.Result, error) {
		a.UseShell = decl.Some(a.UseShell.Or(true))
		return runMerged(ctx, w, a)
	},
}

var runAll = decl.Action[runArgs, decl.Result]{
	Name: "cmd.run_all", Doc: "Run a command, and return its pid, retcode, stdout and stderr.",
	Run: func(ctx context.Context, w decl.Writer, a runArgs) (decl.Result, error) { return a.run(ctx, w, allOf) },
}

var runStdout = decl.Action[runArgs, decl.Result]{
	Name: "cmd.run_stdout", Doc: "Run a command, and return its standard output.",
	Run: func(ctx context.Context, w decl.Writer, a runArgs) (decl.Result, error) {
		return a.run(ctx, w, stdoutOf)
	},
}

var runStderr = decl.Action[runArgs, decl.Result]{
	Name: "cmd.run_stderr", Doc: "Run a command, and return its standard error.",
	Run: func(ctx context.Context, w decl.Writer, a runArgs) (decl.Result, error) {
		return a.run(ctx, w, stderrOf)
	},
}

var retcode = decl.Action[runArgs, decl.Result]{
	Name: "cmd.retcode", Doc: "Run a command, and return its exit code.",
	Run: func(ctx context.Context, w decl.Writer, a runArgs) (decl.Result, error) {
		return a.run(ctx, w, outcome.retcode)
	},
}

var runBackground = decl.Action[runArgs, decl.Result]{
	Name: "cmd.run_bg", Doc: "Start a command, and return its pid without waiting.",
	Run: func(ctx context.Context, w decl.Writer, a runArgs) (decl.Result, error) {
		a.Background = true
		return a.run(ctx, w, func(r outcome) value.Value { return value.MapOf("pid", r.PID) })
	},
}

type codeArgs struct {
	Language string     `arg:"lang,required" doc:"The interpreter, such as python3 or perl."`
	Code     string     `arg:"code,required" doc:"The program's text."`
	Folder   string     `arg:"cwd" doc:"The folder to run in; by default the user's home."`
	Args     []string   `arg:"args" doc:"The program's arguments."`
	Options  *value.Map `arg:"**" doc:"Any argument of cmd.run_all."`
}

func (a codeArgs) run(ctx context.Context, w decl.Writer, pick view) (decl.Result, error) {
	o, err := decl.Bind[options](value.Args{Named: a.Options})
	if err != nil {
		return decl.Result{}, err
	}
	o.Cwd, o.UseShell = a.Folder, decl.Some(false)
	r, err := o.executeFile(ctx, w, a.Code, "", func(path string) line {
		return line{text: a.Language, words: slices.Concat([]string{a.Language, path}, a.Args)}
	})
	return o.result(r, pick), err
}

var execCode = decl.Action[codeArgs, decl.Result]{
	Name: "cmd.exec_code", Doc: "Run a program's text with an interpreter, and return its standard output.",
	Run: func(ctx context.Context, w decl.Writer, a codeArgs) (decl.Result, error) {
		return a.run(ctx, w, stdoutOf)
	},
}

var execCodeAll = decl.Action[codeArgs, decl.Result]{
	Name: "cmd.exec_code_all", Doc: "Run a program's text with an interpreter, and return its pid, retcode, stdout and stderr.",
	Run: func(ctx context.Context, w decl.Writer, a codeArgs) (decl.Result, error) { return a.run(ctx, w, allOf) },
}
