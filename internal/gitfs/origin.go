package gitfs

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/brine-cm/brine/internal/config"
)

// origin is where a remote is, and what is taken from it.
type origin struct {
	// Endpoint holds no password, nor any user but SSH's, so that no error can quote one.
	*transport.Endpoint
	user, password string
	secrets        []string
	specs          []refSpec
}

func parseOrigin(r *config.GitRemote) (o origin, err error) {
	if path := strings.TrimPrefix(r.URL, "file://"); filepath.IsAbs(path) {
		o.Endpoint = &transport.Endpoint{Protocol: "file", Path: filepath.Clean(path)}
	} else if o.Endpoint, err = transport.NewEndpoint(r.URL); err != nil {
		return o, errors.New("the URL is malformed; write special characters in a password with %") // the cause would quote it
	} else if o.Protocol == "file" {
		return o, errors.New("a path must be absolute")
	}
	o.user, o.password = cmp.Or(o.User, r.User), cmp.Or(o.Password, r.Password)
	o.secrets = []string{o.Password, url.QueryEscape(o.Password), r.Password, r.Passphrase}
	switch o.Password = ""; o.Protocol {
	case "http", "https":
		if strings.Contains(o.Path, "@") {
			return o, errors.New("the URL has an @ after its host; write special characters in a password with %")
		}
		if o.User != "" && o.password == "" {
			o.secrets = append(o.secrets, o.User) // a token
		}
		o.User = ""
	case "ssh", "git", "file":
	default:
		return o, fmt.Errorf("the scheme %s is not one of https, http, ssh, git and file", o.Protocol)
	}
	for _, text := range r.RefSpecs {
		from, to, _ := strings.Cut(strings.TrimPrefix(text, "+"), ":")
		if stars := strings.Count(from, "*"); from == "" || to == "" || stars > 1 || stars != strings.Count(to, "*") {
			return o, fmt.Errorf("the refspec '%s' is not like +refs/heads/*:refs/remotes/origin/*", text)
		}
		o.specs = append(o.specs, refSpec{from, to})
	}
	return o, nil
}

// redact is for what a server sends back.
func (o origin) redact(text string) string {
	for _, secret := range slices.DeleteFunc(slices.Clone(o.secrets), func(s string) bool { return s == "" }) {
		text = strings.ReplaceAll(text, secret, "<redacted>")
	}
	return text
}

type refSpec struct{ from, to string }

// apply returns the local name of a remote's ref.
func (s refSpec) apply(name string) (string, bool) {
	before, after, wild := strings.Cut(s.from, "*")
	if !wild {
		return s.to, name == s.from || name == "refs/heads/"+s.from
	}
	middle, starts := strings.CutPrefix(name, before)
	middle, ends := strings.CutSuffix(middle, after)
	return strings.Replace(s.to, "*", middle, 1), starts && ends
}
