package file

import (
	"context"
	"errors"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/file/edit"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

type regexpFlags pyre.Flags

// Parse reads the argument.
func (f *regexpFlags) Parse(v value.Value) error {
	flags, err := pyre.ParseFlags(v)
	*f = regexpFlags(flags)
	return err
}

type substitutionArgs struct {
	Pattern string      `arg:"pattern,required" doc:"A Python regular expression."`
	Repl    string      `arg:"repl,required" doc:"What replaces a match. It may refer to groups."`
	Count   int         `arg:"count" doc:"The most matches to replace; 0 is all."`
	Flags   regexpFlags `arg:"flags" default:"8" doc:"The pattern's flags, as a number or a list of names."`
	BufSize value.Value `arg:"bufsize" default:"1" doc:"Has no effect: the whole file is searched."`
	fallbackArgs
	NotFoundContent decl.Opt[string] `arg:"not_found_content" doc:"What is then added; by default repl."`
	Backup          suffix           `arg:"backup" default:".bak" doc:"The suffix of a copy of the old file, or False."`
}

type replaceOptions struct {
	ShowChanges      bool `arg:"show_changes" default:"true" doc:"Report a diff."`
	IgnoreIfMissing  bool `arg:"ignore_if_missing" doc:"Accept a file that is missing."`
	BackslashLiteral bool `arg:"backslash_literal" doc:"Take the backslashes in repl as they are."`
}

func (a substitutionArgs) revise(h host.Reader, path string, o replaceOptions) (revision, error) {
	if a.Append && a.Prepend {
		return revision{}, errors.New("Only one of append_if_not_found and prepend_if_not_found is permitted")
	}
	pattern, err := pyre.Compile(a.Pattern, pyre.Flags(a.Flags))
	if err != nil {
		return revision{}, err
	}
	change := edit.Replace{
		Pattern: pattern, With: a.Repl, Literal: o.BackslashLiteral, Count: a.Count,
		Fallback: edit.Fallback(a.fallbackArgs), NotFound: a.NotFoundContent.Or(a.Repl),
	}.Apply
	if !mentionsCarriageReturn(a.Pattern) {
		change = edit.Cleanly(change)
	}
	r, err := revise(h, path, false, change)
	if o.IgnoreIfMissing && host.IsAbsent(err) {
		return revision{}, nil
	}
	r.backup = a.Backup
	return r, err
}

func mentionsCarriageReturn(pattern string) bool {
	return strings.Contains(strings.NewReplacer(`\\`, "", `\r`, "\r", `\x0d`, "\r", `\x0D`, "\r", `\015`, "\r").Replace(pattern), "\r")
}

type replaceArgs struct {
	pathArg
	substitutionArgs
	replaceOptions
}

var replaceState = decl.State[replaceArgs]{
	Name: "file.replace",
	Doc:  "Replace the matches of a regular expression in a file.",
	Plan: atPath(func(_ context.Context, h decl.Reader, path string, a replaceArgs) (decl.Plan, error) {
		r, err := a.revise(h.Reader, path, a.replaceOptions)
		return r.plan("Changes would have been made", a.ShowChanges), err
	}),
}

type replaceCallArgs struct {
	fileArg
	substitutionArgs
	DryRun     bool `arg:"dry_run" doc:"Change nothing."`
	SearchOnly bool `arg:"search_only" doc:"Only say whether the pattern is found."`
	replaceOptions
	PreserveInode bool `arg:"preserve_inode" default:"true" doc:"Keep the file's other hard links."`
}

var replaceFunction = decl.Action[replaceCallArgs, value.Value]{
	Name: "file.replace",
	Doc:  "Replace the matches of a regular expression in a file, and return the diff.",
	Run: func(ctx context.Context, w decl.Writer, a replaceCallArgs) (value.Value, error) {
		if a.SearchOnly {
			found, err := search.Run(ctx, w.Reader(), searchArgs{fileArg: a.fileArg, Pattern: a.Pattern, Flags: a.Flags, IgnoreIfMissing: a.IgnoreIfMissing})
			return value.Bool(found), err
		}
		r, err := a.revise(w.Writer.Reader, a.Path, a.replaceOptions)
		if err != nil || !r.file.exists {
			return value.Bool(false), err
		}
		if !a.PreserveInode {
			r.file.Links = 1
		}
		return r.finish(w, a.DryRun, a.ShowChanges)
	},
}
