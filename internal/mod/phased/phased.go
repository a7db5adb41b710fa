// Package phased builds the plan of a state whose several changes are told in one line, and forecast by no changes.
package phased

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// Plan is the phases of a state, in order.
type Plan []phase

type phase struct {
	would, did string
	changes    *value.Map
	do         func(context.Context, decl.Writer) error
}

// Add appends a change. Either of its comments may be empty. The changes are read after do, which may add to them.
func (p *Plan) Add(would, did string, changes *value.Map, do func(context.Context, decl.Writer) error) {
	*p = append(*p, phase{would, did, changes, do})
}

// Note appends a comment that stands for no change.
func (p *Plan) Note(comment string) { p.Add(comment, comment, nil, nil) }

// Pending reports whether any phase changes something.
func (p Plan) Pending() bool {
	return slices.ContainsFunc(p, func(one phase) bool { return one.do != nil })
}

// Join returns the plan, with separator between the comments.
func (p Plan) Join(separator string) decl.Plan {
	var woulds, dids []string
	for _, one := range p {
		woulds, dids = append(woulds, one.would), append(dids, one.did)
	}
	join := func(comments []string) string {
		return strings.Join(slices.DeleteFunc(comments, func(comment string) bool { return comment == "" }), separator)
	}
	if !p.Pending() {
		return decl.Plan{Comment: join(dids), DryComment: join(woulds)}
	}
	return decl.Steps(decl.Step{Would: join(woulds), Did: join(dids), Do: p.do})
}

func (p Plan) do(ctx context.Context, w decl.Writer, report *decl.Report) error {
	report.Changes = value.NewMap()
	for _, one := range p {
		if one.do != nil {
			if err := one.do(ctx, w); err != nil {
				return err
			}
			report.Changes.Update(one.changes)
		}
	}
	return nil
}
