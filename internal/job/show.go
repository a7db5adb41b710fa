package job

import "github.com/brine-cm/brine/internal/value"

// Counts shows the states that occur in a tally, in the order of States.
func Counts(tally map[State]int) *value.Map {
	counts := value.NewMap()
	for _, state := range States() {
		if tally[state] > 0 {
			counts.Set(string(state), value.Int(tally[state]))
		}
	}
	return counts
}

// Value shows the outcome. One that is open has no return code yet.
func (o Outcome) Value() *value.Map {
	if o.State.Open() {
		return value.MapOf("state", string(o.State), "retcode", nil)
	}
	return value.MapOf("state", string(o.State), "retcode", o.Retcode)
}

// OutcomeOf is the inverse of Outcome.Value.
func OutcomeOf(shown *value.Map) Outcome {
	retcode, _ := shown.Get("retcode").(value.Int)
	return Outcome{State(shown.Text("state")), int(retcode)}
}
