package rest

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

const (
	settingsKey = "rest_cherrypy"
	hookPath    = "/hook"
	consolePath = "/console"
	// bodyCeiling stands in for "no limit": a body is held in memory.
	bodyCeiling = 64 << 20
)

// settings are the rest_cherrypy block.
type settings struct {
	Host       string `arg:"host" default:"0.0.0.0"`
	Port       int    `arg:"port,required"`
	Cert       string `arg:"ssl_crt"`
	Key        string `arg:"ssl_key"`
	Chain      string `arg:"ssl_chain"`
	DisableTLS bool   `arg:"disable_ssl"`

	App        string `arg:"app"`
	AppPath    string `arg:"app_path" default:"/app"`
	Static     string `arg:"static"`
	StaticPath string `arg:"static_path" default:"/static"`
	Prefix     string `arg:"root_prefix"`
	MaxBody    int    `arg:"max_request_body_size" default:"1048576"`

	HookPath  string     `arg:"webhook_url" default:"/hook"`
	OpenHook  bool       `arg:"webhook_disable_auth"`
	OpenStats bool       `arg:"stats_disable_auth"`
	Cookies   bool       `arg:"enable_sessions" default:"true"`
	Addresses []string   `arg:"authorized_ips"`
	ACL       *value.Map `arg:"api_acl"`
	AccessLog string     `arg:"log_access_file"`
	Others    *value.Map `arg:"**"`

	anyone       addresses
	users        map[string]addresses
	certificates []tls.Certificate
	warnings     []error
}

func readSettings(c *config.Master) (*settings, error) {
	if c.REST.Len() == 0 {
		return nil, c.Errorf(settingsKey, "is not set in %s; it needs a port, and either ssl_crt and ssl_key or disable_ssl", c.Opts.Text("conf_file"))
	}
	s, err := decl.Bind[settings](value.Args{Named: c.REST})
	if err == nil {
		err = errors.Join(s.settleLimits(), s.settlePaths(), s.settleAddresses(), s.loadCertificate())
	}
	if err != nil {
		return nil, c.Errorf(settingsKey, "%w", err)
	}
	s.review(c)
	return &s, nil
}

func (s *settings) settleLimits() error {
	switch {
	case s.Port < 1 || s.Port > 65535:
		return fmt.Errorf("port must be from 1 to 65535, not %d", s.Port)
	case s.MaxBody < 0:
		return errors.New("max_request_body_size cannot be negative")
	case s.MaxBody == 0 || s.MaxBody > bodyCeiling:
		s.MaxBody = bodyCeiling
	}
	return nil
}

// settlePaths gives each path a leading slash and no trailing one, so that the root is "".
func (s *settings) settlePaths() error {
	for _, p := range []*string{&s.AppPath, &s.StaticPath, &s.Prefix, &s.HookPath} {
		*p = strings.TrimSuffix(path.Clean("/"+*p), "/")
	}
	if !regexp.MustCompile(`^(/[\w.~-]+)+$`).MatchString(s.HookPath) {
		return fmt.Errorf("webhook_url must be a path of letters, digits and -._~, not %q", s.HookPath)
	}
	taken := []string{consolePath}
	for _, route := range Routes() {
		if first, _, _ := strings.Cut(route.Pattern[1:], "/"); "/"+first != hookPath {
			taken = append(taken, "/"+first)
		}
	}
	for _, other := range taken {
		if _, within := cutFolder(s.HookPath, other); within {
			return fmt.Errorf("webhook_url cannot be %s, because %s is taken", s.HookPath, other)
		}
	}
	return nil
}

// cutFolder returns what follows a folder in a path: nothing, or something that starts with a slash.
func cutFolder(p, folder string) (rest string, within bool) {
	rest, within = strings.CutPrefix(p, folder)
	return rest, within && (rest == "" || rest[0] == '/')
}

// addresses are where requests may come from.
type addresses []netip.Prefix

func parseAddresses(texts []string) (parsed addresses, _ error) {
	for _, text := range texts {
		if text == "*" {
			parsed = append(parsed, netip.PrefixFrom(netip.IPv4Unspecified(), 0), netip.PrefixFrom(netip.IPv6Unspecified(), 0))
		} else if address, err := netip.ParseAddr(text); err == nil {
			parsed = append(parsed, netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen()))
		} else if subnet, err := netip.ParsePrefix(text); err == nil {
			parsed = append(parsed, subnet)
		} else {
			return nil, fmt.Errorf("%q is not an address, a subnet or *", text)
		}
	}
	return parsed, nil
}

func (a addresses) contain(address netip.Addr) bool {
	return slices.ContainsFunc(a, func(subnet netip.Prefix) bool { return subnet.Contains(address) })
}

func (s *settings) settleAddresses() (err error) {
	if len(s.Addresses) == 0 {
		s.Addresses = []string{"*"}
	}
	if s.anyone, err = parseAddresses(s.Addresses); err != nil {
		return fmt.Errorf("authorized_ips: %w", err)
	}
	if s.ACL.Len() == 0 {
		return nil
	} else if s.ACL.Len() > 1 || s.ACL.Map("users") == nil {
		return errors.New("api_acl must hold only 'users', which maps each name to its addresses")
	}
	s.users = map[string]addresses{}
	for user, listed := range s.ACL.Map("users").All() {
		if s.users[value.Str(user)], err = parseAddresses(value.CommaList(listed)); err != nil {
			return fmt.Errorf("api_acl: %w", err)
		}
	}
	return nil
}

// admits applies api_acl.
func (s *settings) admits(user string, from netip.Addr) bool {
	allowed, named := s.users[user]
	if !named {
		allowed = s.users["*"]
	}
	return s.users == nil || allowed.contain(from)
}

func (s *settings) loadCertificate() error {
	if s.DisableTLS {
		return nil
	} else if s.Cert == "" || s.Key == "" {
		return errors.New("give ssl_crt and ssl_key, or set disable_ssl to send passwords in the clear")
	}
	cert, err1 := os.ReadFile(s.Cert)
	key, err2 := os.ReadFile(s.Key)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	if s.Chain != "" {
		chain, err := os.ReadFile(s.Chain)
		if err != nil {
			return err
		}
		cert = slices.Concat(cert, []byte("\n"), chain)
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return fmt.Errorf("%s and %s: %w", s.Cert, s.Key, err)
	}
	s.certificates = []tls.Certificate{pair}
	return nil
}

func (s *settings) review(c *config.Master) {
	warn := func(key, format string, args ...any) { s.warnings = append(s.warnings, c.Errorf(key, format, args...)) }
	var known []string
	for _, param := range decl.Describe[settings]() {
		known = append(known, param.Name)
	}
	for key, v := range s.Others.Fields() {
		switch key {
		case "thread_pool", "socket_queue_size", "queue_size", "expire_responses", "collect_stats":
			// They tune CherryPy. Statistics are always kept.
		case "debug", "log_error_file":
			if value.Truthy(v) {
				warn(settingsKey, "%s is not honoured; use log_level and api_logfile", key)
			}
		default:
			warn(settingsKey, "%s is unknown%s", key, diag.DidYouMean(key, known))
		}
	}
	for _, file := range []string{s.App, s.Static} {
		if _, err := os.Stat(file); file != "" && err != nil {
			warn(settingsKey, "%w", err)
		}
	}
	if len(c.RESTClients) == 0 {
		warn("netapi_enable_clients", "names no client, so no command can be run")
	}
	for _, name := range c.RESTClients {
		if !slices.Contains(Clients(), name) {
			warn("netapi_enable_clients", "Brine has no client %s%s", name, diag.DidYouMean(name, Clients()))
		}
	}
}
