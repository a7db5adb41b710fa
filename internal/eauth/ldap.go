package eauth

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/go-ldap/ldap/v3"
)

// directory checks a password by binding to an LDAP server as its user.
type directory struct {
	servers  []*url.URL // tried in order
	tls      *tls.Config
	startTLS bool

	base                         string
	scope                        int
	bindDN, bindPassword, filter string

	anonymous, activeDirectory, freeIPA bool
	groupOU, groupClass, personClass    string
	accountAttribute, groupAttribute    string
	groupBase, groupFilter              string
}

// bindsDirectly tells whether the user's DN follows from the name, without a search.
func (d *directory) bindsDirectly() bool { return d.bindDN != "" && d.bindPassword == "" }

func fillFilter(filter, name string) string {
	return strings.ReplaceAll(filter, placeholder, ldap.EscapeFilter(name))
}

func (d *directory) verify(ctx context.Context, name, password string) (Account, error) {
	conn, err := d.connect(ctx)
	if err != nil {
		return Account{}, err
	}
	defer conn.Close()
	account, err := session{d, conn}.logIn(name, password)
	if err != nil {
		return Account{}, cmp.Or(ctx.Err(), err)
	}
	return account, nil
}

func (d *directory) connect(ctx context.Context) (_ *ldap.Conn, faults error) {
	for _, server := range d.servers {
		conn, err := d.connectTo(ctx, server)
		if err == nil {
			return conn, nil
		}
		faults = errors.Join(faults, fmt.Errorf("%s: %w", server.Host, err))
	}
	return nil, faults
}

func (d *directory) connectTo(ctx context.Context, server *url.URL) (*ldap.Conn, error) {
	const share = timeLimit / 3 // leaves time for another server
	socket, err := (&net.Dialer{Timeout: share}).DialContext(ctx, "tcp", server.Host)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { socket.Close() })
	secure, stream := d.tls.Clone(), socket
	secure.ServerName = server.Hostname()
	if server.Scheme == "ldaps" {
		encrypted := tls.Client(socket, secure)
		if err := encrypted.HandshakeContext(ctx); err != nil {
			return nil, err
		}
		stream = encrypted
	}
	conn := ldap.NewConn(stream, stream != socket)
	conn.SetTimeout(timeLimit)
	conn.Start()
	if d.startTLS && stream == socket {
		if err := conn.StartTLS(secure); err != nil {
			conn.Close()
			return nil, err
		}
	}
	return conn, nil
}

type session struct {
	*directory
	conn *ldap.Conn
}

func (s session) logIn(name, password string) (Account, error) {
	dn, err := s.findDN(name)
	if err != nil {
		return Account{}, err
	}
	if err := s.conn.Bind(dn, password); ldap.IsErrorAnyOf(err, ldap.LDAPResultInvalidCredentials, ldap.LDAPResultInvalidDNSyntax,
		ldap.LDAPResultNoSuchObject, ldap.LDAPResultInappropriateAuthentication, ldap.LDAPResultUnwillingToPerform, ldap.LDAPResultConstraintViolation) {
		return Account{}, ErrRefused
	} else if err != nil {
		return Account{}, fmt.Errorf("binding as the user: %w", err)
	}
	if s.bindPassword != "" || s.anonymous {
		if err := s.bindToSearch(name); err != nil {
			return Account{}, err
		}
	}
	user, err := s.entryOf(dn, name)
	if err != nil {
		return Account{}, err
	}
	// Binding directly needs no filter, but one that is set still says who may log in.
	if s.bindsDirectly() && s.filter != "" {
		allowed, err := s.search(s.base, s.scope, fillFilter(s.filter, name), "1.1")
		if !slices.ContainsFunc(allowed, func(e *ldap.Entry) bool { return sameDN(e.DN, user.DN) }) {
			return Account{}, cmp.Or(err, ErrRefused)
		}
	}
	var spellings []string
	for _, attribute := range s.nameAttributes() {
		spellings = append(spellings, user.GetEqualFoldAttributeValues(attribute)...)
	}
	name = spelledAs(name, spellings...)
	groups, err := s.groupsOf(user.DN, name)
	slices.Sort(groups)
	return Account{Name: name, Groups: slices.Compact(groups)}, err
}

func (s session) bindToSearch(name string) (err error) {
	if s.bindPassword == "" {
		err = s.conn.UnauthenticatedBind("")
	} else {
		err = s.conn.Bind(s.fillDN(name), s.bindPassword)
	}
	if err != nil {
		return fmt.Errorf("binding to search, by auth.ldap.binddn and bindpw or else anonymously: %w", err)
	}
	return nil
}

func (d *directory) fillDN(name string) string {
	return strings.ReplaceAll(d.bindDN, placeholder, ldap.EscapeDN(name))
}

func (s session) findDN(name string) (string, error) {
	if s.bindsDirectly() {
		return s.fillDN(name), nil
	}
	if err := s.bindToSearch(name); err != nil {
		return "", err
	}
	users, err := s.search(s.base, s.scope, fillFilter(s.filter, name), "1.1")
	if err != nil {
		return "", err
	} else if len(users) != 1 || users[0].DN == "" {
		return "", ErrRefused
	}
	return users[0].DN, nil
}

func (d *directory) nameAttributes() []string {
	return []string{d.accountAttribute, "uid", "sAMAccountName", "userPrincipalName", "mail", "cn"}
}

// entryOf returns the user's entry, which has only a DN if the server does not show it.
func (s session) entryOf(dn, name string) (*ldap.Entry, error) {
	base, scope, filter := dn, ldap.ScopeBaseObject, "(objectClass=*)"
	if _, err := ldap.ParseDN(dn); err != nil { // Active Directory also binds ann@example.com
		base, scope, filter = s.base, ldap.ScopeWholeSubtree, both(s.accountAttribute, name, s.personClass)
	}
	users, err := s.search(base, scope, filter, s.nameAttributes()...)
	if err != nil || len(users) != 1 {
		return &ldap.Entry{DN: dn}, err
	}
	return users[0], nil
}

func (s session) groupsOf(dn, name string) (groups []string, _ error) {
	base, filter := s.base, both(s.accountAttribute, name, s.groupClass)
	switch {
	case s.activeDirectory:
		filter = both("member", dn, s.groupClass)
	case s.freeIPA:
		base, filter = cmp.Or(s.groupBase, s.base), fillFilter(s.groupFilter, name)
	case s.groupOU != "":
		base = "ou=" + s.groupOU + "," + s.base
	}
	entries, err := s.search(base, ldap.ScopeWholeSubtree, filter, "cn", s.accountAttribute, s.groupAttribute)
	for _, entry := range entries {
		switch {
		case sameDN(entry.DN, dn): // its cn is no group, and its user may be able to change that
			for _, group := range entry.GetEqualFoldAttributeValues(s.groupAttribute) {
				groups = append(groups, firstValue(group))
			}
		case !s.freeIPA:
			groups = append(groups, entry.GetEqualFoldAttributeValue("cn"))
		case slices.ContainsFunc(entry.GetEqualFoldAttributeValues(s.accountAttribute), func(member string) bool { return member == name || sameDN(member, dn) }):
			groups = append(groups, firstValue(entry.DN))
		}
	}
	return slices.DeleteFunc(groups, func(group string) bool { return group == "" }), err
}

// search finds nothing under a base that does not exist, which is also what a server says of one that it hides.
func (s session) search(base string, scope int, filter string, attributes ...string) ([]*ldap.Entry, error) {
	result, err := s.conn.Search(&ldap.SearchRequest{BaseDN: base, Scope: scope, Filter: filter, Attributes: attributes, TimeLimit: int(timeLimit.Seconds())})
	if ldap.IsErrorWithCode(err, ldap.LDAPResultNoSuchObject) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("searching %s: %w", base, err)
	}
	return result.Entries, nil
}

// both is the filter for the entries of a class whose attribute has a value.
func both(attribute, value, class string) string {
	return fmt.Sprintf("(&(%s=%s)(objectClass=%s))", attribute, ldap.EscapeFilter(value), ldap.EscapeFilter(class))
}

func sameDN(a, b string) bool {
	x, errX := ldap.ParseDN(a)
	y, errY := ldap.ParseDN(b)
	return errX == nil && errY == nil && x.EqualFold(y)
}

// firstValue returns the ops of cn=ops,dc=example, or "" for what is no DN.
func firstValue(dn string) string {
	parsed, err := ldap.ParseDN(dn)
	if err != nil || len(parsed.RDNs) == 0 || len(parsed.RDNs[0].Attributes) == 0 {
		return ""
	}
	return parsed.RDNs[0].Attributes[0].Value
}
