package runner

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
	"github.com/brine-cm/brine/internal/yaml"
)

func TestJobFilter(t *testing.T) {
	spec := &wire.Job{
		Jid: "20150316190000000000", Calls: []*wire.Call{{Function: "state.apply"}},
		Target:   testenv.Must(wire.Pack(value.Strings([]string{"web1", "db1"})))(t),
		Metadata: testenv.Must(wire.Pack(value.MapOf("ticket", 1)))(t),
	}
	for argument, want := range map[string]bool{
		"search_function=cmd.*, state.*":        true,
		"search_function=[cmd.*]":               false,
		"search_target=db*":                     true,
		"search_target=db":                      false,
		"search_metadata={ticket: 1, other: 2}": true,
		"search_metadata={ticket: 2}":           false,
		"end_time=2015, Mar 16 19:00":           true,
		"end_time=2015, Mar 16 18:59:59.999999": false,
		"end_time=2015-03-16T19:30:00+01:00":    false,
		"end_time=March 17, 2015":               true,
		"end_time=2015-03-16":                   false,
		"end_time=2015-03-16 19:00:00":          true,
	} {
		if got := testenv.Must(decl.Bind[jobFilter](yaml.ParseArgs([]string{argument})))(t).admits(spec); got != want {
			t.Errorf("%s admits the job: %v, want %v", argument, got, want)
		}
	}
	if _, err := decl.Bind[jobFilter](yaml.ParseArgs([]string{"start_time=soon"})); err == nil {
		t.Error("a time that cannot be read was accepted")
	}
}
