package file

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/file/edit"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

type blockArgs struct {
	MarkerStart string `arg:"marker_start" default:"#-- start managed zone --" doc:"Part of the line that opens the block."`
	MarkerEnd   string `arg:"marker_end" default:"#-- end managed zone --" doc:"The text that closes the block."`
	Content     string `arg:"content" doc:"What goes between the markers."`
	fallbackArgs
	Backup        suffix         `arg:"backup" default:".bak" doc:"The suffix of a copy of the old file, or False."`
	ShowChanges   bool           `arg:"show_changes" default:"true" doc:"Report a diff."`
	AppendNewline decl.Opt[bool] `arg:"append_newline" doc:"Add a newline to the content. With None, only if it lacks one."`
	InsertBefore  string         `arg:"insert_before_match" doc:"If it is not found, add it before the first line that matches."`
	InsertAfter   string         `arg:"insert_after_match" doc:"If it is not found, add it after the first line that matches."`
}

func optionalPattern(pattern string) (*pyre.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	return pyre.Compile(pattern, 0)
}

func (a blockArgs) revise(h host.Reader, path string) (revision, error) {
	places := slices.DeleteFunc([]bool{a.Append, a.Prepend, a.InsertBefore != "", a.InsertAfter != ""}, func(given bool) bool { return !given })
	if len(places) > 1 {
		return revision{}, errors.New("Only one of append_if_not_found, prepend_if_not_found, insert_before_match and insert_after_match is permitted")
	}
	before, beforeErr := optionalPattern(a.InsertBefore)
	after, afterErr := optionalPattern(a.InsertAfter)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return revision{}, err
	}
	if a.AppendNewline.Or(!strings.HasSuffix(a.Content, "\n")) {
		a.Content += "\n"
	}
	r, err := revise(h, path, false, edit.Cleanly(edit.Block{
		Start: a.MarkerStart, End: a.MarkerEnd, Content: strings.ReplaceAll(a.Content, "\r\n", "\n"),
		Fallback: edit.Fallback(a.fallbackArgs), Before: before, After: after,
	}.Apply))
	r.backup = a.Backup
	return r, err
}

type blockreplaceArgs struct {
	pathArg
	blockArgs
	snippetArgs
}

var blockreplaceState = decl.State[blockreplaceArgs]{
	Name: "file.blockreplace",
	Doc:  "Ensure that a file holds the given text between two markers.",
	Plan: atPath(func(ctx context.Context, h decl.Reader, path string, a blockreplaceArgs) (decl.Plan, error) {
		snippets, err := a.read(ctx, h, path)
		if err != nil {
			return decl.Plan{}, err
		}
		lines := decl.Shared[accumulators](h.Env).lines(path, h.State.ID)
		if a.Content != "" {
			lines = slices.Insert(lines, 0, a.Content)
		}
		a.Content = strings.Join(lines, "\n") + strings.Join(snippets, "")
		r, err := a.revise(h.Reader, path)
		return r.plan("Changes would be made", a.ShowChanges), err
	}),
}

type blockreplaceCallArgs struct {
	fileArg
	blockArgs
	DryRun bool `arg:"dry_run" doc:"Change nothing."`
}

var blockreplaceFunction = decl.Action[blockreplaceCallArgs, value.Value]{
	Name: "file.blockreplace",
	Doc:  "Set the text between two markers in a file, and return the diff.",
	Run: func(_ context.Context, w decl.Writer, a blockreplaceCallArgs) (value.Value, error) {
		if !a.AppendNewline.Given {
			a.AppendNewline = decl.Some(false)
		}
		r, err := a.revise(w.Writer.Reader, a.Path)
		if err != nil {
			return nil, err
		}
		return r.finish(w, a.DryRun, a.ShowChanges)
	},
}
