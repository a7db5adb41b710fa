package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

const (
	jsonType = "application/json"
	yamlType = "application/x-yaml"
)

// exchange is one request and its reply.
type exchange struct {
	*server
	w http.ResponseWriter
	r *http.Request
	// guest is nobody, unless the route needs a login.
	guest guest
}

// guest is someone for whom the master is called.
type guest struct {
	ctx  context.Context
	user string
}

func (s *server) exchange(w http.ResponseWriter, r *http.Request) *exchange {
	return &exchange{s, w, r, guest{ctx: client.WithToken(r.Context(), "")}}
}

func (x *exchange) serve(route Route) {
	// Without Allow-Credentials, another origin reads only what it asked for without the cookie.
	x.w.Header().Set("Access-Control-Allow-Origin", "*")
	x.w.Header().Set("Access-Control-Expose-Headers", tokenHeader)
	x.w.Header().Set("Cache-Control", "no-store")
	var err error
	if route.Login {
		x.guest, err = x.identify()
	}
	if err == nil {
		err = route.serve(x)
	}
	if err != nil {
		x.fail(err)
	}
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

func malformed(format string, args ...any) error {
	return refuse(http.StatusBadRequest, format, args...)
}

func refusalOf(err error) *refusal {
	if known, ok := errors.AsType[*refusal](err); ok {
		return known
	}
	reply, fromMaster := status.FromError(err)
	if !fromMaster {
		return &refusal{http.StatusInternalServerError, err.Error()}
	}
	switch reply.Code() {
	case codes.Unauthenticated, codes.PermissionDenied: // Salt's clients know no 403
		return &refusal{http.StatusUnauthorized, reply.Message()}
	case codes.ResourceExhausted:
		return &refusal{http.StatusTooManyRequests, reply.Message()}
	case codes.Unavailable, codes.Canceled, codes.DeadlineExceeded:
		return &refusal{http.StatusServiceUnavailable, "the master is not available"}
	case codes.Aborted: // the ledger is down
		return &refusal{http.StatusServiceUnavailable, reply.Message()}
	case codes.Internal, codes.Unimplemented, codes.DataLoss:
		return &refusal{http.StatusInternalServerError, reply.Message()}
	}
	return &refusal{http.StatusBadRequest, reply.Message()}
}

func (x *exchange) fail(err error) {
	r := refusalOf(err)
	switch r.status {
	case http.StatusUnauthorized:
		x.w.Header().Set("WWW-Authenticate", "Session")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		x.w.Header().Set("Retry-After", "5")
	}
	if r.status >= http.StatusInternalServerError && x.r.Context().Err() == nil {
		x.log.Warn("a request failed", "path", x.r.URL.EscapedPath(), "error", client.Explain(err))
	}
	_ = x.reply(r.status, value.MapOf("status", r.status, "return", r.reason)) // a number and a text can always be written
}

// returns replies in Salt's envelope.
func (x *exchange) returns(results ...value.Value) error {
	return x.reply(http.StatusOK, value.MapOf("return", results))
}

func (x *exchange) reply(status int, v value.Value) (err error) {
	var text string
	format := replyType(x.r.Header.Get("Accept"))
	if format == yamlType {
		text, err = yaml.Dump(v, yaml.DumpOptions{NoAliases: true, Fallback: value.StrFallback})
	} else {
		text, err = toJSON(v)
	}
	if err == nil {
		x.send(status, format, text)
	}
	return err
}

func (x *exchange) send(status int, contentType, text string) {
	x.w.Header().Set("Content-Type", contentType)
	x.w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	x.w.WriteHeader(status)
	_, _ = io.WriteString(x.w, text) // nobody is left to tell
}

func toJSON(v value.Value) (string, error) {
	return value.JSON(v, value.JSONOptions{EnsureASCII: true, Fallback: func(v value.Value) (value.Value, error) {
		if raw, ok := v.(value.Bytes); ok {
			return value.String(strings.ToValidUTF8(string(raw), "\uFFFD")), nil
		}
		return value.StrFallback(v)
	}})
}

// replyType is JSON, unless the client prefers YAML.
func replyType(accept string) string {
	best, bestWeight := jsonType, 0.0
	for item := range strings.SplitSeq(accept, ",") {
		name, parameters, _ := mime.ParseMediaType(item)
		weight, _ := strconv.ParseFloat(cmp.Or(parameters["q"], "1"), 64)
		if weight > bestWeight && isYAML(name) {
			best, bestWeight = yamlType, weight
		} else if weight > bestWeight && name == jsonType {
			best, bestWeight = jsonType, weight
		}
	}
	return best
}

func isYAML(mediaType string) bool {
	return mediaType == yamlType || mediaType == "application/yaml" || mediaType == "text/yaml"
}
