package rest

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// configure writes a master's settings in a new folder, for which $DIR stands.
func configure(t *testing.T, block string) *config.Master {
	dir := t.TempDir()
	text := "root_dir: $DIR\nnetapi_enable_clients: [local, runner]\nrest_cherrypy: {" + block + "}\n"
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "master"), []byte(strings.ReplaceAll(text, "$DIR", dir)), 0o600))
	return testenv.Must(config.LoadMaster(config.Source{Product: "brine", Dir: dir}))(t)
}

// masterless is a server whose master is down.
func masterless(t *testing.T, block string) (_ *server, dir string) {
	c := configure(t, "port: 8000, disable_ssl: true, "+block)
	s := testenv.Must(newServer(c, slog.New(slog.DiscardHandler)))(t)
	t.Cleanup(s.close)
	return s, c.Dir
}

// ask takes headers as names and values. The request comes from 192.0.2.1.
func ask(s *server, method, target, body string, headers ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, target, strings.NewReader(body)), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	s.traffic.count(s.route)(w, r)
	return w
}

func want(t *testing.T, got *httptest.ResponseRecorder, status int, part string) {
	t.Helper()
	if got.Code != status || !strings.Contains(got.Body.String(), part) {
		t.Errorf("got %d %.300s, want %d with %q", got.Code, got.Body, status, part)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	const plain = "port: 1, disable_ssl: true, "
	for block, reason := range map[string]string{
		"":                                 "is not set",
		"disable_ssl: true":                "port",
		"port: 70000, disable_ssl: true":   "from 1 to 65535",
		"port: 1":                          "give ssl_crt and ssl_key",
		"port: 1, ssl_crt: a, ssl_key: b":  "open a",
		plain + "webhook_url: /jobs/x":     "/jobs is taken",
		plain + "webhook_url: '/{x}'":      "webhook_url must be a path",
		plain + "authorized_ips: [nearby]": "not an address",
		plain + "api_acl: {olga: ['*']}":   "only 'users'",
		plain + "api_acl: {users: {a: b}}": "not an address",
	} {
		_, err := readSettings(configure(t, block))
		testenv.WantError(t, err, "master:3", "rest_cherrypy", reason)
	}
}

func TestUnknownSettingIsWarnedAbout(t *testing.T) {
	s, _ := masterless(t, "statc: /srv, thread_pool: 5")
	if got := fmt.Sprint(s.warnings); len(s.warnings) != 1 || !strings.Contains(got, "statc is unknown") || !strings.Contains(got, "static") {
		t.Errorf("the warnings are %s", got)
	}
}

func TestBadBodiesGetTheReason(t *testing.T) {
	s, _ := masterless(t, "max_request_body_size: 20000")
	s.master.ControlClient = busyMaster{}
	aliases := "a0: &a0 [" + strings.Repeat("x", 1000) + "]\n"
	for i := 1; i < 4; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	const ping = `{"client": "local", "tgt": "*", "fun": "test.ping"`
	for _, c := range []struct {
		contentType, body string
		status            int
		reason            string
	}{
		{jsonType, "{not json", 400, "not JSON"},
		{jsonType, strings.Repeat("[", 19000), 400, "not JSON"},
		{jsonType, "[]", 400, "from 1 to 1000"},
		{jsonType, "[1]", 400, "must be a mapping"},
		{jsonType, "\xff", 400, "not UTF-8"},
		{jsonType, `{"password": ["kettle"]}`, 400, "one text"},
		{jsonType, `{"client": "locl"}`, 400, "'local'"},
		{jsonType, `{"client": "wheel"}`, 400, "Client disabled"},
		{jsonType, `{"client": "local", "fun": "test.ping"}`, 400, "tgt"},
		{jsonType, `{"client": "local", "tgt": "*", "fun": ["a", "b"], "arg": [[]]}`, 400, "as many lists"},
		{jsonType, ping + `, "timeout": "soon"}`, 400, "timeout"},
		{jsonType, ping + `, "timeout": -1}`, 400, "negative"},
		{jsonType, ping + `, "kwarg": [1]}`, 400, "kwarg must be a mapping"},
		{jsonType, ping + `, "jid": "1"}`, 400, "jid"},
		{jsonType, "\uFEFF" + `{"client": "wheel"}` + "\r\n", 400, "Client disabled"},
		{jsonType, strings.Repeat(" ", 20001), 413, "20000 bytes"},
		{"text/plain", "hello", 400, "must be a mapping"},
		{formType, "a=%zz", 400, "form cannot be read"},
		{formType, "", 400, "needs a client"},
		{yamlType, "a: [", 400, "not YAML"},
		{yamlType, aliases, 413, "aliases"},
		{"application/xml", "<a/>", 415, "send JSON"},
	} {
		want(t, ask(s, "POST", "/", c.body, tokenHeader, "t", "Content-Type", c.contentType), c.status, c.reason)
	}
}

func FuzzBody(f *testing.F) {
	f.Add(formType, "client=local&tgt=*&fun=a.b&arg=1&arg=x%3D2&kwarg={a: 1}")
	f.Add(jsonType, `{"client": "local_batch", "tgt": ["a"], "fun": ["a", "b"], "arg": [[], [{"__kwarg__": true}]], "ret": "x"}`)
	f.Add(yamlType, "{client: wheel_async, fun: a.b, 1: 2, arg: x}")
	s := &server{enabled: Clients()}
	f.Fuzz(func(t *testing.T, contentType, body string) {
		data, err := parseBody(contentType, body)
		if fields, ok := data.(*value.Map); ok && err == nil {
			_, err = s.parseCommand(fields)
		}
		if err != nil && refusalOf(err).status/100 != 4 {
			t.Errorf("%v is not the client's fault", err)
		}
	})
}

func TestAcceptChoosesTheFormat(t *testing.T) {
	for accept, format := range map[string]string{
		"": jsonType, "*/*": jsonType, "text/yaml": yamlType, "application/x-yaml, */*": yamlType,
		"application/json;q=0.5, application/x-yaml": yamlType, "application/json, application/x-yaml": jsonType,
	} {
		if got := replyType(accept); got != format {
			t.Errorf("%q gives %s, want %s", accept, got, format)
		}
	}
}

func TestFilesStayInTheirFolder(t *testing.T) {
	s, dir := masterless(t, "static: $DIR/www, static_path: /assets/, app: $DIR/www/a.js, root_prefix: /salt")
	www := filepath.Join(dir, "www")
	testenv.Check(t, os.Mkdir(www, 0o755))
	testenv.Check(t, os.WriteFile(www+"/a.js", []byte("inside"), 0o644))
	testenv.Check(t, os.Symlink("../master", www+"/out"))
	testenv.Check(t, os.Symlink("a.js", www+"/in"))
	testenv.Check(t, syscall.Mkfifo(www+"/pipe", 0o644))
	for _, path := range []string{"/assets/a.js", "/assets/in", "/app", "/app/any/page", "/", ""} {
		want(t, ask(s, "GET", "/salt"+path, "", "Accept", "text/html"), 200, "inside")
	}
	for _, path := range []string{"/assets/../master", "/assets/%2e%2e/master", "/assets/..%2fmaster", "/assets/out", "/assets/", "/assets/pipe", "/assetsa.js"} {
		want(t, ask(s, "GET", "/salt"+path, ""), 404, "")
	}
	want(t, ask(s, "GET", "/assets/a.js", ""), 404, "under /salt/")
	want(t, ask(s, "GET", "/salt//login/", ""), 200, "Please log in")
}

func TestBrowserIsSentToTheConsole(t *testing.T) {
	s, _ := masterless(t, "root_prefix: /salt")
	for _, path := range []string{"/salt/", "/salt/console"} {
		if got := ask(s, "GET", path, "", "Accept", "text/html,*/*").Header().Get("Location"); got != "/salt/console/" {
			t.Errorf("%s leads to %q", path, got)
		}
	}
	want(t, ask(s, "GET", "/salt/console/", ""), 200, "")
	want(t, ask(s, "GET", "/salt/", ""), 200, "Welcome")
}

func TestAddressesAreChecked(t *testing.T) {
	s, _ := masterless(t, "authorized_ips: [127.0.0.1]")
	want(t, ask(s, "GET", "/console/", ""), 403, "192.0.2.1 is not in authorized_ips")
	s, _ = masterless(t, "authorized_ips: [192.0.2.0/24], api_acl: {users: {olga: [127.0.0.1], '*': [192.0.2.1]}}")
	for _, path := range []string{"/login", "/token", "/keys", "/run"} {
		want(t, ask(s, "POST", path, "client=runner&fun=a.b&eauth=file&username=olga"), 401, "api_acl")
		want(t, ask(s, "POST", path, "client=runner&fun=a.b&eauth=file&username=ivan"), 503, "master")
	}
}

func TestAccessLogHoldsNoToken(t *testing.T) {
	s, dir := masterless(t, "log_access_file: $DIR/access, stats_disable_auth: true")
	ask(s, "GET", "/events?token=kettle", "")
	if got := string(testenv.Must(os.ReadFile(dir + "/access"))(t)); !strings.Contains(got, `"GET /events HTTP/1.1" 503`) || strings.Contains(got, "kettle") {
		t.Errorf("the log holds %s", got)
	}
	want(t, ask(s, "GET", "/stats", ""), 200, `"Total Requests": 2`)
}

func TestTagCannotAddLinesToTheStream(t *testing.T) {
	got := formatEvent(&wire.Event{Seq: 7, Tag: "a\n\rdata: b", Data: testenv.Must(wire.Pack(value.MapOf("k", "\n")))(t)})
	if want := `tag: a\n\rdata: b` + "\n" + `data: {"tag": "a\n\rdata: b", "data": {"k": "\n"}}` + "\nid: 7\n\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// pipeListener accepts one connection that has no buffer, and that synctest can wait on.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error   { close(l); return nil }
func (l pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

type loopbackConn struct{ net.Conn }

func (loopbackConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

// busyMaster takes any token, and has an event every second.
type busyMaster struct{ wire.ControlClient }

func (busyMaster) WhoAmI(context.Context, *wire.Done, ...grpc.CallOption) (*wire.Visitor, error) {
	return &wire.Visitor{}, nil
}

func (busyMaster) Events(context.Context, *wire.EventsRequest, ...grpc.CallOption) (grpc.ServerStreamingClient[wire.Event], error) {
	return endlessEvents{}, nil
}

type endlessEvents struct{ grpc.ClientStream }

func (endlessEvents) Recv() (*wire.Event, error) {
	time.Sleep(time.Second)
	return &wire.Event{Tag: "tick"}, nil
}

func TestSlowClientsAreDropped(t *testing.T) {
	const events = "GET /events?token=t HTTP/1.1\r\nHost: a\r\n\r\n"
	for name, c := range map[string]struct {
		sent, got string
		reads     bool
		after     time.Duration
	}{
		"headers": {"GET / HTTP/1.1\r\n", "", true, headerPatience},
		"body":    {"POST /login HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\na", "408 Request Timeout", true, bodyPatience},
		"idle":    {"GET / HTTP/1.1\r\nHost: a\r\n\r\n", "Welcome", true, idlePatience},
		"reader":  {events, "", false, writePatience},
		"healthy": {events, "tick", true, 0},
	} {
		s, _ := masterless(t, "")
		s.master.ControlClient = busyMaster{}
		synctest.Test(t, func(t *testing.T) {
			ours, theirs := net.Pipe()
			listener := make(pipeListener, 1)
			listener <- loopbackConn{theirs}
			ctx, stop := context.WithCancel(t.Context())
			go func() { testenv.Check(t, s.serve(ctx, listener)) }()
			testenv.Must(io.WriteString(ours, c.sent))(t)
			if !c.reads {
				time.Sleep(c.after + 2*time.Second)
			}
			start := time.Now()
			_ = ours.SetReadDeadline(start.Add(10 * time.Minute)) // it fails once the other end has closed
			got, err := io.ReadAll(ours)
			if kept := err != nil; kept != (c.after == 0) || !kept && time.Since(start) > c.after+time.Second || !strings.Contains(string(got), c.got) {
				t.Errorf("%s: after %s got %.200q, %v", name, time.Since(start), got, err)
			}
			ours.Close()
			stop()
			time.Sleep(2 * stopPatience)
		})
	}
}
