// Package git is Salt's git module and states, which run the git program.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/cmd"
	"github.com/brine-cm/brine/internal/mod/program"
)

// Module returns the module's functions and states.
func Module() decl.Module {
	states := []decl.Def{&latestState, &clonedState, &detachedState, &presentState, &configSetState, &configUnsetState}
	return decl.Module{Name: "git", Defs: slices.Concat(states, queries(), commands(), remoteFunctions(), configFunctions())}
}

type userArgs struct {
	User     string `arg:"user" doc:"The user to run git as."`
	Password string `arg:"password" doc:"For Windows only; as in Salt, it has no effect elsewhere."`
}

type encodingArg struct {
	Encoding string `arg:"output_encoding,unsupported" doc:"The encoding of git's output."`
}

type outputArgs struct {
	IgnoreRetcode bool `arg:"ignore_retcode" doc:"Return git's output even if it fails."`
	encodingArg
}

type dirArg struct {
	Dir string `arg:"cwd,required" doc:"The checkout's absolute path."`
}

type runArgs struct {
	userArgs
	outputArgs
}

type optionArgs struct {
	Options    cmd.Words `arg:"opts" doc:"Further options for the subcommand."`
	GitOptions cmd.Words `arg:"git_opts" doc:"Options for git itself."`
}

// repository runs git in one folder. The first failure sticks, and later commands
// do nothing, so that a sequence of them needs one check of err at its end.
type repository struct {
	ctx     context.Context //nolint:containedctx // It lives for one call, and carries the user.
	h       decl.Reader
	execute program.Runner
	dir     string
	options []string
	env     []string
	lenient bool
	err     error
}

func inspect(ctx context.Context, h decl.Reader, dir, user string) *repository {
	// Messages are parsed, nobody can answer a prompt, and a query must not refresh the index.
	r := &repository{h: h, execute: h.Probe, dir: dir, env: []string{"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_EDITOR=true"}}
	r.ctx, r.err = program.As(ctx, h.Reader, user)
	r.err = cmp.Or(program.Absolute("cwd", dir), r.err, program.Need(h.Reader, "git"))
	return r
}

func change(ctx context.Context, w decl.Writer, dir, user string) *repository {
	r := inspect(ctx, w.Reader(), dir, user)
	r.execute = w.Run
	return r
}

func (a runArgs) inspect(ctx context.Context, h decl.Reader, dir string) *repository {
	r := inspect(ctx, h, dir, a.User)
	r.lenient = a.IgnoreRetcode
	return r
}

func (r *repository) fail(err error) { r.err = cmp.Or(r.err, err) }

// names refuses what git would take for an option, where it has no "--" to prevent that. It leaves out empty names.
func (r *repository) names(names ...string) (given []string) {
	for _, name := range names {
		if strings.HasPrefix(name, "-") {
			r.fail(fmt.Errorf("'%s' is not a valid name in git, because it starts with a dash", program.Redact(name)))
		}
		given = append(given, program.If(name != "", name)...)
	}
	return given
}

// try leaves the exit code to the caller.
func (r *repository) try(words ...string) host.Exit {
	if r.err != nil {
		return host.Exit{Code: -1}
	}
	exit, err := r.execute(r.ctx, host.Command{Args: slices.Concat([]string{"git"}, r.options, words), Dir: r.dir, Env: r.env})
	r.fail(err)
	exit.Stdout = strings.TrimRight(exit.Stdout, " \t\r\n")
	return exit
}

func (r *repository) check(exit host.Exit, subcommand string) {
	if err := exit.Failure("git " + subcommand); err != nil && !r.lenient {
		r.fail(errors.New(program.Redact(err.Error())))
	}
}

func (r *repository) run(subcommand string, groups ...[]string) string {
	exit := r.try(append([]string{subcommand}, slices.Concat(groups...)...)...)
	r.check(exit, subcommand)
	return exit.Stdout
}

func (r *repository) git(subcommand string, words ...string) string { return r.run(subcommand, words) }

// ask runs a command whose exit code 1 means "no" or "none".
func (r *repository) ask(words ...string) (answer string, yes bool) {
	exit := r.try(words...)
	if exit.Code != 1 {
		r.check(exit, words[0])
	}
	return exit.Stdout, exit.Code == 0
}

// outside runs commands that need no repository, in a folder that every user can enter.
func (r *repository) outside(commands func()) {
	dir := r.dir
	r.dir = "/"
	commands()
	r.dir = dir
}

// commit resolves a revision, or returns "".
func (r *repository) commit(rev string) string {
	r.names(rev)
	id, _ := r.ask("rev-parse", "--quiet", "--verify", rev+"^{commit}")
	return id
}

// branch is "" for a detached HEAD.
func (r *repository) branch() string {
	ref, _ := r.ask("symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/")
}

func (r *repository) isAncestor(older, newer string) bool {
	_, yes := r.ask("merge-base", "--is-ancestor", older, newer)
	return yes
}

func (r *repository) isDirty() bool {
	return r.git("status", "--porcelain", "--untracked-files=no", "--ignore-submodules") != ""
}

func (r *repository) refNames(prefix string) []string {
	return program.Lines(r.git("for-each-ref", "--format=%(refname:strip=2)", prefix))
}

// exists looks at the files, so that a repository which git refuses to read is never taken for junk and removed.
func (r *repository) exists() bool {
	has := func(name string) bool { return r.h.Exists(filepath.Join(r.dir, name)) }
	return has(".git") || has("HEAD") && has("objects") && has("refs")
}

func words(list ...string) []string { return list }
