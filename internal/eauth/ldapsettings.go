package eauth

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-ldap/ldap/v3"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

const (
	ldapPrefix  = "auth.ldap."
	placeholder = "{{username}}"
)

func newDirectory(own, s *settings, log *slog.Logger) *directory {
	d := &directory{
		base: s.text(ldapPrefix+"basedn", ""), scope: s.number(ldapPrefix+"scope", ldap.ScopeWholeSubtree, 0, 2),
		bindDN: template(s, "binddn"), bindPassword: s.text(ldapPrefix+"bindpw", ""), filter: filterTemplate(s, "filter"),
		anonymous: s.flag(ldapPrefix + "anonymous"), activeDirectory: s.flag(ldapPrefix + "activedirectory"), freeIPA: s.flag(ldapPrefix + "freeipa"),
		groupOU: s.text(ldapPrefix+"groupou", "Groups"), groupClass: s.text(ldapPrefix+"groupclass", "posixGroup"),
		accountAttribute: s.text(ldapPrefix+"accountattributename", "memberUid"), groupAttribute: s.text(ldapPrefix+"groupattribute", "memberOf"),
		personClass: s.text(ldapPrefix+"persontype", "person"),
		groupBase:   s.text(ldapPrefix+"group_basedn", ""), groupFilter: filterTemplate(s, "group_filter"),
	}
	d.readServers(s, log)
	if s.flag(ldapPrefix + "auth_by_group_membership_only") {
		s.refuse(ldapPrefix+"auth_by_group_membership_only", "Brine does not support this setting, which lets anyone in without a password; remove it")
	}
	switch {
	case d.base == "":
		own.refuse("", "needs the setting auth.ldap.basedn")
	case d.bindPassword != "" && d.bindDN == "":
		s.refuse(ldapPrefix+"bindpw", "needs auth.ldap.binddn")
	case d.bindsDirectly() && !strings.Contains(d.bindDN, placeholder):
		s.refuse(ldapPrefix+"binddn", "must hold {{ username }}, unless auth.ldap.bindpw is set")
	case !d.bindsDirectly() && !strings.Contains(d.filter, placeholder):
		own.refuse("", "needs {{ username }} in auth.ldap.filter, or in auth.ldap.binddn without auth.ldap.bindpw")
	case d.freeIPA && d.groupFilter == "":
		s.refuse(ldapPrefix+"freeipa", "needs auth.ldap.group_filter")
	}
	if strings.Contains(value.Repr(own.values), "ldap(") {
		own.refuse("", "Brine does not support ldap(...) as a target; name the minions with a compound target")
	}
	for key := range s.values.Fields() {
		if strings.HasPrefix(key, ldapPrefix) && !slices.Contains(s.read, key) {
			log.Warn(s.config.Errorf(key, "Brine does not support this setting, and ignores it%s", diag.DidYouMean(key, s.read)).Error())
		}
	}
	return d
}

// template reads a setting in which Salt allows Jinja.
func template(s *settings, key string) string {
	text := regexp.MustCompile(`\{\{\s*username\s*\}\}`).ReplaceAllString(s.text(ldapPrefix+key, ""), placeholder)
	if rest := strings.ReplaceAll(text, placeholder, ""); strings.Contains(rest, "{{") || strings.Contains(rest, "{%") {
		s.refuse(ldapPrefix+key, "may hold no Jinja but {{ username }}")
	}
	return text
}

func filterTemplate(s *settings, key string) string {
	filter := strings.TrimSpace(template(s, key))
	if filter == "" {
		return ""
	} else if !strings.HasPrefix(filter, "(") {
		filter = "(" + filter + ")"
	}
	if _, err := ldap.CompileFilter(fillFilter(filter, "name")); err != nil {
		s.refuse(ldapPrefix+key, "is not an LDAP filter: %v", err)
	}
	return filter
}

func (d *directory) readServers(s *settings, log *slog.Logger) {
	ports := map[string]int{"ldap": 389, "ldaps": 636}
	scheme := "ldap"
	if s.flag(ldapPrefix + "tls") {
		scheme = "ldaps"
	}
	address := net.JoinHostPort(s.text(ldapPrefix+"server", "localhost"), strconv.Itoa(s.number(ldapPrefix+"port", ports[scheme], 1, 65535)))
	d.startTLS, d.tls = s.flag(ldapPrefix+"starttls"), tlsSettings(s, log)
	for uri := range strings.FieldsSeq(strings.ReplaceAll(cmp.Or(strings.TrimSpace(s.text(ldapPrefix+"uri", "")), scheme+"://"+address), ",", " ")) {
		server, err := url.Parse(uri)
		if err != nil || ports[server.Scheme] == 0 || server.Hostname() == "" {
			s.refuse(ldapPrefix+"uri", "must be ldap:// or ldaps:// addresses, with spaces between them")
			return
		}
		if server.Scheme == "ldap" && !d.startTLS && !isLoopback(server.Hostname()) {
			log.Warn("The ldap backend sends passwords in the clear; set auth.ldap.tls or auth.ldap.starttls", "server", server.Host)
		}
		server.Host = net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), strconv.Itoa(ports[server.Scheme])))
		d.servers = append(d.servers, server)
	}
	if len(d.servers) == 0 {
		s.refuse(ldapPrefix+"uri", "names no server")
	}
}

func tlsSettings(s *settings, log *slog.Logger) *tls.Config {
	c := &tls.Config{InsecureSkipVerify: s.flag(ldapPrefix + "no_verify")}
	if c.InsecureSkipVerify {
		log.Warn("With auth.ldap.no_verify, anyone on the way to the LDAP server can pose as it; use auth.ldap.ca_file instead")
	}
	if path := s.text(ldapPrefix+"ca_file", ""); path != "" {
		c.RootCAs = x509.NewCertPool()
		if certificates, err := os.ReadFile(path); err != nil {
			s.refuse(ldapPrefix+"ca_file", "%v", err)
		} else if !c.RootCAs.AppendCertsFromPEM(certificates) {
			s.refuse(ldapPrefix+"ca_file", "%s holds no certificate in PEM", path)
		}
	}
	return c
}
