// Package http is Salt's http module.
package http

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// Module holds the module's functions and states.
var Module = decl.Module{Name: "http", Defs: []decl.Def{&query, &waitForQuery, &queried, &waited}}

type queryArgs struct {
	URL string `arg:"url,required" doc:"The http or https address."`
	requestArgs
	Decode     bool   `arg:"decode" doc:"Parse the answer, and return it as dict."`
	DecodeType string `arg:"decode_type" default:"auto" doc:"json, yaml, plain, or auto to go by the content type."`
	Status     bool   `arg:"status" doc:"Return the status code."`
	Headers    bool   `arg:"headers" doc:"Return the answer's headers."`
	Text       bool   `arg:"text" doc:"Return the body as text too."`
	RaiseError bool   `arg:"raise_error" default:"true" doc:"Describe a failure in the result's error."`
}

var query = decl.Action[queryArgs, *value.Map]{
	Name: "http.query",
	Doc:  "Send an HTTP request and return the answer's body.",
	Run: func(ctx context.Context, w decl.Writer, a queryArgs) (*value.Map, error) {
		request, err := a.request(ctx, w.Reader(), a.URL)
		if err != nil {
			return nil, err
		}
		response, err := w.Send(request)
		switch {
		case err == nil:
			return a.describe(response)
		case a.RaiseError:
			return value.MapOf("error", err.Error()), nil
		}
		return value.MapOf("body", nil), nil
	},
}

func (a queryArgs) describe(r host.Response) (*value.Map, error) {
	if r.Status >= http.StatusMultipleChoices && a.RaiseError {
		reason := fmt.Sprintf("HTTP %d: %s", r.Status, http.StatusText(r.Status))
		return value.MapOf("status", r.Status, "error", reason, "body", r.Body), nil
	}
	result := value.MapOf("body", r.Body)
	if a.Status {
		result.Set("status", value.Int(r.Status))
	}
	if a.Headers {
		headers := value.NewMap()
		for _, name := range slices.Sorted(maps.Keys(r.Header)) {
			headers.Set(name, value.String(strings.Join(r.Header[name], ",")))
		}
		result.Set("headers", headers)
	}
	format := a.format(r.Header.Get("Content-Type"))
	if a.Text || a.Decode && format == "plain" {
		result.Set("text", value.String(r.Body))
	}
	if a.Decode && format != "plain" {
		data, err := decode(format, r.Body)
		if err != nil {
			return nil, fmt.Errorf("cannot decode the answer: %w", err)
		}
		result.Set("dict", data)
	}
	return result, nil
}

func (a queryArgs) format(contentType string) string {
	if a.DecodeType != "auto" {
		return a.DecodeType
	}
	for _, format := range []string{"xml", "json", "yaml"} {
		if strings.Contains(contentType, format) {
			return format
		}
	}
	return "plain"
}

func decode(format, body string) (value.Value, error) {
	switch format {
	case "json":
		return value.ParseJSON(body)
	case "yaml":
		return yaml.Load(body)
	}
	return nil, fmt.Errorf("decode_type '%s' is not supported; use json, yaml or plain", format)
}
