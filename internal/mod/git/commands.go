package git

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

func action[A located, R any](name, doc string, run func(*repository, A) R) decl.Def {
	return &decl.Action[A, R]{Name: name, Doc: doc, Run: func(ctx context.Context, w decl.Writer, a A) (R, error) {
		r := a.inspect(ctx, w.Reader(), a.folder())
		r.execute = w.Run
		result := run(r, a)
		return result, r.err
	}}
}

type commandArgs struct {
	optionArgs
	runArgs
}

func (a commandArgs) inspect(ctx context.Context, h decl.Reader, dir string) *repository {
	r := a.runArgs.inspect(ctx, h, dir)
	r.options = a.GitOptions
	return r
}

type fileArgs struct {
	dirArg
	File string `arg:"filename,required" doc:"The file, relative to cwd."`
	commandArgs
}

type revArgs struct {
	dirArg
	Rev string `arg:"rev" doc:"The revision."`
	commandArgs
}

type branchArgs struct {
	dirArg
	Name string `arg:"name" doc:"The branch."`
	commandArgs
}

type switchArgs struct {
	dirArg
	Rev   string `arg:"rev" doc:"What to check out."`
	Force bool   `arg:"force" doc:"Discard local changes."`
	commandArgs
}

type commitArgs struct {
	dirArg
	Message string `arg:"message,required" doc:"The commit's message."`
	commandArgs
	File string `arg:"filename" doc:"Commit only this file."`
}

type discardArgs struct {
	dirArg
	Path string `arg:"path" default:"." doc:"What to restore."`
	runArgs
}

type layoutArgs struct {
	Template string      `arg:"template" doc:"The template folder."`
	GitDir   string      `arg:"separate_git_dir" doc:"Where to keep the repository's own files."`
	Shared   value.Value `arg:"shared" doc:"How the repository is shared, as git init takes it."`
}

func (a layoutArgs) words(bare bool) []string {
	list := append(program.If(bare, "--bare"), program.Option("template", a.Template)...)
	list = append(list, program.Option("separate-git-dir", a.GitDir)...)
	switch shared := a.Shared.(type) {
	case nil:
		return list
	case value.Int: // YAML has dropped the zero of 0660
		return append(list, "--shared=0"+value.Str(shared))
	}
	return append(list, "--shared="+strings.ToLower(value.Str(a.Shared)))
}

type initArgs struct {
	dirArg
	Bare bool `arg:"bare" doc:"Make a repository without a working tree."`
	layoutArgs
	commandArgs
}

type stashArgs struct {
	dirArg
	Action string `arg:"action" default:"save" doc:"The subcommand of git stash."`
	commandArgs
}

type symbolicRefArgs struct {
	dirArg
	Ref   string `arg:"ref,required" doc:"The symbolic ref."`
	Value string `arg:"value" doc:"What it should point to."`
	commandArgs
}

type tagArgs struct {
	dirArg
	Name    string `arg:"name,required" doc:"The tag."`
	Ref     string `arg:"ref" default:"HEAD" doc:"What it points to."`
	Message string `arg:"message" doc:"Annotate it with this text."`
	commandArgs
}

type archiveArgs struct {
	dirArg
	Output string `arg:"output,required" doc:"The archive to write."`
	headArg
	Prefix string `arg:"prefix" doc:"Put this before each name."`
	commandArgs
	Format string `arg:"format" doc:"The format, if the name does not tell it."`
}

func commands() []decl.Def {
	return []decl.Def{
		action("git.add", "Stage a file.", func(r *repository, a fileArgs) string {
			return r.run("add", words("--verbose"), a.Options, words("--", a.File))
		}),
		action("git.rm", "Remove a file from the index and the working tree.", func(r *repository, a fileArgs) string {
			return r.run("rm", a.Options, words("--", a.File))
		}),
		action("git.branch", "Create, rename or delete a branch.", func(r *repository, a branchArgs) bool {
			r.run("branch", a.Options, r.names(a.Name))
			return true
		}),
		action("git.checkout", "Check out a revision.", checkout),
		action("git.commit", "Make a commit.", func(r *repository, a commitArgs) string {
			return r.run("commit", words("-m", a.Message), a.Options, program.If(a.File != "", "--", a.File))
		}),
		action("git.discard_local_changes", "Restore files from the index.", func(r *repository, a discardArgs) string {
			return r.git("checkout", "--", a.Path)
		}),
		action("git.init", "Create a repository.", func(r *repository, a initArgs) (said string) {
			r.outside(func() { said = r.run("init", a.words(a.Bare), a.Options, words("--", a.Dir)) })
			return said
		}),
		action("git.merge", "Merge a revision.", func(r *repository, a revArgs) string { return r.run("merge", a.Options, r.names(a.Rev)) }),
		action("git.rebase", "Rebase on a revision, by default master.", func(r *repository, a revArgs) string {
			return r.run("rebase", a.Options, r.names(cmp.Or(a.Rev, "master")))
		}),
		action("git.reset", "Run git reset.", func(r *repository, a transferArgs) string { return r.run("reset", a.Options) }),
		action("git.stash", "Run git stash.", func(r *repository, a stashArgs) string { return r.run("stash", r.names(a.Action), a.Options) }),
		action("git.symbolic_ref", "Read, set or delete a symbolic ref.", func(r *repository, a symbolicRefArgs) string {
			return r.run("symbolic-ref", a.Options, r.names(a.Ref, a.Value))
		}),
		action("git.tag", "Create a tag.", func(r *repository, a tagArgs) string {
			return r.run("tag", program.If(a.Message != "", "-m", a.Message), a.Options, r.names(a.Name, a.Ref))
		}),
		action("git.archive", "Export a revision as an archive.", func(r *repository, a archiveArgs) bool {
			r.run("archive", program.Option("prefix", a.Prefix), program.Option("format", a.Format), program.Option("output", a.Output), a.Options, r.names(a.Rev))
			return true
		}),
	}
}

func checkout(r *repository, a switchArgs) string {
	if a.Rev == "" && len(a.Options) == 0 {
		r.fail(errors.New("'rev' argument is required unless -b or -B in opts"))
	}
	exit := r.try(slices.Concat(words("checkout"), program.If(a.Force, "--force"), a.Options, r.names(a.Rev))...)
	r.check(exit, "checkout")
	return strings.TrimSpace(exit.Stderr + exit.Stdout)
}
