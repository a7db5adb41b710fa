package file

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/file/edit"
	"github.com/brine-cm/brine/internal/value"
)

type lineEditArgs struct {
	Content     decl.Opt[string] `arg:"content" doc:"The line."`
	Match       string           `arg:"match" doc:"The line to replace or delete: a part of it, or a regular expression."`
	Mode        string           `arg:"mode" doc:"One of ensure, replace, delete and insert."`
	Location    string           `arg:"location" doc:"Where to insert it: start or end."`
	Before      string           `arg:"before" doc:"The one line that it goes before."`
	After       string           `arg:"after" doc:"The one line that it goes after."`
	ShowChanges bool             `arg:"show_changes" default:"true" doc:"Report a diff."`
	Backup      bool             `arg:"backup" doc:"Keep a copy of the old file, with the time in its name."`
	Quiet       bool             `arg:"quiet" doc:"Accept a file that is missing."`
	Indent      bool             `arg:"indent" default:"true" doc:"Indent the line like its neighbour."`
}

func (a lineEditArgs) revise(h host.Reader, path string, create bool) (revision, error) {
	if !a.Content.Set && !strings.EqualFold(a.Mode, "delete") {
		return revision{}, errors.New("Content can only be empty if mode is delete")
	}
	r, err := revise(h, path, create, edit.Cleanly(edit.Line{
		Mode: a.Mode, Content: a.Content.Value, Location: a.Location, Match: a.Match, Before: a.Before, After: a.After, Indent: a.Indent,
	}.Apply))
	if a.Quiet && host.IsAbsent(err) {
		return revision{}, nil
	}
	if a.Backup {
		r.backup = suffix(time.Now().Format(".2006-01-02-15-04-05"))
	}
	return r, err
}

type lineArgs struct {
	pathArg
	lineEditArgs
	Create bool `arg:"create" doc:"Create the file if it is missing."`
	ownerArgs
	FileMode mode `arg:"file_mode" doc:"The file's permissions."`
}

var lineState = decl.State[lineArgs]{
	Name: "file.line",
	Doc:  "Ensure, replace, delete or insert one line of a file.",
	Plan: atPath(func(_ context.Context, h decl.Reader, path string, a lineArgs) (decl.Plan, error) {
		r, err := a.revise(h.Reader, path, a.Create)
		if err != nil {
			return decl.Plan{}, err
		}
		p := a.perms(h.Reader, a.FileMode)
		changes := value.NewMap()
		if r.changed() {
			changes.Set("diff", r.report(a.ShowChanges))
		}
		if r.file.exists {
			changes.Update(p.drift(r.file.Info))
		} else if a.Create && !r.changed() {
			changes.Set("new", value.String("file "+path+" created"))
		}
		if changes.Len() == 0 {
			return decl.Satisfied("No changes needed to be made"), nil
		}
		return oneStep("Changes would be made", "Changes were made", changes, func(w host.Writer) error {
			if err := needParent(w, r.file.path, false, p); err != nil {
				return err
			}
			if !r.file.exists {
				return textContent(r.after).writeTo(w, r.file.path, p)
			}
			if err := p.repair(w, r.file.path, r.file.Info); err != nil {
				return err
			}
			return r.save(w)
		}), nil
	}),
}

type lineCallArgs struct {
	fileArg
	lineEditArgs
}

var lineFunction = decl.Action[lineCallArgs, value.Value]{
	Name: "file.line",
	Doc:  "Ensure, replace, delete or insert one line. Return the diff, or False if nothing changed.",
	Run: func(_ context.Context, w decl.Writer, a lineCallArgs) (value.Value, error) {
		r, err := a.revise(w.Writer.Reader, a.Path, false)
		if err != nil {
			return nil, err
		}
		return r.finish(w, false, a.ShowChanges && r.changed())
	},
}
