package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/wire"
)

// olga may do anything, and ivan a little on the web servers.
const apiUsers = `external_auth:
  file:
    ^filename: $DIR/users
    olga: [.*, '@runner', '@wheel', '@jobs']
    ivan: [{'web*': [test.ping, test.echo, grains.items]}, '@jobs']
`

func (f *fleet) addAPIWithUsers() *localfleet.Node {
	f.write("users", "olga:olga's password\nivan:ivan's password\n")
	for _, n := range f.Masters {
		f.write(n.Name+"/master.d/users.conf", apiUsers)
	}
	return testenv.Must(f.AddAPI())(f.t)
}

// apiUser sends requests to one API. Without a name, it knows no password.
type apiUser struct {
	*fleet
	api         *localfleet.Node
	name, token string
}

// credentials are fields of a JSON object.
func (u apiUser) credentials() string {
	return `"eauth": "file", "username": "` + u.name + `", "password": "` + u.name + `'s password"`
}

// loggedIn takes more fields for the login, each after a comma.
func (u apiUser) loggedIn(fields string) apiUser {
	u.t.Helper()
	var session struct{ Return []struct{ Token string } }
	u.check(json.Unmarshal([]byte(u.want(http.StatusOK, "POST", "/login", "{"+u.credentials()+fields+"}").text), &session))
	u.token = session.Return[0].Token
	return u
}

func (u apiUser) request(method, path, body string, headers ...string) *http.Response {
	u.t.Helper()
	request := testenv.Must(http.NewRequestWithContext(u.ctx, method, u.api.URL()+path, strings.NewReader(body)))(u.t)
	headers = append(headers, "Content-Type", "application/json", "X-Auth-Token", u.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return testenv.Must(http.DefaultClient.Do(request))(u.t)
}

func (u apiUser) want(status int, method, path, body string) printed {
	u.t.Helper()
	reply := u.request(method, path, body)
	defer reply.Body.Close()
	var text []byte
	if !strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream") {
		text = testenv.Must(io.ReadAll(reply.Body))(u.t)
	}
	if reply.StatusCode != status {
		u.t.Errorf("%s %s %s as %q: got %d, want %d: %.300s", method, path, body, u.name, reply.StatusCode, status, text)
	}
	return printed{u.t, string(text)}
}

// eventsUntil reads the events from the first one, up to a line that holds the text.
func (u apiUser) eventsUntil(last string) printed {
	u.t.Helper()
	reply := u.request("GET", "/events", "", "Last-Event-ID", "0")
	defer reply.Body.Close()
	var seen strings.Builder
	for lines := bufio.NewReader(reply.Body); ; {
		line := testenv.Must(lines.ReadString('\n'))(u.t)
		if seen.WriteString(line); strings.Contains(line, last) {
			return printed{u.t, seen.String()}
		}
	}
}

// eventsDuring returns the events that the master stored while do ran.
func (f *fleet) eventsDuring(master *client.Client, do func()) (events []*wire.Event) {
	ctx, cancel := context.WithCancel(f.ctx)
	defer cancel()
	stream := testenv.Must(master.Events(ctx, &wire.EventsRequest{Tag: "*"}))(f.t)
	seq := testenv.Must(stream.Recv())(f.t).GetSeq()
	do()
	later := testenv.Must(master.Events(ctx, &wire.EventsRequest{Tag: "*"}))(f.t)
	for last := testenv.Must(later.Recv())(f.t).GetSeq(); seq < last; seq = events[len(events)-1].GetSeq() {
		events = append(events, testenv.Must(stream.Recv())(f.t))
	}
	return events
}
