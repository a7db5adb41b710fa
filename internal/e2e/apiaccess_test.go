package e2e

import (
	"archive/tar"
	"cmp"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/console"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/rest"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// attempt is a request, and the status that an anonymous, a limited and a full user get.
// In its path and body, $LOGIN is the user's credentials, $WEB_JOB and $DB_JOB are jids, and $FINGER(id) is a fingerprint.
type attempt struct {
	route, path, body string // the path is the route's, if it is empty
	statuses          [3]int
	// job is the function of the job that it starts, if it starts one.
	job string
}

func routeAttempts() []attempt {
	anyone, users, full := [3]int{200, 200, 200}, [3]int{401, 200, 200}, [3]int{401, 401, 200}
	fullInConsole, hidden := [3]int{401, 403, 200}, [3]int{401, 404, 200}
	const get, post = "GET /console/api/", "POST /console/api/"
	return []attempt{
		{"GET /{$}", "/", "", anyone, ""},
		{"GET /login", "", "", anyone, ""},
		{"GET /healthz", "", "", anyone, ""},
		{"GET /readyz", "", "", anyone, ""},
		{"GET /openapi.json", "", "", anyone, ""},
		{"POST /login", "", `{$LOGIN}`, users, ""},
		{"POST /token", "", `{$LOGIN}`, users, ""},
		{"GET /minions", "", "", full, "grains.items"},
		{"GET /minions/{mid}", "/minions/web1", "", users, "grains.items"},
		{"GET /minions/{mid}", "/minions/sql1", "", full, "grains.items"},
		{"POST /minions", "", `{"tgt": "web1", "fun": "test.ping"}`, [3]int{401, 202, 202}, "test.ping"},
		{"POST /minions", "", `{"tgt": "sql1", "fun": "test.ping"}`, [3]int{401, 401, 202}, "test.ping"},
		{"GET /jobs", "", "", users, ""},
		{"GET /jobs/{jid}", "/jobs/$WEB_JOB", "", users, ""},
		{"GET /jobs/{jid}", "/jobs/$DB_JOB", "", users, ""}, // answered as an unknown job is
		{"GET /keys", "", "", full, ""},
		{"GET /keys/{mid}", "/keys/sql1", "", full, ""},
		{"POST /keys", "", `{$LOGIN, "mid": "seeded"}`, full, "wheel.key.gen_accept"},
		{"POST /hook", "", `{}`, users, ""},
		{"POST /hook/{tag...}", "/hook/a/b", `{}`, users, ""},
		{"GET /events", "", "", users, ""},
		{"GET /stats", "", "", users, ""},
		{"GET /metrics", "", "", users, ""},

		{get + "session", "", "", anyone, ""},
		{get + "fleet", "", "", users, ""},
		{get + "preview", "/console/api/preview?tgt=*", "", users, ""},
		{get + "rollout", "", "", users, ""},
		{get + "jobs", "", "", users, ""},
		{get + "jobs/{name}", "/console/api/jobs/$WEB_JOB", "", users, ""},
		{get + "jobs/{name}", "/console/api/jobs/$DB_JOB", "", hidden, ""},
		{get + "minions/{name}", "/console/api/minions/web1", "", users, ""},
		{get + "minions/{name}", "/console/api/minions/sql1", "", hidden, ""},
		{get + "keys", "", "", fullInConsole, ""},
		{post + "rollout/pause", "", `{}`, fullInConsole, "runner.auto_apply.pause"},
		{post + "rollout/resume", "", `{}`, fullInConsole, "runner.auto_apply.resume"},
		{post + "rollout/retry", "", `{}`, fullInConsole, "runner.auto_apply.retry"},
		{post + "keys/accept", "", `{"id": "good", "fingerprint": "$FINGER(good)"}`, fullInConsole, "wheel.key.accept"},
		{post + "keys/reject", "", `{"id": "bad", "fingerprint": "$FINGER(bad)"}`, fullInConsole, "wheel.key.reject"},
		{post + "run", "", `{"tgt": "web1", "command": "test.ping"}`, users, "test.ping"},
		{post + "run", "", `{"tgt": "*", "command": "test.ping"}`, fullInConsole, "test.ping"},
		{post + "run", "", `{"tgt": "web1", "command": "test.true"}`, fullInConsole, "test.true"},

		{"POST /logout", "", "", users, ""},
		{"GET /logout", "", "", users, ""},
	}
}

// clientAttempts tries each client with a token, and with credentials.
func clientAttempts(t *testing.T) (attempts []attempt) {
	users, full := [3]int{401, 200, 200}, [3]int{401, 401, 200}
	for _, client := range rest.Clients() {
		try := func(fields string, statuses [3]int, job string) {
			fields = `"client": "` + client + `", ` + fields
			attempts = append(attempts,
				attempt{"POST /{$}", "/", "{" + fields + "}", statuses, job}, attempt{"POST /run", "", "{$LOGIN, " + fields + "}", statuses, job})
		}
		switch kind, _, _ := strings.Cut(client, "_"); kind {
		case "local":
			try(`"timeout": 60, "tgt": "web*", "fun": "test.ping"`, users, "test.ping")
			try(`"timeout": 60, "tgt": "*", "fun": "test.ping"`, full, "test.ping")
			try(`"timeout": 60, "tgt": "web1", "fun": "test.true"`, full, "test.true")
			try(`"timeout": 60, "tgt": "web1", "fun": ["test.ping", "test.true"]`, full, "['test.ping', 'test.true']")
		case "runner":
			try(`"fun": "event.send", "tag": "tried"`, full, "runner.event.send")
		case "wheel":
			try(`"fun": "key.delete", "match": "gone"`, full, "wheel.key.delete")
		default:
			t.Errorf("the client %s is not tried", client)
		}
	}
	return attempts
}

// jobsIn lists the jobs that the events announce, each as its user and its function.
func jobsIn(events []*wire.Event) (jobs []string) {
	for _, event := range events {
		data, _ := wire.Readable(event.GetData()).(*value.Map)
		if strings.HasSuffix(event.GetTag(), "/new") {
			jobs = append(jobs, data.Text("user")+" "+value.Str(data.Get("fun")))
		}
	}
	return jobs
}

func TestEveryRouteAndClientAsEveryUser(t *testing.T) {
	attempts := append(clientAttempts(t), routeAttempts()...)
	served := console.Routes()
	for _, route := range rest.Routes() {
		served = append(served, route.Method+" "+route.Pattern)
	}
	for _, route := range served {
		if !slices.ContainsFunc(attempts, func(a attempt) bool { return a.route == route }) {
			t.Errorf("%s is not tried", route)
		}
	}

	f := newFleet(t, "web1", "sql1")
	api := f.addAPIWithUsers()
	f.write("master/autosign", "web1\nsql1\n")
	f.check(f.Master.Configure("auto_accept: False\nautosign_file: " + f.Path("master/autosign") + "\nauto_apply: {enabled: False, highstate_interval_hours: 0}"))
	f.check(f.Start(f.ctx))
	names := []string{"$WEB_JOB", f.send("web1", "test.ping"), "$DB_JOB", f.send("sql1", "test.ping")}
	for _, id := range []string{"good", "bad"} {
		n := testenv.Must(f.AddMinion(id))(t)
		f.check(n.Start())
		testenv.Eventually(t, id+" offers its key", func() bool { return strings.Contains(f.succeeds(f.Master, "key", "-l", "pre").text, id) })
		n.Crash()
		names = append(names, "$FINGER("+id+")", identity.Fingerprint(testenv.Must(identity.ReadPublic(identity.MinionKeyPath(n.Path("pki"))))(t)))
	}
	master, stranger := f.dial(f.Master), apiUser{f, api, "", "0123456789abcdef"}
	users := []apiUser{{f, api, "", ""}, apiUser{f, api, "ivan", ""}.loggedIn(""), apiUser{f, api, "olga", ""}.loggedIn("")}

	for _, a := range attempts {
		for i, status := range a.statuses {
			u := users[i]
			fill := strings.NewReplacer(append(names, "$LOGIN", u.credentials())...).Replace
			method, path, _ := strings.Cut(a.route, " ")
			path, body := fill(cmp.Or(a.path, path)), fill(a.body)
			var reply printed
			events := f.eventsDuring(master, func() {
				if reply = u.want(status, method, path, body); i == 0 {
					stranger.want(status, method, path, body)
				}
			})
			var want []string
			if status < 300 && a.job != "" {
				want = []string{u.name + " " + a.job}
			}
			if got := jobsIn(events); !slices.Equal(got, want) {
				t.Errorf("%s %s %s as %q started the jobs %q, want %q", method, path, body, u.name, got, want)
			}
			for _, event := range events {
				if tag := event.GetTag(); status >= 300 && (tag == "salt/key" || strings.HasPrefix(tag, "salt/netapi")) {
					t.Errorf("%s %s as %q was refused, but fired %s", method, path, u.name, tag)
				}
			}
			if u.name != "olga" && status < 300 {
				reply.lacks("sql1")
			}
			if path == "/logout" && status < 300 {
				u.want(http.StatusUnauthorized, "GET", "/jobs", "")
				users[i] = u.loggedIn("")
			}
		}
	}
}

func TestLimitedUserSeesOnlyTheirMinions(t *testing.T) {
	f := newFleet(t, "web1", "sql1")
	api := f.addAPIWithUsers()
	f.check(f.Start(f.ctx))
	ivan, olga := apiUser{f, api, "ivan", ""}.loggedIn(""), apiUser{f, api, "olga", ""}.loggedIn("")
	run := func(u apiUser, fields string) printed { return u.want(http.StatusOK, "POST", "/", "{"+fields+"}") }

	run(olga, `"client": "local", "timeout": 60, "tgt": "sql1", "fun": "test.echo", "arg": "hidden-job"`)
	run(olga, `"client": "local", "timeout": 60, "tgt": "*", "fun": "test.echo", "arg": "shared-job"`)
	run(olga, `"client": "runner", "fun": "salt.execute", "arg": ["sql1", "test.echo", ["hidden-run"]]`)
	run(olga, `"client": "wheel", "fun": "key.gen_accept", "id_": "hidden-key"`).has("BEGIN PRIVATE KEY").lacks("*****")
	f.succeeds(f.Minions[1], "call", "event.send", "hidden-event", "id=web1")
	olga.want(http.StatusOK, "POST", "/hook/hidden-hook", `{"id": "web1"}`)
	hiddenJob, sharedJob := f.send("sql1", "test.echo", "hidden-open"), f.send("*", "test.ping")
	f.succeeds(f.Minions[0], "call", "event.send", "the-end")

	hidden := []string{"hidden-job", "hidden-run", "hidden-key", "hidden-event", "hidden-hook", "hidden-open", "sql1"}
	olga.eventsUntil("the-end").has(hidden...)
	ivan.eventsUntil("the-end").has("shared-job", "/ret/web1").lacks(hidden...)
	olga.want(http.StatusOK, "GET", "/jobs", "").has("hidden-job", "shared-job")
	ivan.want(http.StatusOK, "GET", "/jobs", "").has("shared-job").lacks(hidden...)
	ivan.want(http.StatusOK, "GET", "/jobs/"+sharedJob, "").has("web1").lacks(hidden...)
	ivan.want(http.StatusOK, "GET", "/console/api/jobs", "").has(sharedJob).lacks(hiddenJob)
	for _, function := range []string{"list_jobs", "active", "last_run", "recent"} {
		run(ivan, `"client": "runner", "fun": "jobs.`+function+`"`).lacks(append(hidden, "Exception")...)
	}
	for _, jid := range []string{hiddenJob, sharedJob} {
		for _, function := range []string{"lookup_jid", "list_job", "print_job", "exit_success", "states"} {
			run(ivan, `"client": "runner", "fun": "jobs.`+function+`", "jid": "`+jid+`"`).lacks(append(hidden, "Exception")...)
		}
	}

	ivan.want(http.StatusUnauthorized, "POST", "/", `{"client": "runner_async", "fun": "jobs.list_jobs"}`) // its stored result would be whole
}

func TestKeysRouteGivesAKeyThatAMinionCanUse(t *testing.T) {
	f := newFleet(t)
	olga := apiUser{f, f.addAPIWithUsers(), "olga", ""}
	f.check(f.Master.Configure("auto_accept: False"))
	f.check(f.Start(f.ctx))
	web := testenv.Must(f.AddMinion("web"))(t)
	archive := tar.NewReader(strings.NewReader(olga.want(http.StatusOK, "POST", "/keys", `{"mid": "web", `+olga.credentials()+`}`).text))
	for range 2 {
		name := testenv.Must(archive.Next())(t).Name
		f.write("web/pki/"+name, string(testenv.Must(io.ReadAll(archive))(t)))
	}
	testenv.Must(identity.ReadKey(web.Path("pki", "minion.pem")))(t)
	f.start(web)
}

func TestTokenExpires(t *testing.T) {
	f := newFleet(t)
	olga := apiUser{f, f.addAPIWithUsers(), "olga", ""}
	f.check(f.Start(f.ctx))
	lasting, brief := olga.loggedIn(""), olga.loggedIn(`, "token_expire": 1`)
	events := brief.request("GET", "/events", "")
	defer events.Body.Close()
	testenv.Must(io.ReadAll(events.Body))(t) // the stream ends with the token
	brief.want(http.StatusUnauthorized, "GET", "/jobs", "")
	olga.want(http.StatusUnauthorized, "POST", "/run", `{"client": "wheel", "fun": "key.list_all", "token": "`+brief.token+`"}`)
	lasting.want(http.StatusOK, "GET", "/jobs", "")
}

func TestTokenWorksOnEveryMaster(t *testing.T) {
	c := newTwoMasters(t)
	first := c.addAPIWithUsers()
	second := testenv.Must(c.AddAPIBeside(c.second))(t)
	c.startInOrder()
	c.start(first)
	c.start(second)
	here := apiUser{c.fleet, first, "olga", ""}.loggedIn("")
	there := apiUser{c.fleet, second, "olga", here.token}
	printed{t, c.db.Exec("SELECT encode(digest || account, 'escape') FROM tokens")}.has("olga").lacks(here.token)
	there.want(http.StatusOK, "POST", "/", `{"client": "local", "timeout": 60, "tgt": "x", "fun": "test.ping"}`).has(`"x": true`)
	there.want(http.StatusOK, "POST", "/", `{"client": "wheel", "fun": "config.values"}`).has(`"ledger"`).lacks(c.db.SocketDir())
	there.want(http.StatusOK, "POST", "/logout", "")
	here.want(http.StatusUnauthorized, "GET", "/jobs", "")
}
