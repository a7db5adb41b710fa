package converge_test

import (
	"testing"

	"github.com/brine-cm/brine/internal/apply"
	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/converge"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/value"
)

func TestMask(t *testing.T) {
	pillar := decltest.Map(t, `
password: abcd
Token: abcd-efgh
api_key: 'back\slash'
secrets: {list: [123456], short: abc, flag: True}
private: "line one\nline two\n"
host: public`)
	const hidden = "'<hidden, because it holds a secret>'"
	for _, c := range []struct{ comment, changes, want string }{
		{"public abc True", "{diff: public}", "public abc True {'diff': 'public'}"},
		{"abcd-efgh, abcd, 123456", "", "**********, **********, ********** {}"},
		{"", `{diff: "-old\n+line two", mode: '0600'}`, " {'diff': " + hidden + ", 'mode': '0600'}"},
		{"", `{env: {new: ['back\slash']}}`, " {'env': " + hidden + "}"},
		{"", "{/etc/abcd: new}", " {'/etc/**********': 'new'}"},
	} {
		state := &compile.State{ID: "id abcd", Name: "name abcd"}
		result := &apply.Result{State: state, Outcome: decl.Outcome{Comment: c.comment, Changes: decltest.Map(t, c.changes)}}
		converge.Mask(apply.Results{result}, converge.Secrets(decltest.NewEnv(t, decltest.Setup{}), pillar))
		if got := result.Comment + " " + value.Repr(result.Changes); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
		if result.State.ID != "id **********" || result.State.Name != "name **********" || state.ID != "id abcd" {
			t.Errorf("the state is shown as %s, and is now %s", result.State.Tag(), state.Tag())
		}
	}
}
