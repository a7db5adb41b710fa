package rest

import (
	"net/http"
	"path"
	"strings"
)

// Route is one method of one path.
type Route struct {
	// Pattern is one of http.ServeMux, below root_prefix. Those under /hook move to webhook_url.
	Method, Pattern string
	// Login says that a request needs a token. The master still judges each call that a route makes.
	Login bool

	serve func(*exchange) error
}

// Routes lists everything that is served, but for the console, app and static.
func Routes() []Route {
	const login, open = true, false
	return []Route{
		{"GET", "/{$}", open, (*exchange).welcome},
		{"POST", "/{$}", login, (*exchange).runWithToken},
		{"POST", "/run", open, (*exchange).runWithCredentials},
		{"GET", "/login", open, (*exchange).explainLogin},
		{"POST", "/login", open, (*exchange).login},
		{"POST", "/logout", login, (*exchange).logout},
		{"GET", "/logout", login, (*exchange).logout}, // as Rundeck does
		{"POST", "/token", open, (*exchange).issueTokens},
		{"GET", "/minions", login, (*exchange).showMinions},
		{"GET", "/minions/{mid}", login, (*exchange).showMinions},
		{"POST", "/minions", login, (*exchange).startJobs},
		{"GET", "/jobs", login, (*exchange).listJobs},
		{"GET", "/jobs/{jid}", login, (*exchange).showJob},
		{"GET", "/keys", login, (*exchange).showKeys},
		{"GET", "/keys/{mid}", login, (*exchange).showKeys},
		{"POST", "/keys", open, (*exchange).generateKey},
		{"POST", "/hook", login, (*exchange).hook},
		{"POST", "/hook/{tag...}", login, (*exchange).hook},
		{"GET", "/events", login, (*exchange).streamEvents},
		{"GET", "/stats", login, (*exchange).showStats},
		{"GET", "/metrics", login, (*exchange).showMetrics},
		{"GET", "/healthz", open, (*exchange).showAlive},
		{"GET", "/readyz", open, (*exchange).showReady},
		{"GET", "/openapi.json", open, (*exchange).showOpenAPI},
	}
}

func (s *server) mountRoutes() {
	for _, route := range Routes() {
		if rest, isHook := cutFolder(route.Pattern, hookPath); isHook {
			route.Pattern, route.Login = s.HookPath+rest, !s.OpenHook
		} else if route.Pattern == "/stats" {
			route.Login = !s.OpenStats
		}
		s.mux.HandleFunc(route.Method+" "+route.Pattern, func(w http.ResponseWriter, r *http.Request) { s.exchange(w, r).serve(route) })
	}
}

func (s *server) route(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Server", "Brine") // Jenkins's plugin reads it
	if !s.anyone.contain(peer(r)) {
		s.exchange(w, r).fail(refuse(http.StatusForbidden, "%s is not in authorized_ips", peer(r)))
		return
	}
	// Clients join paths carelessly, and CherryPy forgives //login and /jobs/.
	below, within := cutFolder(path.Clean("/"+r.URL.Path), s.Prefix)
	if !within {
		s.exchange(w, r).fail(refuse(http.StatusNotFound, "the API is under %s/", s.Prefix))
		return
	}
	folder := strings.HasSuffix(r.URL.Path, "/")
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = path.Clean("/"+below), ""
	r.Body = http.MaxBytesReader(w, r.Body, int64(s.MaxBody))
	if _, forConsole := cutFolder(below, consolePath); forConsole {
		s.serveConsole(w, r, folder)
	} else if r.Method == http.MethodOptions {
		allowOtherOrigins(w, r)
	} else if _, pattern := s.mux.Handler(r); pattern != "" || !s.serveFiles(w, r) {
		s.mux.ServeHTTP(w, r)
	}
}

func (s *server) serveConsole(w http.ResponseWriter, r *http.Request, folder bool) {
	if folder {
		r.URL.Path += "/"
	}
	if r.URL.Path == consolePath {
		http.Redirect(w, r, s.Prefix+consolePath+"/", http.StatusFound)
		return
	}
	s.console.ServeHTTP(w, r)
}
