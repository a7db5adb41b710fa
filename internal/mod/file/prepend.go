package file

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/file/diff"
	"github.com/brine-cm/brine/internal/mod/file/edit"
)

type prependArgs struct {
	additionArgs
	Header bool `arg:"header" doc:"The text must be the very start of the file."`
}

var prependState = decl.State[prependArgs]{
	Name: "file.prepend",
	Doc:  "Ensure that a file holds some text, by adding it at the start.",
	Plan: atPath(func(ctx context.Context, h decl.Reader, path string, a prependArgs) (decl.Plan, error) {
		chunks, err := a.chunks(ctx, h, path)
		if err != nil {
			return decl.Plan{}, err
		}
		var added []string
		r, err := revise(h.Reader, path, true, edit.Cleanly(func(text string) (string, error) {
			added = lacking(text, chunks, func(text, chunk string) bool { return !a.Header && edit.HoldsWords(text, chunk) })
			if strings.HasPrefix(edit.Ended(text), edit.Join(added)) {
				return text, nil
			}
			return edit.Join(added) + text, nil
		}))
		return a.plan(r, path, fmt.Sprintf("Prepended %d lines", len(added)), diff.Text(r.before, r.after)), err
	}),
}
