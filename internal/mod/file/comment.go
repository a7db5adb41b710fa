package file

import (
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/file/edit"
	"github.com/brine-cm/brine/internal/value"
)

type commentingArgs struct {
	Regex string `arg:"regex,required" doc:"What the lines start with, apart from the comment mark."`
	Char  string `arg:"char" default:"#" doc:"The comment mark."`
}

type backupSuffixArg struct {
	Backup suffix `arg:"backup" default:".bak" doc:"The suffix of a copy of the old file, or False."`
}

// revise also reports whether some line is as wanted already.
func (a commentingArgs) revise(h host.Reader, path string, comment bool, backup suffix) (r revision, done bool, err error) {
	c, err := edit.NewComments(a.Regex, a.Char)
	if err != nil {
		return r, false, err
	}
	change, reverse := c.Comment, c.Uncomment
	if !comment {
		change, reverse = c.Uncomment, c.Unanchored().Comment
	}
	if r, err = revise(h, path, false, edit.Cleanly(change)); err != nil {
		return r, false, err
	}
	r.backup = backup
	reversed, err := edit.Cleanly(reverse)(r.before)
	return r, reversed != r.before, err
}

func (r revision) commentPlan(path, did string) decl.Plan {
	plan := oneStep("File "+path+" is set to be updated", did, value.MapOf("diff", r.report(true)), r.save)
	plan.Steps[0].Forecast = value.MapOf(path, "updated")
	return plan
}

type commentArgs struct {
	uncommentArgs
	IgnoreMissing bool `arg:"ignore_missing" doc:"Accept a file in which no line matches."`
}

var commentState = decl.State[commentArgs]{
	Name: "file.comment",
	Doc:  "Ensure that matching lines are commented out.",
	Plan: atPath(func(_ context.Context, h decl.Reader, path string, a commentArgs) (decl.Plan, error) {
		switch r, done, err := a.revise(h.Reader, path, true, a.Backup); {
		case err != nil:
			return decl.Plan{}, err
		case r.changed():
			return r.commentPlan(path, "Commented lines successfully"), nil
		case done:
			return decl.Satisfied("Pattern already commented"), nil
		case a.IgnoreMissing:
			return decl.Satisfied("Pattern not found and ignore_missing set to True"), nil
		}
		return decl.Plan{}, fmt.Errorf("%s: Pattern not found", a.Regex)
	}),
}

type uncommentArgs struct {
	pathArg
	commentingArgs
	backupSuffixArg
}

var uncommentState = decl.State[uncommentArgs]{
	Name: "file.uncomment",
	Doc:  "Ensure that matching lines are not commented out.",
	Plan: atPath(func(_ context.Context, h decl.Reader, path string, a uncommentArgs) (decl.Plan, error) {
		switch r, done, err := a.revise(h.Reader, path, false, a.Backup); {
		case err != nil:
			return decl.Plan{}, err
		case r.changed():
			return r.commentPlan(path, "Uncommented lines successfully"), nil
		case done:
			return decl.Satisfied("Pattern already uncommented"), nil
		}
		return decl.Plan{}, fmt.Errorf("%s: Pattern not found", a.Regex)
	}),
}

type commentLineArgs struct {
	fileArg
	commentingArgs
	Comment bool `arg:"cmnt" default:"true" doc:"Comment the lines out; with False, uncomment them."`
	backupSuffixArg
}

var commentLine = decl.Action[commentLineArgs, value.Value]{
	Name: "file.comment_line",
	Doc:  "Comment or uncomment matching lines. Return the diff, or False if none matched.",
	Run: func(_ context.Context, w decl.Writer, a commentLineArgs) (value.Value, error) {
		r, _, err := a.revise(w.Writer.Reader, a.Path, a.Comment, a.Backup)
		if err != nil {
			return nil, err
		}
		return r.finish(w, false, r.changed())
	},
}

type commentCallArgs struct {
	fileArg
	commentingArgs
	backupSuffixArg
}

var commentFunction = decl.Action[commentCallArgs, value.Value]{
	Name: "file.comment",
	Doc:  "Comment out matching lines, as file.comment_line does.",
	Run: func(ctx context.Context, w decl.Writer, a commentCallArgs) (value.Value, error) {
		return commentLine.Run(ctx, w, commentLineArgs{a.fileArg, a.commentingArgs, true, a.backupSuffixArg})
	},
}

var uncommentFunction = decl.Action[commentCallArgs, value.Value]{
	Name: "file.uncomment",
	Doc:  "Uncomment matching lines, as file.comment_line does.",
	Run: func(ctx context.Context, w decl.Writer, a commentCallArgs) (value.Value, error) {
		return commentLine.Run(ctx, w, commentLineArgs{a.fileArg, a.commentingArgs, false, a.backupSuffixArg})
	},
}
