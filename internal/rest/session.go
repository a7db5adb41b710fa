package rest

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	tokenHeader = "X-Auth-Token"
	cookieName  = "session_id"
)

func peer(r *http.Request) netip.Addr {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr)
	return remote.Addr().Unmap().WithZone("")
}

// fromOtherOrigin judges every method as a POST, because a GET starts jobs and reads events too.
func fromOtherOrigin(r *http.Request) bool {
	return new(http.CrossOriginProtection).Check(&http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header}) != nil
}

// allowOtherOrigins answers a browser that asks whether a page may send the token in a header.
func allowOtherOrigins(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Allow", "GET, HEAD, POST")
	w.Header().Set("Access-Control-Allow-Origin", "*")
	w.Header().Set("Access-Control-Allow-Methods", "GET, POST")
	w.Header().Set("Access-Control-Allow-Headers", cmp.Or(r.Header.Get("Access-Control-Request-Headers"), tokenHeader))
	w.Header().Set("Access-Control-Max-Age", "1400")
}

func (s *server) tokenOf(r *http.Request) (string, error) {
	token := r.Header.Get(tokenHeader)
	if r.URL.Path == "/events" { // a browser's EventSource cannot send a header
		token = cmp.Or(r.URL.Query().Get("token"), r.URL.Query().Get("salt_token"), token)
	}
	if scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " "); token == "" && strings.EqualFold(scheme, "Bearer") {
		token = strings.TrimSpace(bearer)
	}
	cookie, err := r.Cookie(cookieName)
	switch {
	case token != "":
		return token, nil
	case err != nil || !s.Cookies:
		return "", refuse(http.StatusUnauthorized, "log in, and send the token as %s", tokenHeader)
	case fromOtherOrigin(r):
		return "", refuse(http.StatusUnauthorized, "a page on another origin cannot use the cookie; send the token as %s", tokenHeader)
	}
	return cookie.Value, nil
}

// caller is how the console reaches the master.
func (s *server) caller(r *http.Request) (context.Context, *client.Client) {
	token, _ := s.tokenOf(r) // without one, the master refuses each call
	if token != "" && s.users != nil {
		if _, err := s.holderOf(r, token); err != nil {
			token = ""
		}
	}
	return client.WithToken(r.Context(), token), s.master
}

func (x *exchange) identify() (guest, error) {
	token, err := x.tokenOf(x.r)
	if err != nil {
		return guest{}, err
	}
	return x.holderOf(x.r, token)
}

func (s *server) holderOf(r *http.Request, token string) (guest, error) {
	ctx := client.WithToken(r.Context(), token)
	visitor, err := s.master.WhoAmI(ctx, &wire.Done{})
	if err != nil {
		return guest{}, err
	}
	return guest{ctx, visitor.GetUser()}, s.checkAddress(r, visitor.GetUser())
}

func (s *server) checkAddress(r *http.Request, user string) error {
	if !s.admits(user, peer(r)) {
		return refuse(http.StatusUnauthorized, "api_acl does not admit this user from %s", peer(r))
	}
	return nil
}

type credentials struct {
	Username string `arg:"username"`
	Password string `arg:"password"`
	Eauth    string `arg:"eauth"`
	Token    string `arg:"token"`
	Expire   int    `arg:"token_expire"`
}

func (x *exchange) authenticate(c credentials) (*wire.Visitor, error) {
	if c.Username == "" || c.Eauth == "" {
		return nil, refuse(http.StatusUnauthorized, "give a username, a password and an eauth")
	} else if err := x.checkAddress(x.r, c.Username); err != nil {
		return nil, err
	}
	return x.master.Login(x.guest.ctx, &wire.Credentials{
		Eauth: c.Eauth, Username: c.Username, Password: c.Password, Address: peer(x.r).String(), ExpireSeconds: int64(c.Expire),
	})
}

// visit acts for the credentials in a command. The caller calls leave, which ends a login made for it.
func (x *exchange) visit(c credentials) (_ guest, leave func(), _ error) {
	if c.Token != "" {
		g, err := x.holderOf(x.r, c.Token)
		return g, func() {}, err
	}
	visitor, err := x.authenticate(c)
	if err != nil {
		return guest{}, nil, err
	}
	g := guest{client.WithToken(x.r.Context(), visitor.GetToken()), visitor.GetUser()}
	return g, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(g.ctx), stopPatience)
		defer cancel()
		_, _ = x.master.Logout(ctx, &wire.Done{}) // nobody has seen the token, and it expires
	}, nil
}

func (x *exchange) explainLogin() error {
	x.w.Header().Set("WWW-Authenticate", "Session")
	return x.reply(http.StatusOK, value.MapOf("status", nil, "return", "Please log in"))
}

func (x *exchange) login() error {
	chunks, err := x.readChunks()
	if err != nil {
		return err
	}
	visitor, err := x.authenticate(chunks[0].credentials)
	if err != nil {
		return err
	}
	x.w.Header().Set(tokenHeader, visitor.GetToken())
	x.setCookie(visitor.GetToken(), time.UnixMilli(visitor.GetExpireMs()))
	return x.returns(value.MapOf(
		"token", visitor.GetToken(), "expire", seconds(visitor.GetExpireMs()), "start", seconds(visitor.GetStartMs()),
		"user", visitor.GetUser(), "eauth", visitor.GetEauth(), "perms", wire.Readable(visitor.GetPerms())))
}

func (x *exchange) issueTokens() error {
	chunks, err := x.readChunks()
	if err != nil {
		return err
	}
	tokens := value.ListOf()
	for _, c := range chunks {
		visitor, err := x.authenticate(c.credentials)
		if err != nil {
			return err
		}
		tokens.Append(value.MapOf(
			"start", seconds(visitor.GetStartMs()), "expire", seconds(visitor.GetExpireMs()),
			"name", visitor.GetUser(), "eauth", visitor.GetEauth(), "token", visitor.GetToken()))
	}
	return x.reply(http.StatusOK, tokens)
}

func (x *exchange) logout() error {
	if _, err := x.master.Logout(x.guest.ctx, &wire.Done{}); err != nil {
		return err
	}
	x.setCookie("", time.Unix(0, 0))
	return x.reply(http.StatusOK, value.MapOf("return", "Your token has been cleared"))
}

// setCookie does nothing for another origin's page, which could otherwise log the browser in as someone else.
func (x *exchange) setCookie(token string, expires time.Time) {
	if x.Cookies && !fromOtherOrigin(x.r) {
		http.SetCookie(x.w, &http.Cookie{
			Name: cookieName, Value: token, Path: x.Prefix + "/", Expires: expires, HttpOnly: true, SameSite: http.SameSiteStrictMode,
			Secure: x.r.TLS != nil || x.r.Header.Get("X-Forwarded-Proto") == "https",
		})
	}
}
