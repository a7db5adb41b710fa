// Package console is the web console: its pages, the routes that they call, and the runners that answer those.
//
// The routes run in salt-api, and have no rights but their caller's. The runners run on the master.
package console

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/value"
)

//go:embed static
var static embed.FS

const (
	// Path is where Handler must be mounted.
	Path = "/console/"

	maxBody = 1 << 20
	policy  = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

// Caller returns the master, and a context that carries the token of whoever sent a request.
type Caller func(r *http.Request) (ctx context.Context, master *client.Client)

// Handler serves everything under Path. The login page offers the given eauth backends.
func Handler(call Caller, backends ...string) http.Handler {
	mux := http.NewServeMux()
	pages, _ := fs.Sub(static, "static") // the name is valid
	mux.Handle("GET "+Path, http.StripPrefix(Path, http.FileServerFS(pages)))
	for pattern, answer := range routes(backends) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			r.Body = http.MaxBytesReader(w, r.Body, maxBody)
			ctx, master := call(r)
			reply, err := answer(visit{ctx, master, r})
			respond(w, reply, err)
		})
	}
	guard := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		if err := guard.Check(r); err != nil {
			respond(w, nil, refuse(http.StatusForbidden, "%v", err))
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// refusal is an error with its HTTP status.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return r.reason }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func statusOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	switch status.Code(err) {
	case codes.Unauthenticated:
		return http.StatusUnauthorized
	case codes.PermissionDenied:
		return http.StatusForbidden
	case codes.Unavailable, codes.Aborted:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

func respond(w http.ResponseWriter, reply value.Value, err error) {
	w.Header().Set("Content-Type", "application/json")
	var text string
	if err == nil {
		text, err = value.JSON(reply, value.JSONOptions{ItemSeparator: ",", KeySeparator: ":"})
	}
	if err != nil {
		w.WriteHeader(statusOf(err))
		text, _ = value.JSON(value.MapOf("error", client.Explain(err).Error()), value.JSONOptions{}) // text always encodes
	}
	_, _ = io.WriteString(w, text) // the browser has gone
}

// decode takes only application/json, which a form on another site cannot send.
func decode[T any](r *http.Request) (body T, _ error) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return body, refuse(http.StatusUnsupportedMediaType, "the body must be application/json")
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields() // a misspelt dry_run must not become a real run
	err := decoder.Decode(&body)
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return body, refuse(http.StatusRequestEntityTooLarge, "the body is larger than %d bytes", maxBody)
	} else if err != nil {
		return body, refuse(http.StatusBadRequest, "the body cannot be read: %v", err)
	} else if decoder.More() {
		return body, refuse(http.StatusBadRequest, "the body must be one JSON object")
	}
	return body, nil
}
