// Package source resolves the address of a file: salt://, file://, a local path, or http(s).
package source

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
)

// Kind says where a source lives.
type Kind int

const (
	// Local is a file on this machine.
	Local Kind = iota
	// Salt is a file in the file roots.
	Salt
	// HTTP is a file on a web server.
	HTTP
)

// Address is a parsed source address.
type Address struct {
	Kind Kind
	// Path is absolute for Local, and relative to the roots for Salt.
	Path    string
	SaltEnv string
	url     *url.URL
	text    string
}

// Parse reads an address. Its environment is the one that it names, or else saltenv, or else the job's.
func Parse(h decl.Reader, text, saltenv string) (Address, error) {
	a := Address{SaltEnv: cmp.Or(saltenv, h.SaltEnv), text: text}
	scheme, rest, hasScheme := strings.Cut(text, "://")
	switch scheme = strings.ToLower(scheme); {
	case path.IsAbs(text):
		a.Path = text
	case !hasScheme:
		return a, fmt.Errorf("the source '%s' is neither an absolute path nor an address such as salt://%[1]s", text)
	case scheme == "salt":
		name, named, _ := strings.Cut(rest, "?saltenv=")
		a.Kind, a.SaltEnv = Salt, cmp.Or(named, a.SaltEnv)
		a.Path = strings.Trim(strings.TrimPrefix(name, "|"), "/")
	case scheme == "file":
		if a.Path = strings.TrimPrefix(rest, "localhost"); !path.IsAbs(a.Path) {
			return a, fmt.Errorf("the source '%s' does not hold an absolute path", text)
		}
		if unescaped, err := url.PathUnescape(a.Path); err == nil {
			a.Path = unescaped
		}
	case scheme == "http" || scheme == "https":
		parsed, err := url.Parse(text)
		if err != nil {
			return a, fmt.Errorf("the source is not a valid URL: %w", errors.Unwrap(err))
		}
		a.Kind, a.Path, a.url, a.text = HTTP, parsed.Path, parsed, parsed.Redacted()
	default:
		return a, fmt.Errorf("%s:// sources are not supported by Brine", scheme)
	}
	return a, nil
}

// String returns the address without its password.
func (a Address) String() string { return a.text }

// Sibling returns the salt:// address of another path in the same environment.
func (a Address) Sibling(path string) Address {
	return Address{Kind: Salt, Path: path, SaltEnv: a.SaltEnv, text: "salt://" + path + "?saltenv=" + a.SaltEnv}
}

// cacheName is where Salt keeps the source, below the minion's cache folder.
func (a Address) cacheName() string {
	confine := func(name string) string { return path.Clean("/" + name) }
	switch a.Kind {
	case Salt:
		return path.Join("files", confine(a.SaltEnv), confine(a.Path))
	case HTTP:
		name := a.Path
		if name == "" || strings.HasSuffix(name, "/") {
			name += "index.html"
		}
		if a.url.RawQuery != "" {
			name += "-" + a.url.RawQuery
		}
		if dir, base := path.Split(name); len(base) > 200 { // a signed address is too long for a file name
			name = dir + Sum(base).Hex
		}
		return path.Join("extrn_files", confine(a.SaltEnv), confine(strings.ReplaceAll(a.url.Host, ":", "")), confine(name))
	}
	return path.Join("localfiles", confine(a.Path))
}
