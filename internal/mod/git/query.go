package git

import (
	"context"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// located is the arguments of a function that runs in one checkout.
type located interface {
	folder() string
	inspect(ctx context.Context, h decl.Reader, dir string) *repository
}

func (a dirArg) folder() string { return a.Dir }

func query[A located, R any](name, doc string, run func(*repository, A) R) decl.Def {
	return &decl.Query[A, R]{Name: name, Doc: doc, Run: func(ctx context.Context, h decl.Reader, a A) (R, error) {
		r := a.inspect(ctx, h, a.folder())
		result := run(r, a)
		return result, r.err
	}}
}

type checkoutArgs struct {
	dirArg
	runArgs
}

type headArg struct {
	Rev string `arg:"rev" default:"HEAD" doc:"The revision."`
}

type describeArgs struct {
	dirArg
	headArg
	runArgs
}

type revisionArgs struct {
	dirArg
	headArg
	Short bool `arg:"short" doc:"Abbreviate the id."`
	runArgs
}

type listBranchesArgs struct {
	dirArg
	Remote bool `arg:"remote" doc:"List the remote branches instead."`
	runArgs
}

type diffArgs struct {
	dirArg
	First  string `arg:"item1" doc:"A revision to compare."`
	Second string `arg:"item2" doc:"The other revision."`
	commandArgs
	NoIndex bool       `arg:"no_index" doc:"Compare two files outside a repository."`
	Cached  bool       `arg:"cached" doc:"Compare the staged changes."`
	Paths   decl.Names `arg:"paths" doc:"Compare only these paths."`
}

type mergeBaseArgs struct {
	dirArg
	Refs        decl.Names `arg:"refs" doc:"The revisions."`
	Octopus     bool       `arg:"octopus" doc:"Find the base of a merge of them all."`
	IsAncestor  bool       `arg:"is_ancestor" doc:"Report whether the first is an ancestor of the second."`
	Independent bool       `arg:"independent" doc:"List those that no other one reaches."`
	ForkPoint   string     `arg:"fork_point" doc:"Find where they forked from this ref."`
	commandArgs
}

type versionArgs struct {
	Info bool `arg:"versioninfo" doc:"Return a list of its parts."`
}

func queries() []decl.Def {
	return []decl.Def{
		query("git.current_branch", "Return the branch that is checked out, or HEAD if there is none.", func(r *repository, _ checkoutArgs) string {
			return r.git("rev-parse", "--abbrev-ref", "HEAD")
		}),
		query("git.describe", "Name a revision after the nearest annotated tag.", func(r *repository, a describeArgs) string {
			return r.run("describe", words("--always"), r.names(a.Rev))
		}),
		query("git.revision", "Return the id of a revision.", func(r *repository, a revisionArgs) string {
			return r.run("rev-parse", program.If(a.Short, "--short"), r.names(a.Rev))
		}),
		query("git.rev_parse", "Run git rev-parse.", func(r *repository, a revArgs) string {
			return r.run("rev-parse", a.Options, r.names(a.Rev))
		}),
		query("git.list_tags", "List the tags.", func(r *repository, _ checkoutArgs) []string { return r.refNames("refs/tags/") }),
		query("git.list_branches", "List the branches.", func(r *repository, a listBranchesArgs) []string {
			if a.Remote {
				return r.refNames("refs/remotes/")
			}
			return r.refNames("refs/heads/")
		}),
		query("git.status", "List the changed files, by the kind of change.", status),
		query("git.is_worktree", "Report whether a folder is a linked working tree.", func(r *repository, _ checkoutArgs) bool {
			dirs := program.Lines(r.try("rev-parse", "--absolute-git-dir").Stdout)
			return len(dirs) == 1 && r.h.Exists(dirs[0]+"/commondir")
		}),
		query("git.diff", "Return a diff.", func(r *repository, a diffArgs) string {
			r.lenient = r.lenient || a.NoIndex // it exits with 1 if the files differ
			return r.run("diff", a.Options, program.If(a.NoIndex, "--no-index"), program.If(a.Cached, "--cached"),
				r.names(a.First, a.Second), program.If(len(a.Paths) > 0, "--"), a.Paths)
		}),
		query("git.merge_base", "Find the common ancestor of revisions.", mergeBase),
		&decl.Query[versionArgs, value.Value]{Name: "git.version", Doc: "Return git's version.", Run: version},
	}
}

func status(r *repository, _ checkoutArgs) *value.Map {
	kinds := map[string]string{"M": "modified", "A": "new", "D": "deleted", "??": "untracked"}
	files := value.NewMap()
	records := strings.Split(r.git("status", "-z", "--porcelain"), "\x00")
	for i := 0; i < len(records) && len(records[i]) > 3; i++ {
		code, name := strings.TrimSpace(records[i][:2]), records[i][3:]
		if strings.ContainsAny(code, "RC") {
			i++ // the former name
		}
		if kind, known := kinds[code]; known {
			code = kind
		}
		files.AppendTo(code, value.String(name))
	}
	return files
}

func mergeBase(r *repository, a mergeBaseArgs) value.Value {
	refs := r.names(a.Refs...)
	if a.IsAncestor {
		_, yes := r.ask(append(words("merge-base", "--is-ancestor"), refs...)...)
		return value.Bool(yes)
	}
	found := r.run("merge-base", a.Options, program.If(a.Octopus, "--octopus"), program.If(a.Independent, "--independent"),
		program.If(a.ForkPoint != "", "--fork-point"), r.names(a.ForkPoint), refs)
	if a.Independent {
		return value.Strings(program.Lines(found))
	}
	return value.String(found)
}

func version(ctx context.Context, h decl.Reader, a versionArgs) (value.Value, error) {
	r := inspect(ctx, h, "/", "")
	text := strings.TrimPrefix(r.git("version"), "git version ")
	if !a.Info {
		return value.String(text), r.err
	}
	var parts []value.Value
	for part := range strings.SplitSeq(text, ".") {
		if number, err := strconv.Atoi(part); err == nil {
			parts = append(parts, value.Int(number))
		} else {
			parts = append(parts, value.String(part))
		}
	}
	return value.ListOf(parts...), r.err
}
