package http

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

const (
	defaultWait = 300 // seconds
	// shortestInterval keeps a refused connection from becoming a busy loop.
	shortestInterval = 100 * time.Millisecond
)

type retryArgs struct {
	WaitFor  decl.Opt[float64] `arg:"wait_for" doc:"Seconds to keep trying. The wait_for functions default to 300."`
	Interval float64           `arg:"request_interval" doc:"Seconds between tries."`
}

// retry returns try's last error. The time also ends a request that hangs.
func (a retryArgs) retry(ctx context.Context, try func(context.Context) error) error {
	if a.WaitFor.Value <= 0 {
		return try(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(a.WaitFor.Value*float64(time.Second)))
	defer cancel()
	var last error
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		if !pause.For(ctx, max(shortestInterval, time.Duration(a.Interval*float64(time.Second)))) {
			return last
		}
	}
}

type waitArgs struct {
	queryArgs
	retryArgs
}

var waitForQuery = decl.Action[waitArgs, *value.Map]{
	Name: "http.wait_for_successful_query",
	Doc:  "Send an HTTP request until it succeeds, and return the last answer.",
	Run: func(ctx context.Context, w decl.Writer, a waitArgs) (result *value.Map, err error) {
		a.WaitFor, a.RaiseError = decl.Some(a.WaitFor.Or(defaultWait)), true
		_ = a.retry(ctx, func(ctx context.Context) error { // result and err hold the outcome
			if result, err = query.Run(ctx, w, a.queryArgs); err == nil && result.Has("error") {
				return errors.New(result.Text("error"))
			}
			return nil
		})
		return result, err
	},
}

type stateArgs struct {
	Name       string           `arg:"name,required" doc:"The http or https address."`
	Match      decl.Opt[string] `arg:"match" doc:"What the body must hold."`
	MatchType  string           `arg:"match_type" default:"string" doc:"string or pcre."`
	Status     value.Value      `arg:"status" doc:"The status code, or a list of those that will do."`
	StatusType string           `arg:"status_type" default:"string" doc:"string, list or pcre."`
	retryArgs
	requestArgs
}

// expectation says whether an answer meets it, in a sentence.
type expectation func(host.Response) (comment string, met bool, err error)

func finding(subject string, found bool) string {
	if found {
		return subject + " was found."
	}
	return subject + " was not found."
}

func pattern(label, text string, of func(host.Response) string) (expectation, error) {
	re, err := pyre.Compile(text, 0)
	return func(r host.Response) (string, bool, error) {
		match, err := re.Search(of(r))
		return finding(label+` pattern "`+text+`"`, match != nil), match != nil, err
	}, err
}

func (a stateArgs) ofBody() (expectation, error) {
	switch a.MatchType {
	case "pcre":
		return pattern("Match", a.Match.Value, func(r host.Response) string { return r.Body })
	case "string":
		return func(r host.Response) (string, bool, error) {
			found := strings.Contains(r.Body, a.Match.Value)
			return finding(`Match text "`+a.Match.Value+`"`, found), found, nil
		}, nil
	}
	return nil, fmt.Errorf("match_type must be string or pcre, but it is '%s'", a.MatchType)
}

func (a stateArgs) ofStatus() (expectation, error) {
	switch a.StatusType {
	case "pcre":
		return pattern("Status", value.Str(a.Status), func(r host.Response) string { return strconv.Itoa(r.Status) })
	case "string", "list":
		codes, isList := value.Items(a.Status)
		return func(r host.Response) (string, bool, error) {
			is := func(code value.Value) bool { return value.Str(code) == strconv.Itoa(r.Status) }
			switch {
			case is(a.Status) || slices.ContainsFunc(codes, is):
				return finding("Status "+strconv.Itoa(r.Status), true), true, nil
			case isList:
				return "Statuses " + value.Repr(a.Status) + " were not found.", false, nil
			}
			return finding("Status "+value.Str(a.Status), false), false, nil
		}, nil
	}
	return nil, fmt.Errorf("status_type must be string, list or pcre, but it is '%s'", a.StatusType)
}

// expectation joins those for the body and the status.
func (a stateArgs) expectation() (expectation, error) {
	switch {
	case !a.Match.Set && a.Status == nil:
		return nil, errors.New("either match text (match) or a status code (status) is required")
	case !a.Match.Set:
		return a.ofStatus()
	case a.Status == nil:
		return a.ofBody()
	}
	body, bodyErr := a.ofBody()
	status, err := a.ofStatus()
	return func(r host.Response) (string, bool, error) {
		first, bodyMet, bodyErr := body(r)
		second, statusMet, err := status(r)
		return first + " " + second, bodyMet && statusMet, cmp.Or(bodyErr, err)
	}, cmp.Or(bodyErr, err)
}

func (a stateArgs) try(ctx context.Context, w decl.Writer, expect expectation) (string, error) {
	request, err := a.request(ctx, w.Reader(), a.Name)
	if err != nil {
		return "", err
	}
	response, err := w.Send(request)
	if err != nil {
		return "", fmt.Errorf("the request failed: %w", err)
	}
	comment, met, err := expect(response)
	if err == nil && !met {
		err = fmt.Errorf("%s The server answered with status %d", comment, response.Status)
	}
	return comment, err
}

// plan sends nothing in a dry run, which like Salt's reports on an empty answer.
func plan(_ context.Context, _ decl.Reader, a stateArgs) (decl.Plan, error) {
	expect, err := a.expectation()
	if err != nil {
		return decl.Plan{}, err
	}
	unsent, _, err := expect(host.Response{})
	return decl.Steps(decl.Step{
		Would: unsent + " (TEST MODE)",
		Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
			return a.retry(ctx, func(ctx context.Context) (err error) {
				report.Comment, err = a.try(ctx, w, expect)
				return err
			})
		},
	}), err
}

var queried = decl.State[stateArgs]{
	Name: "http.query", Doc: "Send an HTTP request, and check the answer.", Always: true, Plan: plan,
}

var waited = decl.State[stateArgs]{
	Name: "http.wait_for_successful_query", Doc: "Send an HTTP request until the answer is right.", Always: true,
	Plan: func(ctx context.Context, h decl.Reader, a stateArgs) (decl.Plan, error) {
		a.WaitFor = decl.Some(a.WaitFor.Or(defaultWait))
		return plan(ctx, h, a)
	},
}
