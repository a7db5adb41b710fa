package autoapply

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// outcome is what a plan found for one minion. They are shown in this order.
type outcome int

const (
	wouldFail outcome = iota
	unanswered
	wouldChange
	wouldHold
	offline
	wouldNotChange
	unmanaged
	unaffected
)

func (o outcome) String() string {
	return [...]string{"fail", "unanswered", "change", "held", "offline", "unchanged", "unmanaged", "unaffected"}[o]
}

// forecast is one minion's part in a plan. It holds nothing that tells like minions apart, such as times.
type forecast struct {
	Outcome  outcome
	Reason   string          `value:"reason,omitempty"`
	JobState job.State       `value:"job_state,omitempty"`
	Errors   []string        `value:"errors,omitempty"`
	SLS      []string        `value:"sls,omitempty"`
	Held     []string        `value:"held,omitempty"`
	States   []stateForecast `value:"states,omitempty"`
}

// stateForecast is a state that would change something, or fail.
type stateForecast struct {
	ID       string      `value:"id"`
	SLS      string      `value:"sls"`
	Function string      `value:"function"`
	Result   value.Value `value:"result"`
	Comment  string      `value:"comment"`
	Changes  value.Value `value:"changes"`
}

func forecastOf(reason string, result *wire.Result) forecast {
	f := forecast{Outcome: wouldNotChange, Reason: reason, SLS: result.GetFindings().GetDue(), Held: result.GetFindings().GetHeld()}
	state := result.Outcome().State
	if state != job.Succeeded && state != job.Failed {
		f.Outcome, f.JobState = unanswered, state
		return f
	}
	returned := wire.Readable(result.GetValue())
	if states, ok := returned.(*value.Map); ok {
		f.States = stateForecasts(states)
	} else if state == job.Failed {
		for _, message := range value.Listed(returned) {
			f.Errors = append(f.Errors, value.Str(message))
		}
	}
	switch {
	case state == job.Failed:
		f.Outcome = wouldFail
	case len(f.States) > 0:
		f.Outcome = wouldChange
	case len(f.Held) > 0:
		f.Outcome = wouldHold
	}
	return f
}

// stateForecasts keeps the order in which the states would run.
func stateForecasts(states *value.Map) (forecasts []stateForecast) {
	for tag := range states.Fields() {
		state, parts := states.Map(tag), strings.Split(tag, "_|-")
		if state.Get("result") != value.Bool(true) || value.Truthy(state.Get("changes")) {
			forecasts = append(forecasts, stateForecast{
				ID: state.Text("__id__"), SLS: state.Text("__sls__"), Function: parts[0] + "." + parts[len(parts)-1],
				Result: state.Get("result"), Comment: state.Text("comment"), Changes: state.Get("changes"),
			})
		}
	}
	return forecasts
}

// planReport groups the minions that have the same forecast.
type planReport struct {
	causes []ledger.Cause
	groups []*planGroup
	byText map[string]*planGroup
}

type planGroup struct {
	forecast
	minions []string
}

func newPlan(causes []ledger.Cause) *planReport {
	causes = slices.DeleteFunc(abridge(causes), func(cause ledger.Cause) bool { return cause.Kind == ledger.CauseHighstate })
	return &planReport{causes: causes, byText: map[string]*planGroup{}}
}

func (p *planReport) add(minion string, f forecast) {
	text := f.Outcome.String() + value.Repr(value.Of(f))
	if p.byText[text] == nil {
		p.byText[text] = &planGroup{forecast: f}
		p.groups = append(p.groups, p.byText[text])
	}
	p.byText[text].minions = append(p.byText[text].minions, minion)
}

// result fails if a dry run did, or gave no answer.
func (p *planReport) result(jids []job.ID) (result decl.Result) {
	slices.SortStableFunc(p.groups, func(a, b *planGroup) int {
		return cmp.Or(cmp.Compare(a.Outcome, b.Outcome), cmp.Compare(len(b.minions), len(a.minions)))
	})
	groups, counts, causes := value.ListOf(), value.NewMap(), value.ListOf()
	for _, group := range p.groups {
		slices.Sort(group.minions)
		shown := value.MapOf("outcome", group.Outcome.String(), "minions", group.minions)
		shown.Update(value.Of(group.forecast).(*value.Map))
		groups.Append(shown)
		count, _ := counts.Get(group.Outcome.String()).(value.Int)
		counts.Set(group.Outcome.String(), count+value.Int(len(group.minions)))
		if group.Outcome <= unanswered {
			result.Retcode = job.RetcodeError
		}
	}
	for _, cause := range p.causes {
		causes.Append(value.MapOf("kind", cause.Kind, "subject", cause.Subject, "node", cause.Node))
	}
	result.Value = value.MapOf("causes", causes, "counts", counts, "groups", groups, "jids", jids)
	return result
}
