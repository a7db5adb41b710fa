package extpillar

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

type httpArgs struct {
	URL        string     `arg:"url,required" doc:"The address, in which %s is the minion's id."`
	WithGrains bool       `arg:"with_grains" doc:"Replace each <name> in the address with that grain."`
	Headers    *value.Map `arg:"header_dict" doc:"More headers."`
	Auth       []string   `arg:"auth" doc:"A user and a password."`
	Username   string     `arg:"username" doc:"For basic authentication."`
	Password   string     `arg:"password" doc:"For basic authentication."`
	Namespace  string     `arg:"namespace" doc:"The key to put the data under."`
}

func fromHTTP(parse format) Source {
	return func(ctx context.Context, q pillar.Query) (*value.Map, error) {
		a, err := decl.Bind[httpArgs](q.Args())
		if err != nil {
			return nil, err
		}
		body, err := a.fetch(ctx, q.Env)
		if failure, ok := errors.AsType[*url.Error](err); ok {
			return nil, failure.Err // the address may hold a token
		} else if err != nil {
			return nil, err
		}
		data, err := parse.mapping(body)
		if err == nil && a.Namespace != "" {
			data = value.MapOf(a.Namespace, data.Clone())
		}
		return data, err
	}
}

func (a httpArgs) fetch(ctx context.Context, env *decl.Env) (string, error) {
	address, err := a.address(ctx, env)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	for name, v := range a.Headers.Fields() {
		request.Header.Set(name, value.Str(v))
	}
	switch {
	case a.Username != "":
		request.SetBasicAuth(a.Username, a.Password)
	case len(a.Auth) == 2:
		request.SetBasicAuth(a.Auth[0], a.Auth[1])
	case len(a.Auth) > 0:
		return "", errors.New("auth must be a list of a user and a password")
	}
	proxy := source.Proxy(decl.Reader{Reader: env.Host(), Env: env}, request.URL)
	response, err := host.Open().Send(host.Request{Request: request, Proxy: proxy, Timeout: env.Config.ExternalTimeout})
	if err == nil && response.Status/100 != 2 {
		err = fmt.Errorf("%s answered %d %s", request.URL.Host, response.Status, http.StatusText(response.Status))
	}
	return response.Body, err
}

// address fills in the id and the grains, which a minion chooses, so that each stays one part of the address.
func (a httpArgs) address(ctx context.Context, env *decl.Env) (string, error) {
	grains, err := env.Grains(ctx)
	if err != nil {
		return "", err
	}
	var address strings.Builder
	for rest := a.URL; rest != ""; {
		var part string
		if after, isID := strings.CutPrefix(rest, "%s"); isID {
			part, rest = env.Config.ID, after
		} else if end := strings.IndexByte(rest, '>'); a.WithGrains && rest[0] == '<' && end > 0 {
			grain, _ := value.Traverse(grains, rest[1:end], ":")
			if part = value.Str(grain); grain == nil || part == "" || part == "." || part == ".." {
				return "", fmt.Errorf("the minion has no grain '%s' that can be part of an address", rest[1:end])
			}
			rest = rest[end+1:]
		} else {
			address.WriteByte(rest[0])
			rest = rest[1:]
			continue
		}
		address.WriteString(strings.ReplaceAll(url.QueryEscape(part), "+", "%20"))
	}
	return address.String(), nil
}
