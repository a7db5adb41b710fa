package e2e

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

const (
	olgaForm = "username=olga&password=plum-kettle&eauth=file"
	jsonBody = "Content-Type: application/json"
	formBody = "Content-Type: application/x-www-form-urlencoded"
)

// restFleet is a fleet with salt-api, on which olga may do anything.
type restFleet struct {
	*fleet
	api  *localfleet.Node
	url  string
	http *http.Client
}

// newRESTFleet adds the given settings to the rest_cherrypy block.
func newRESTFleet(t *testing.T, block string, minions ...string) *restFleet {
	f := &restFleet{fleet: newFleet(t, minions...), http: &http.Client{Transport: &http.Transport{}}}
	f.api = testenv.Must(f.AddAPI())(t)
	f.url = f.api.URL()
	f.write("users", "olga:plum-kettle\n")
	f.write("master/master.d/users.conf",
		"external_auth: {file: {^filename: $DIR/users, olga: [.*, '@runner', '@wheel', '@jobs']}}\nrest_cherrypy: {"+block+"}\n")
	return f
}

func startRESTFleet(t *testing.T, block string, minions ...string) *restFleet {
	f := newRESTFleet(t, block, minions...)
	f.check(f.Start(f.ctx))
	return f
}

// try takes a request line such as "GET /jobs", and headers as they are sent.
func (f *restFleet) try(line, body string, headers ...string) (answer, error) {
	method, path, _ := strings.Cut(line, " ")
	request := testenv.Must(http.NewRequestWithContext(f.ctx, method, f.url+path, strings.NewReader(body)))(f.t)
	for _, header := range headers {
		name, text, _ := strings.Cut(header, ": ")
		request.Header.Set(name, text)
	}
	reply, err := f.http.Do(request)
	if err == nil {
		f.t.Cleanup(func() { reply.Body.Close() })
	}
	return answer{reply}, err
}

// answer is a response whose body is closed when the test ends.
type answer struct{ *http.Response }

func (f *restFleet) begin(status int, line, body string, headers ...string) answer {
	f.t.Helper()
	reply := testenv.Must(f.try(line, body, headers...))(f.t)
	if reply.StatusCode != status {
		text, _ := io.ReadAll(io.LimitReader(reply.Body, 300))
		f.t.Fatalf("%s %q gave %s %s, want %d\n%s", line, headers, reply.Status, text, status, f.api.Log())
	}
	return reply
}

func (f *restFleet) ask(status int, line, body string, headers ...string) printed {
	f.t.Helper()
	return printed{f.t, string(testenv.Must(io.ReadAll(f.begin(status, line, body, headers...).Body))(f.t))}
}

func (f *restFleet) awaitStatus(status int, line string) {
	f.t.Helper()
	testenv.Eventually(f.t, fmt.Sprint(line, " gives ", status), func() bool {
		reply, err := f.try(line, "")
		return err == nil && reply.StatusCode == status
	})
}

// login returns the header that carries the token.
func (f *restFleet) login() string {
	return "X-Auth-Token: " + f.begin(200, "POST /login", olgaForm).Header.Get("X-Auth-Token")
}

func (p printed) at(path string) string {
	found, _ := value.Traverse(testenv.Must(value.ParseJSON(p.text))(p.t), path, ":")
	return value.Str(found)
}

// nextRecord reads an event stream up to the record that holds a text.
func nextRecord(t *testing.T, stream *bufio.Reader, part string) printed {
	t.Helper()
	for record := ""; ; {
		line := testenv.Must(stream.ReadString('\n'))(t)
		if line != "\n" {
			record += line
		} else if strings.Contains(record, part) {
			return printed{t, record}
		} else {
			record = ""
		}
	}
}

// The requests are those that jenkinsci/saltstack-plugin builds.
func TestRESTServesJenkins(t *testing.T) {
	f := startRESTFleet(t, "", "web1", "web2")
	const login = `[{"username":"olga","password":"plum-kettle","eauth":"file"}]`
	if f.begin(200, "POST /login", login, jsonBody).Header.Get("Server") == "" {
		t.Error("the plugin fails without a Server header")
	}
	token := "X-Auth-Token: " + f.ask(200, "POST /login", strings.Trim(login, "[]"), jsonBody).at("return:0:token")
	post := func(body string) printed {
		return f.ask(200, "POST /", body, jsonBody, token, "Accept: application/json")
	}

	post(`{"client":"local","full_return":true,"tgt":"web1","tgt_type":"glob","fun":"cmd.run","arg":"pwd","kwarg":{"cwd":"/"}}`).
		has(`{"return": [{"web1": {"ret": "/", "retcode": 0, "jid": "`)
	post(`{"client":"local","tgt":"web1,web2","expr_form":"list","fun":"test.echo","arg":7}`).has(`"web1": 7`, `"web2": 7`)
	post(`{"client":"local_batch","tgt":"*","tgt_type":"glob","batch":"50%","batch_wait":"0","fun":"test.ping"}`).has(`{"web1": true}`, `{"web2": true}`)
	if got := post(`{"client":"local_subset","tgt":"*","tgt_type":"glob","sub":1,"fun":"test.ping"}`); strings.Count(got.text, "true") != 1 {
		t.Errorf("a subset of one gave %s", got.text)
	}
	f.write("salt/deploy.sls", "{{ pillar.version }}: test.succeed_without_changes\n")
	post(`{"client":"runner","mods":"deploy","pillar":{"version":"v7"},"fun":"state.orchestrate"}`).has(`"__id__": "v7"`, `"retcode": 0`)
	f.ask(200, "POST /hook/jenkins/build", `{"number":1}`, jsonBody, token).has(`{"success": true}`)

	// A blocking build counts the mappings under Result, so a minion that still works must not be there.
	slow := fmt.Sprintf(`{"client":"local_async","tgt":"web1","tgt_type":"glob","fun":"cmd.shell","arg":%q}`, f.gated("web1"))
	poll := "GET /jobs/" + f.ask(202, "POST /minions", slow, jsonBody, token).at("return:0:jid")
	f.awaitRuns("web1\n")
	f.ask(200, poll, "", token).has(`"Minions": ["web1"]`, `"Result": {}`)
	f.open()
	testenv.Eventually(t, "the job returns", func() bool { return f.ask(200, poll, "", token).at("info:0:Result:web1:return") == "passed" })
	f.ask(202, "POST /minions", `{"client":"local_async","tgt":"none","fun":"test.ping"}`, jsonBody, token).has(`"return": [{}]`)
}

// The requests are those that rundeck-plugins/salt-step builds.
func TestRESTServesRundeck(t *testing.T) {
	f := startRESTFleet(t, "", "web1")
	f.ask(401, "POST /login", "username=olga&password=wrong&eauth=file", formBody)
	token := "X-Auth-Token: " + f.ask(200, "POST /login", olgaForm, formBody).at("return:0:token")
	sent := f.ask(202, "POST /minions", "fun=cmd.run_all&tgt=web1&arg=echo+hello%3B+exit+3", formBody, token, "Accept: application/json")
	sent.has(`"minions": ["web1"]`)
	poll := "GET /jobs/" + sent.at("return:0:jid")
	testenv.Eventually(t, "the job returns", func() bool { return f.ask(200, poll, "", token).at("return:0:web1:retcode") == "3" })
	f.ask(200, poll, "", token).has(`"stdout": "hello"`)
	f.ask(200, "GET /logout", "", token)
	f.ask(401, poll, "", token)
}

func TestRESTRunsNothingOfAFaultyRequest(t *testing.T) {
	f := startRESTFleet(t, "", "web1")
	const olga = `"username": "olga", "eauth": "file", "client": "local", "tgt": "web1", "fun": "test.echo", "arg": ["first"]`
	f.ask(401, "POST /run", `[{`+olga+`, "password": "plum-kettle"}, {`+olga+`, "password": "wrong"}]`, jsonBody)
	token := f.login()
	f.ask(400, "POST /", `[{`+olga+`}, {"client": "ssh"}]`, jsonBody, token).has("Invalid client")
	f.ask(400, "POST /", "client=local&tgt=(&tgt_type=pcre&fun=test.echo", token)
	f.ask(400, "POST /", "client=local&tgt=*&tgt_type=guess&fun=test.echo", token).has("guess")
	f.ask(400, "POST /", "client=local_batch&tgt=*&batch=lots&fun=test.echo", token).has("lots")
	f.ask(400, "GET /jobs/x", "", token)
	f.ask(200, "POST /run", "client=runner&fun=test.arg&"+olgaForm).lacks("kettle", "olga")
	f.ask(200, "GET /jobs", "", token).lacks("test.echo", "kettle")
	f.ask(200, "POST /", "client=local&tgt=web1&fun=test.ping&full_return=false&timeout=", token).has(`{"web1": true}`)
	f.ask(409, "POST /keys", "mid=web1&force=false&"+olgaForm).has("force")
	f.ask(200, "POST /keys", "mid=web1&force=true&"+olgaForm).has("minion.pem")
}

func TestRESTCookieIsOnlyForItsOwnOrigin(t *testing.T) {
	f := startRESTFleet(t, "")
	login := f.begin(200, "POST /login", olgaForm)
	printed{t, login.Header.Get("Set-Cookie")}.has("HttpOnly", "SameSite=Strict").lacks("Secure")
	secret := login.Cookies()[0].Value
	cookie := "Cookie: session_id=" + secret
	for line, body := range map[string]string{
		"POST /": `{"client": "runner", "fun": "test.arg"}`, "POST /hook": "{}", "GET /events": "", "GET /minions": "", "GET /console/api/fleet": "",
	} {
		for _, own := range []string{"Origin: " + f.url, "Sec-Fetch-Site: same-origin"} {
			f.begin(200, line, body, "Content-Type: text/plain", cookie, own)
		}
		for _, other := range []string{"Origin: http://127.0.0.1:1", "Origin: null", "Sec-Fetch-Site: same-site", "Sec-Fetch-Site: cross-site"} {
			f.begin(401, line, body, "Content-Type: text/plain", cookie, other)
			f.begin(200, line, body, "Content-Type: text/plain", "X-Auth-Token: "+secret, other)
		}
	}
	if set := f.begin(200, "POST /login", olgaForm, "Sec-Fetch-Site: cross-site").Cookies(); len(set) > 0 {
		t.Errorf("another origin's login set %v", set)
	}
	preflight := f.begin(200, "OPTIONS /", "", "Origin: http://127.0.0.1:1", "Access-Control-Request-Headers: x-auth-token")
	printed{t, fmt.Sprint(preflight.Header)}.has("Allow-Origin:[*]", "x-auth-token").lacks("Credentials")
	f.ask(200, "GET /metrics", "", "Authorization: Bearer "+secret).has("# TYPE brine_")
	f.ask(401, "GET /jobs?token="+secret, "")
}

func TestRESTEventsResumeAndOutliveTheMaster(t *testing.T) {
	f := startRESTFleet(t, "webhook_url: /in/ci, webhook_disable_auth: true")
	token := f.login()
	secret := strings.TrimPrefix(token, "X-Auth-Token: ")
	stream := bufio.NewReader(f.begin(200, "GET /events?salt_token="+secret, "").Body)
	f.ask(404, "POST /hook/one", "", token)
	f.ask(401, "POST /in/ci/one", "", "Sec-Fetch-Site: cross-site")
	f.ask(200, "POST /in/ci/one", "n=1", token, "Cookie: session_id="+secret, "Authorization: Bearer "+secret, "X-Pipeline: main")
	first := nextRecord(t, stream, "tag: salt/netapi/hook/one\n")
	first.has(`"X-Pipeline": "main"`).lacks(secret)
	f.ask(200, "POST /in/ci/two", "n=2")
	_, id, _ := strings.Cut(strings.TrimSpace(first.text), "\nid: ")
	resumed := bufio.NewReader(f.begin(200, "GET /events", "", token, "Last-Event-ID: "+id).Body)
	nextRecord(t, resumed, "salt/netapi").has("hook/two")
	f.ask(400, "GET /events", "", token, "Last-Event-ID: latest")

	f.check(f.Master.Stop())
	for _, line := range []string{"GET /readyz", "GET /jobs", "GET /events", "POST /login", "POST /in/ci"} {
		f.ask(503, line, olgaForm, token).has("the master is not available")
	}
	f.ask(200, "GET /healthz", "")
	f.start(f.Master)
	f.awaitStatus(200, "GET /readyz")
	f.ask(200, "POST /in/ci/three", "")
	nextRecord(t, resumed, "salt/netapi").has("hook/three")

	f.ask(200, "POST /logout", "", token)
	testenv.Must(io.ReadAll(resumed))(t)
	f.check(f.api.Stop())
}

func TestRESTOverTLSLimitsLogins(t *testing.T) {
	testenv.NeedPrograms(t, "openssl")
	f := newRESTFleet(t, "disable_ssl: false, ssl_crt: $DIR/crt, ssl_key: $DIR/key")
	testenv.Must(exec.CommandContext(f.ctx, "openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=api",
		"-addext", "subjectAltName=IP:127.0.0.1", "-keyout", f.Path("key"), "-out", f.Path("crt")).Output())(t)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(f.read("crt")))
	f.url, f.http.Transport = "https://"+f.api.Address(), &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
	f.check(f.api.Start())
	f.awaitStatus(503, "GET /readyz")
	f.start(f.Master)
	f.awaitStatus(200, "GET /readyz")
	printed{t, f.begin(200, "POST /login", olgaForm).Header.Get("Set-Cookie")}.has("Secure")
	token := f.login()
	stream := bufio.NewReader(f.begin(200, "GET /events", "", token).Body)
	f.ask(200, "POST /hook/secure", "", token)
	nextRecord(t, stream, "hook/secure")
	testenv.Eventually(t, "logins are limited", func() bool {
		return testenv.Must(f.try("POST /login", "username=olga&password=wrong&eauth=file"))(t).StatusCode == http.StatusTooManyRequests
	})
}

func TestRESTDoesNotBlameTheRequestForAnOutageOfTheLedger(t *testing.T) {
	f, db := newRESTFleet(t, ""), testenv.NeedPostgres(t)
	f.write("master/master.d/ledger.conf", fmt.Sprintf("ledger: %q\n", db.Connection()))
	f.check(f.Start(f.ctx))
	token := f.login()
	db.Stop()
	f.ask(503, "GET /jobs", "", token).has("database").lacks(testenv.PostgresPassword)
}
