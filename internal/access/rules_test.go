package access

import (
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

func TestRules(t *testing.T) {
	rules := testenv.Must(ParseRules(testenv.Must(yaml.Load(`
- test.*
- grains.item
- web*:
  - pkg.*
  - cmd.run: {args: [uptime], kwargs: {runas: www}}
- '@jobs'
- '@wheel': [key.list_all]
- '@manage': [up]
`))(t)))(t)
	for call, want := range map[string][]string{
		"test.ping": {""}, "grains.item os": {""}, "grains.items": nil, "pkg.install vim": {"web*"},
		"cmd.run uptime runas=www": {"web*"}, "cmd.run uptime": nil, "cmd.run uptime;reboot runas=www": nil,
		"cmd.run cmd=reboot runas=www": nil, "key.list_all": nil,
	} {
		words := strings.Fields(call)
		if got := rules.targetsFor(words[0], yaml.ParseArgs(words[1:])); !slices.Equal(got, want) {
			t.Errorf("%s is allowed on %q, want %q", call, got, want)
		}
	}
	for name, want := range map[string]bool{
		"runner.jobs.active": true, "wheel.key.list_all": true, "wheel.key.accept": false,
		"runner.manage.up": true, "runner.manage.down": false, "runner.test.arg": false,
	} {
		if got := rules.allowOnMaster(name, yaml.ParseArgs(nil)); got != want {
			t.Errorf("%s allowed: %v, want %v", name, got, want)
		}
	}
}

func TestRulesThatCannotBeReadAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"['*']": "not a regular expression", "[3]": "neither a function", "[{web1: [{cmd.run: [uptime]}]}]": "args and kwargs",
		"[{web1: [{cmd.run: {arg: [uptime]}}]}]": "arg is not",
	} {
		_, err := ParseRules(testenv.Must(yaml.Load(text))(t))
		testenv.WantError(t, err, cause)
	}
}

func TestAGuestSeesOnlyTheEventsOfTheirMinions(t *testing.T) {
	limited := &runner.Sight{User: "ivan", Minion: func(id string) bool { return id == "web1" }, Function: func(string) bool { return false }}
	for _, c := range []struct{ tag, data, want string }{
		{"salt/job/1/new", "{minions: [db1, web1], missing: [x]}", "{'minions': ['web1'], 'missing': []}"},
		{"salt/job/1/new", "{minions: [db1]}", ""},
		{"salt/job/1/ret/web1", "{id: web1}", "{'id': 'web1'}"},
		{"salt/job/1/ret/db1", "{id: db1}", ""},
		{"my/own", "{id: db1, data: {id: web1}}", ""},
		{"salt/auth", "{id: new}", ""},
		{"salt/run/1/ret", "{user: olga, fun: runner.jobs.active}", ""},
		{"salt/run/1/ret", "{user: ivan}", "{'user': 'ivan'}"},
		{"salt/netapi/hook/deploy", "{post: {id: web1}}", ""},
	} {
		data, got := testenv.Must(yaml.Load(c.data))(t).(*value.Map), ""
		if ShowsEvent(limited, c.tag, data) {
			got = value.Repr(data)
		}
		if got != c.want {
			t.Errorf("%s %s shows as %q, want %q", c.tag, c.data, got, c.want)
		}
	}
}

func TestADotInANameIsNoWildcard(t *testing.T) {
	if names("j.doe", "jxdoe") || !names("j.doe", "j.doe") || !names("j.*", "jxdoe") || !names("adm*", "admin") {
		t.Error("a name, a regular expression or a glob is misread")
	}
}
