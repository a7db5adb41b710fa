package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// Candidate is an entry of a List.
type Candidate struct{ Address, Hash string }

// List is a source argument: an address, or a list of addresses and of {address: hash}.
type List []Candidate

// Parse reads the argument.
func (l *List) Parse(v value.Value) error {
	*l = nil
	for _, item := range value.Listed(v) {
		switch item := item.(type) {
		case value.String:
			if item != "" {
				*l = append(*l, Candidate{Address: string(item)})
			}
		case *value.Map:
			for address := range item.Fields() {
				*l = append(*l, Candidate{address, item.Text(address)})
			}
		default:
			if value.Truthy(item) {
				return fmt.Errorf("must be an address or a list of them, but holds the type %s", item.Type())
			}
		}
	}
	return nil
}

// First returns the first file or directory of the list that exists, and o with
// that entry's hash. A lone entry is returned unseen. A web server that fails
// is passed over, as a list of mirrors needs, but an unreachable master is an error.
func (l List) First(ctx context.Context, h decl.Reader, o Options) (address string, _ Options, _ error) {
	var tried []string
	for _, candidate := range l {
		a, err := Parse(h, candidate.Address, o.SaltEnv)
		if err != nil {
			return "", o, err
		}
		if len(l) > 1 {
			err = a.probe(ctx, h, o)
		}
		if err != nil && a.Kind == HTTP && ctx.Err() == nil {
			h.Log.Warn("passing over a source", "source", a.String(), "error", err)
		} else if !host.IsAbsent(err) {
			if candidate.Hash != "" {
				o.Hash = candidate.Hash
			}
			return candidate.Address, o, a.Explain(err)
		}
		tried = append(tried, a.String())
	}
	if len(l) == 0 {
		return "", o, errors.New("no source is given")
	}
	return "", o, notFound("none of the specified sources were found: " + strings.Join(tried, ", "))
}

func (a Address) probe(ctx context.Context, h decl.Reader, o Options) (err error) {
	switch a.Kind {
	case Salt:
		_, err = h.Roots(a.SaltEnv).Stat(ctx, a.Path)
	case Local:
		_, err = h.Stat(a.Path)
	case HTTP:
		request := host.Download{URL: a.url, Proxy: Proxy(h, a.url), InsecureTLS: o.InsecureTLS}
		err = h.Get(ctx, request, func(io.Reader, string) error { return nil })
	}
	return err
}
