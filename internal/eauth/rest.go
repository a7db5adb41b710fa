package eauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

const maxAnswer = 1 << 20

// rest posts the name and the password to a web service, which may answer with rules.
type rest struct{ url string }

func newREST(s *settings, log *slog.Logger) rest {
	address := s.required("^url")
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		s.refuse("^url", "must be an http:// or https:// address")
	} else if parsed.Scheme == "http" && !isLoopback(parsed.Hostname()) {
		log.Warn("The rest backend sends passwords in the clear; give ^url an https:// address")
	}
	return rest{address}
}

func (r rest) verify(ctx context.Context, name, password string) (Account, error) {
	form := url.Values{"username": {name}, "password": {password}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, strings.NewReader(form.Encode()))
	if err != nil {
		return Account{}, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	// A redirection could take the password elsewhere, or end at a login page that answers 200.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return Account{}, failed.Err // the address may hold a key
	} else if err != nil {
		return Account{}, err
	}
	defer response.Body.Close()
	if code := response.StatusCode; code/100 == 4 {
		return Account{}, ErrRefused
	} else if code != http.StatusOK {
		return Account{}, fmt.Errorf("the service answered with the status %d", code)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if err != nil {
		return Account{}, err
	} else if len(body) > maxAnswer {
		return Account{}, fmt.Errorf("the service's answer is larger than %d MiB", maxAnswer>>20)
	}
	granted, err := parseGranted(string(body))
	return Account{Granted: granted}, err
}

// parseGranted takes no other answer for a yes: it might be {"ok": false}. Its error does not quote one, which might repeat the password.
func parseGranted(body string) ([]value.Value, error) {
	if body = strings.TrimSpace(strings.TrimPrefix(body, "\ufeff")); body == "" || body == "null" || body == "{}" {
		return nil, nil
	}
	answer, err := value.ParseJSON(body)
	if rules, isList := answer.(*value.List); err == nil && isList {
		return rules.Items, nil
	}
	return nil, errors.New("the service's answer is neither empty nor a JSON list of rules")
}
