package orch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
)

// A step that resumes past its time still reads the events that arrived meanwhile.
const catchUp = time.Second

type waitArgs struct {
	Tag     string   `arg:"name,required" doc:"A glob for the event's tag."`
	IDs     []string `arg:"id_list,required" doc:"The ids that must each be seen."`
	Key     string   `arg:"event_id" default:"id" doc:"The key of the event's data that holds the id."`
	Timeout float64  `arg:"timeout" default:"300" doc:"Seconds to wait."`
	Node    string   `arg:"node,unsupported" default:"master" doc:"The bus to listen to."`
}

var waitStep = decl.State[waitArgs]{
	Name: "salt.wait_for_event", Doc: "Wait until an event has come for each of some ids.", Always: true,
	Plan: func(_ context.Context, _ decl.Reader, a waitArgs) (decl.Plan, error) {
		return decl.Steps(decl.Step{Would: fmt.Sprintf("Orchestration would wait for event '%s'", a.Tag), Do: a.wait}), nil
	},
}

func (a waitArgs) wait(ctx context.Context, w decl.Writer, report *decl.Report) error {
	r := decl.Shared[run](w.Env)
	step, err := r.begin(ctx, r.attempt(w.State), nil)
	if err != nil {
		return err
	}
	left := time.Duration(a.Timeout*float64(time.Second)) - time.Since(step.Began)
	waiting, stop := context.WithTimeout(ctx, max(left, catchUp))
	defer stop()
	unseen, seen := slices.Clone(a.IDs), value.ListOf()
	if len(unseen) == 0 {
		stop()
	}
	err = r.Ledger.Tail(waiting, step.LastEvent, func(event ledger.Event) error {
		if !glob.Match(a.Tag, event.Tag) {
			return nil
		}
		data, err := r.Ledger.EventData(event)
		if errors.Is(err, sqldb.ErrUnavailable) { // any other that cannot be read is for nobody
			return err
		}
		id := cmp.Or(data.Text(a.Key), data.Map("data").Text(a.Key))
		if i := slices.Index(unseen, id); i >= 0 {
			seen.Append(value.String(id))
			report.Changes = value.MapOf("minions_seen", seen)
			if unseen = slices.Delete(unseen, i, i+1); len(unseen) == 0 {
				stop()
			}
		}
		return nil
	})
	switch {
	case len(unseen) == 0:
		report.Comment = fmt.Sprintf("All events seen in %v seconds.", time.Since(step.Began).Seconds())
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("Timeout value reached. No event came for: %s.", strings.Join(unseen, ", "))
	}
	return err
}
