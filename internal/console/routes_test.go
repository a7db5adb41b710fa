package console_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

type body = map[string]any

func TestRoutes(t *testing.T) {
	s := startSite(t, autoApply)
	for _, step := range []struct {
		name  string
		check func(*site)
	}{
		{"rights", checkRights}, {"sight", checkSight}, {"groups", checkGroups}, {"commands", checkCommands},
		{"requests", checkRequests}, {"rollout", checkRollout}, {"keys", checkKeys},
	} {
		t.Run(step.name, func(t *testing.T) { step.check(&site{s.Fleet, t, s.ctx, s.password}) })
	}
}

func TestLastHighstateNeedsNoAutoApply(t *testing.T) {
	s := startSite(t, "")
	admin := s.as("admin")
	s.write("salt/app.sls", "broken: test.fail_without_changes\n")
	jid := strings.TrimPrefix(admin.run("web1", "state.apply", false), "jobs/")
	admin.run("web1", "state.apply", true)
	admin.run("web1", "state.single test.nop name=other", false)
	admin.want(200, "rollout", nil, `"revision":0`)
	admin.want(200, "minions/web1", nil, `"highstate_state":"failed","highstate_jid":"`+jid+`","revision":0,"verdict":""`, `"last_change":null`)
}

func checkRights(s *site) {
	nobody, web := s.as(""), s.as("web")
	nobody.want(200, "session", nil, `"user":""`, `"backends":["file"]`, "!true")
	web.want(200, "session", nil, `"user":"web"`, `"run":true`, `"pause":false`, `"accept":false`)
	s.as("admin").want(200, "session", nil, "!false")
	for _, route := range []string{"fleet", "preview?tgt=*", "rollout", "jobs", "jobs/20260101000000000000", "minions/web1", "keys"} {
		nobody.want(401, route, nil, "error")
	}
	key := body{"id": "new1", "fingerprint": "00"}
	for route, sent := range map[string]body{
		"rollout/pause": {}, "rollout/resume": {}, "rollout/retry": {}, "keys/accept": key, "keys/reject": key,
		"run": {"tgt": "*", "command": "test.ping"},
	} {
		nobody.want(401, route, sent)
		web.want(403, route, sent)
	}
	web.want(403, "keys", nil)
	web.run("web1", "test.ping", false)
}

func checkSight(s *site) {
	admin, web, idle := s.as("admin"), s.as("web"), s.as("idle")
	admin.await("fleet", `"id":"web2","connected":true`)
	admin.want(200, "rollout", nil, "web1", "web2")
	admin.want(200, "fleet", nil, `"highstate_state":"succeeded"`, `!"highstate_jid":""`, `!"os":""`, "!new1")
	admin.want(200, "preview?tgt=web2,+web1&tgt_type=list", nil, `["web1","web2"]`)
	admin.want(200, "preview?tgt=(&tgt_type=pcre", nil, `"minions":[]`, `!"error":""`)
	both := "jobs/" + admin.want(200, "run", body{"tgt": "web1,web2", "tgt_type": "list", "command": "test.ping"}).Text("jid")
	other := admin.run("web2", "test.echo hidden", false)
	for _, route := range []string{"fleet", "preview?tgt=*", "rollout", "jobs", both, "minions/web1"} {
		web.want(200, route, nil, "web1", "!web2", "!test.echo")
	}
	for _, route := range []string{other, "minions/web2", "minions/nosuch", "jobs/nonsense"} {
		web.want(404, route, nil)
	}
	for _, route := range []string{"fleet", "preview?tgt=*", "rollout", "jobs"} {
		idle.want(200, route, nil, "!web", "!state.apply")
	}
	admin.want(200, "minions/web2", nil, "motto", `"fun":"test.echo"`, `"fun":"state.apply"`)
}

func checkGroups(s *site) {
	admin := s.as("admin")
	admin.want(200, admin.run("*", "state.single cmd.run name='echo same'", false), nil, `"minions":["web1","web2"]`, `"result":"changed"`, "stdout: same")
	admin.want(200, admin.run("*", "cmd.run_all 'echo same'", false), nil, `"minions":["web1","web2"]`)
	s.write("salt/mixed.sls", "fine: test.succeed_without_changes\n{% if grains.id == 'web2' %}broken: test.fail_without_changes{% endif %}\n")
	groups := value.Listed(admin.want(200, admin.run("*", "state.apply mixed", false), nil).Get("groups"))
	if first := groups[0].(*value.Map); len(groups) != 2 || value.Repr(first.Get("minions")) != "['web2']" ||
		value.Listed(first.Get("states"))[0].(*value.Map).Text("id") != "broken" {
		s.t.Errorf("the failure is not first: %s", value.Repr(value.ListOf(groups...)))
	}
	admin.want(200, admin.run("web1", "cmd.run 'seq 100000'", false), nil, `"truncated":true`)
}

func checkCommands(s *site) {
	admin, file := s.as("admin"), s.Path("touched")
	create := "state.single file.managed name='" + file + "' contents=text"
	for line, reason := range map[string]string{
		"cmd.run 'touch " + file + "'": "no dry run", "nosuch.function": "no dry run", create + " test=False": "contradicts",
		create + " Test=0": "contradicts", "test.echo 'open": "cannot be read", " ": "name a target", "test.ping,test.true": "one function",
	} {
		admin.want(400, "run", body{"tgt": "web1", "command": line, "dry_run": true}, reason)
	}
	admin.want(400, "run", body{"tgt": "web1", "command": create, "dryrun": true}, "unknown field")
	admin.want(400, "run", body{"tgt": "nobody", "command": "test.ping"}, "no minions matched")
	admin.want(400, "run", body{"tgt": "(", "tgt_type": "pcre", "command": "test.ping"})
	admin.want(200, admin.run("web1", create, true), nil, `"dry_run":true`, "would_change")
	if _, err := os.Stat(file); err == nil {
		s.t.Error("a dry run made a file")
	}
	admin.want(200, admin.run("web1", `test.arg 1 'two words' k='{"a": [1]}'`, false), nil, `- 1\n- two words`, `k:\n    a:`)
}

func checkRequests(s *site) {
	admin := s.as("admin")
	admin.want(413, "run", body{"command": strings.Repeat("x", 1<<20)})
	for want, header := range map[int]http.Header{
		415: {"Content-Type": {"text/plain"}},
		403: {"Content-Type": {"application/json"}, "Origin": {"http://other.example"}},
	} {
		request := testenv.Must(http.NewRequestWithContext(s.ctx, http.MethodPost, s.url("/console/api/rollout/pause"), strings.NewReader("{}")))(s.t)
		request.Header = header
		response, err := admin.http.Do(request)
		testenv.Check(s.t, err)
		if response.Body.Close(); response.StatusCode != want {
			s.t.Errorf("%v gives %d, want %d", header, response.StatusCode, want)
		}
		if policy := response.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			s.t.Errorf("the policy is %q", policy)
		}
	}
	admin.want(200, "rollout", nil, `"state":"idle"`)
}

func checkRollout(s *site) {
	admin := s.as("admin")
	admin.want(200, "rollout/pause", body{}, "paused")
	s.write("salt/app.sls", "conf: {file.managed: [{name: '$DIR/{{ grains.id }}.conf'}, {contents: second}]}\n")
	admin.await("rollout", `"counts":{"pending":2},"waves"`)
	admin.want(200, "rollout/resume", body{})
	admin.await("rollout", `"counts":{"applied":2},"waves"`)
	admin.want(200, "rollout", nil, "app.sls", `{"wave":1,"canary":true,"counts":{"applied":1}}`)
	change := admin.want(200, "minions/web1", nil, `"id":"conf"`, "app.sls").Map("last_change")
	admin.want(200, "jobs/"+change.Text("jid"), nil, `-first\n+second`)
}

func checkKeys(s *site) {
	admin := s.as("admin")
	admin.await("keys", "new1")
	fingerprint := value.Listed(admin.want(200, "keys", nil, "!web1").Get("pending"))[0].(*value.Map).Text("fingerprint")
	admin.want(400, "keys/accept", body{"id": "new1"})
	admin.want(409, "keys/accept", body{"id": "new1", "fingerprint": "00" + fingerprint})
	admin.want(409, "keys/accept", body{"id": "new*", "fingerprint": fingerprint})
	admin.want(200, "keys/reject", body{"id": "new1", "fingerprint": fingerprint})
	admin.want(409, "keys/accept", body{"id": "new1", "fingerprint": fingerprint})
	admin.want(200, "keys", nil, `"pending":[]`)
}
