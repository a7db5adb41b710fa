package console_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/cli"
	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

// Linked as "brine", the test binary is the program itself.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "brine" {
		os.Exit(cli.Main(os.Args))
	}
	os.Exit(m.Run())
}

// markup would change the page, and ask the API for an image, if it were taken for HTML.
const markup = `<img id=injected src=injected.png onerror=alert(1)><b>bold</b>`

const autoApply = "auto_apply: {enabled: True, debounce_seconds: 0.1, batch_wait: 0}\n"

// site is a real master with its API. "admin" may do anything, "web" may ping web1, and "idle" may only use one runner.
type site struct {
	*localfleet.Fleet
	t        testing.TB
	ctx      context.Context
	password string
}

// startSite has web1 and web2, which have run a highstate, and new1, whose key is pending.
func startSite(t *testing.T, settings string) *site {
	t.Parallel()
	fleet := testenv.Must(localfleet.New(testenv.Must(os.Executable())(t)))(t)
	t.Cleanup(func() { testenv.Check(t, fleet.Close()) })
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute) // only ends a test that would hang
	t.Cleanup(cancel)
	testenv.Must(fleet.AddAPI())(t)
	s := &site{fleet, t, ctx, testenv.Must(fleet.SetUsers(map[string]string{
		"admin": localfleet.AllRights, "web": `[{web1: [test.ping]}]`, "idle": `[{'@runner': [test.arg]}]`,
	}))(t)}
	s.write("master/master.d/without-clients.conf", "netapi_enable_clients: []\n")
	s.write("master/autosign", "web*\n")
	s.write("master/master.d/site.conf", "auto_accept: False\nautosign_file: $DIR/master/autosign\n"+settings)
	s.write("salt/top.sls", "base: {'*': [app]}\n")
	s.write("salt/app.sls", "conf: {file.managed: [{name: '$DIR/{{ grains.id }}.conf'}, {contents: first}]}\n")
	for _, id := range []string{"web1", "web2"} {
		testenv.Check(t, testenv.Must(s.AddMinion(id))(t).Configure("grains: {motto: '"+markup+"'}\n"))
	}
	testenv.Check(t, s.Start(s.ctx))
	testenv.Check(t, testenv.Must(s.AddMinion("new1"))(t).Start())
	if output := testenv.Must(s.Master.Run(s.ctx, "exec", "-t", "60", "*", "state.apply"))(t); output.Code != 0 {
		t.Fatalf("the first highstate failed: %+v", output)
	}
	return s
}

// write saves a file in the fleet's folder, for which $DIR stands in the text.
func (s *site) write(name, text string) {
	testenv.Check(s.t, os.MkdirAll(filepath.Dir(s.Path(name)), 0o755))
	testenv.Check(s.t, os.WriteFile(s.Path(name), []byte(strings.ReplaceAll(text, "$DIR", s.Dir)), 0o644))
}

func (s *site) url(path string) string { return s.APIs[0].URL() + path }

// user calls the routes with a cookie, as the page does.
type user struct {
	*site
	http *http.Client
}

// as logs in, unless the name is "".
func (s *site) as(name string) user {
	u := user{s, &http.Client{Jar: testenv.Must(cookiejar.New(nil))(s.t)}}
	if name != "" {
		if status, text := u.send("/login", map[string]any{"eauth": "file", "username": name, "password": s.password}); status != http.StatusOK {
			s.t.Fatalf("%s cannot log in: %d %s", name, status, text)
		}
	}
	return u
}

// send makes a GET if there is no body.
func (u user) send(path string, body map[string]any) (status int, text string) {
	method, encoded := http.MethodGet, ""
	if body != nil {
		method, encoded = http.MethodPost, string(testenv.Must(json.Marshal(body))(u.t))
	}
	request := testenv.Must(http.NewRequestWithContext(u.ctx, method, u.url(path), strings.NewReader(encoded)))(u.t)
	request.Header.Set("Content-Type", "application/json")
	response, err := u.http.Do(request)
	testenv.Check(u.t, err)
	defer response.Body.Close()
	return response.StatusCode, string(testenv.Must(io.ReadAll(response.Body))(u.t))
}

// want checks a route's status, and that its answer has each part. It must lack those that start with "!".
func (u user) want(status int, route string, body map[string]any, parts ...string) *value.Map {
	u.t.Helper()
	got, text := u.send("/console/api/"+route, body)
	if got != status {
		u.t.Fatalf("%s %v gives %d, want %d: %s", route, body, got, status, text)
	}
	for _, part := range parts {
		if part, unwanted := strings.CutPrefix(part, "!"); strings.Contains(text, part) == unwanted {
			u.t.Errorf("%s %v: holding %q is %t: %s", route, body, part, unwanted, text)
		}
	}
	return testenv.Must(value.ParseJSON(text))(u.t).(*value.Map)
}

func (u user) await(route, part string) {
	u.t.Helper()
	testenv.Eventually(u.t, route+" holds "+part, func() bool {
		_, text := u.send("/console/api/"+route, nil)
		return strings.Contains(text, part)
	})
}

// run returns the route of a command's job, once that has ended.
func (u user) run(target, command string, dry bool) string {
	u.t.Helper()
	route := "jobs/" + u.want(http.StatusOK, "run", map[string]any{"tgt": target, "command": command, "dry_run": dry}).Text("jid")
	u.await(route, `"running":false`)
	return route
}
