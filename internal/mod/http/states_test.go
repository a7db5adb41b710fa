package http

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func TestStates(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) <= 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, "hello")
	}))
	defer server.Close()
	env, args := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}}), "{name: '"+server.URL+"', match: ell, status: [200, 204]}"
	if got := decltest.Run(t, env, "http.query", args, true); got.Verdict != decl.Pending || requests.Load() != 0 {
		t.Errorf("a dry run sent %d requests: %s", requests.Load(), got.Comment)
	}
	decltest.Refuses(t, env, "http.query", args, "answered with status 503")
	if got := decltest.Run(t, env, "http.wait_for_successful_query", args, false); got.Comment != `Match text "ell" was found. Status 200 was found.` {
		t.Errorf("got %s", got.Comment)
	}
	decltest.Refuses(t, env, "http.query", "{name: '"+server.URL+"'}", "is required")
	decltest.Expect(t, env, "http.wait_for_successful_query | "+server.URL+" => {'body': 'hello'}")
}
