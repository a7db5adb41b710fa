package apply

import (
	"cmp"
	"time"

	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// Result is how one state ended.
type Result struct {
	State *compile.State
	decl.Outcome
	RunNum   int
	Started  time.Time
	Duration time.Duration
	// Forgiven marks a failure that onfail states handle with onfail_stop set to False.
	Forgiven bool
	// repeats counts the calls after the first. In Salt each takes a run number.
	repeats int
}

// Results are in the order that their states started.
type Results []*Result

func outcome(verdict decl.Verdict, comment string) decl.Outcome {
	return decl.Outcome{Verdict: verdict, Comment: comment, Changes: value.NewMap(), Extra: value.NewMap()}
}

func failure(err error) decl.Outcome { return outcome(decl.Failed, err.Error()) }

// Changed reports whether the state made changes, or in a dry run would.
func (r *Result) Changed() bool { return r.Changes.Len() > 0 }

// Value returns the result with Salt's keys.
func (r *Result) Value() *value.Map {
	m := value.MapWithRoom(r.Extra.Len()+5, "name", cmp.Or(r.Name, r.State.Name), "changes", r.Changes, "result", r.Verdict.Value(), "comment", r.Comment)
	m.Update(r.Extra)
	m.Set("__sls__", r.State.Low.Get("__sls__"))
	m.Set("__run_num__", value.Int(r.RunNum))
	m.Set("start_time", value.String(r.Started.Format("15:04:05.000000")))
	m.Set("duration", value.Float(float64(r.Duration.Microseconds())/1000))
	m.Set("__id__", value.String(r.State.ID))
	return m
}

// Value returns the results by tag.
func (rs Results) Value() *value.Map {
	m := value.MapWithRoom(len(rs))
	for _, r := range rs {
		m.Set(r.State.Tag(), r.Value())
	}
	return m
}

// Failed reports whether a state failed and was not forgiven.
func (rs Results) Failed() bool {
	for _, r := range rs {
		if r.Verdict == decl.Failed && !r.Forgiven {
			return true
		}
	}
	return false
}
