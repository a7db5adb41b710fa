package eauth

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	testenv.Check(t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

func load(t *testing.T, settings string) (*Backends, error) {
	c := testenv.Must(config.LoadMaster(config.Source{Product: "salt", Dir: filepath.Dir(write(t, "master", settings))}))(t)
	return New(c, slog.New(slog.DiscardHandler))
}

func open(t *testing.T, format string, args ...any) *Backends {
	t.Helper()
	return testenv.Must(load(t, fmt.Sprintf(format, args...)))(t)
}

func verify(t *testing.T, b *Backends, name, password string) (Account, error) {
	return b.Verify(t.Context(), b.all[0].name, name, password)
}

// wantAccount takes the name and the groups, as in "ann [ops]".
func wantAccount(t *testing.T, b *Backends, name, password, want string) {
	t.Helper()
	if a, err := verify(t, b, name, password); err != nil || fmt.Sprint(a.Name, " ", a.Groups) != want {
		t.Errorf("%q with %q: got %+v, %v; want %s", name, password, a, err, want)
	}
}

func wantRefused(t *testing.T, b *Backends, name, password string) {
	t.Helper()
	if a, err := verify(t, b, name, password); !errors.Is(err, ErrRefused) {
		t.Errorf("%q with %q: got %+v, %v; want a refusal", name, password, a, err)
	}
}

func wantFault(t *testing.T, b *Backends, name, password, cause string) {
	t.Helper()
	if _, err := verify(t, b, name, password); err == nil || errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), password) {
		t.Errorf("%q: got %v; want a fault with %q and without the password", name, err, cause)
	}
}

func TestFileFormats(t *testing.T) {
	for options, row := range map[string]string{
		"":                                   "ann:plum kettle",
		"^hashtype: sha256":                  "ann:c980d4c2583c7bf1ba1b6c48f6b9a924525ec1c0b2de3470c4029eca4a510eb7",
		"^filetype: htdigest, ^realm: Brine": "ann:Other:00\nann:Brine:5919454d95d3685cd34ca83f81ff83b6",
		"^hashtype: md5, ^username_field: 2, ^password_field: 3, ^field_separator: '|'": "short\n46|ann|AF55D9B2A6603755EC4E373ADFA1D252",
	} {
		for _, text := range []string{row, "\ufeff" + strings.ReplaceAll(row+" \n\n#bob:plum kettle\neve:\n", "\n", "\r\n")} {
			b := open(t, "external_auth: {file: {^filename: %s, %s}}", write(t, "users", text), options)
			wantAccount(t, b, "ann", "plum kettle", "ann []")
			for _, wrong := range [][2]string{{"ann", "plum"}, {"ann", ""}, {"bob", "plum kettle"}, {"#bob", "plum kettle"}, {"eve", ""}, {"", "plum kettle"}, {"ann ", "plum kettle"}} {
				wantRefused(t, b, wrong[0], wrong[1])
			}
		}
	}
}

// The hashes are from openssl passwd, and from libxcrypt for bcrypt and rounds.
func TestHtpasswd(t *testing.T) {
	const password = "a password of more than sixteen bytes"
	path := write(t, "users", "")
	b := open(t, "external_auth: {file: {^filename: %s, ^filetype: htpasswd}}", path)
	for _, hash := range []string{
		"$apr1$saltsalt$kCNsCiO/FRTholLpVNvPi1",
		"$1$saltsalt$sMHyQH5AQ.mVfSWsvYOe4/",
		"$5$saltsalt$rPgWQVwoOMlpcmjNquLKmTZ5ErTmK.K9cGUcZLclXt0",
		"$6$saltsalt$XRiyTXwgTac/WpQOyOzMvZ4AMxU6MRWCAbhftBf0u49dlEqubDs1vLqPk/7wDBGq1p8nO7yQKfpJ3ALhlz66V1",
		"$2y$04$abcdefghijklmnopqrstuu/PjDqpGCEdfiSSKK32WcW3uOYvAs0DO",
		"$5$rounds=1000$salt$Y0xVHZOa0c3Uo9YRMlLrBzvSkIwwW8Ullq9Q5SN9951",
		"{SHA}uYNhY6BHINUExyvLY+tm+I+c1PM=",
	} {
		testenv.Check(t, os.WriteFile(path, []byte("ann:"+hash), 0o600))
		wantAccount(t, b, "ann", password, "ann []")
		wantRefused(t, b, "ann", password+"!")
		wantRefused(t, b, "ann", hash)
		wantRefused(t, b, "bob", password)
	}
	testenv.Check(t, os.WriteFile(path, []byte("ann:abJnggxhB/yWI"), 0o600))
	wantRefused(t, b, "ann", "abJnggxhB/yWI")
	testenv.Check(t, os.Remove(path))
	wantFault(t, b, "ann", password, path)
}

func FuzzHtpasswd(f *testing.F) {
	for _, seed := range []string{"", "$1$$", "$apr1$s$", "$5$$", "$6$rounds=1$s$x", "$2y$31$x", "{SHA}", "$$$"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stored string) {
		if right, _ := matchesHtpasswd(stored, "nobody's password"); right {
			t.Errorf("%q matches", stored)
		}
	})
}

func TestRules(t *testing.T) {
	const settings = `
sharedsecret: s3cret
permissive_acl: %v
external_auth:
  sharedsecret:
    '*': [all]
    j.doe: [exact]
    'web*': [glob]
    steve|admin.*: [regex]
    ops%%: {web1: [group]}
`
	b := open(t, settings, false)
	for name, want := range map[string]string{
		"j.doe": "['exact']", "jxdoe": "['all']", "webmaster": "['glob']", "steve": "['regex']", "admin2": "['regex']",
		"steven": "['all']", "ops%": "['all']", "ops": "['all']",
	} {
		if got := value.Repr(value.ListOf(b.Rules(testenv.Must(verify(t, b, name, "s3cret"))(t))...)); got != want {
			t.Errorf("%s has %s, want %s", name, got, want)
		}
	}
	member := Account{Backend: "sharedsecret", Name: "j.doe", Groups: []string{"ops"}, Granted: []value.Value{value.String("granted")}}
	if got := value.Repr(value.ListOf(open(t, settings, true).Rules(member)...)); got != "['exact', {'web1': ['group']}, 'all', 'granted']" {
		t.Errorf("with permissive_acl: %s", got)
	}
	if member.Backend = "rest"; b.Rules(member) != nil || len(b.AllRules()) != 5 {
		t.Errorf("a removed backend gives %v, and all rules are %v", b.Rules(member), b.AllRules())
	}
	wantRefused(t, b, "ann", "s3cre")
	if _, err := b.Verify(t.Context(), "pam", "ann", "s3cret"); !errors.Is(err, ErrRefused) {
		t.Errorf("a backend that is not set up gives %v", err)
	}
}

func TestBadSettings(t *testing.T) {
	const ldap = "\nexternal_auth: {ldap: {}}\nauth.ldap.basedn: dc=x\nauth.ldap.filter: uid={{ username }}"
	for settings, want := range map[string]string{
		"external_auth: {yubico: {}}":                                 "not a backend",
		"external_auth: {file: [ann]}":                                "must be a mapping",
		"external_auth: {file: {}}":                                   "^filename: must be set",
		"external_auth: {file: {^filename: /x, ^hashtyp: md5}}":       "^hashtype",
		"external_auth: {file: {^filename: /x, ^hashtype: crc}}":      "not 'crc'",
		"external_auth: {file: {^filename: /x, ^filetype: htdigest}}": "^realm",
		"external_auth: {file: {^filename: /x, ^password_field: 1}}":  "must differ",
		"external_auth: {sharedsecret: {}}":                           "needs the setting",
		"external_auth: {rest: {^url: 'ftp://x'}}":                    "https://",
		"auth.pam.helper: nowhere\nexternal_auth: {pam: {}}":          "full path",
		"permissive_acl: 'False'":                                     "True or False",
		"auth.ldap.binddn: cn=admin" + ldap:                           "must hold {{ username }}",
		"auth.ldap.binddn: cn={{ username|lower }}" + ldap:            "no Jinja",
		"auth.ldap.group_filter: (a=b" + ldap:                         "not an LDAP filter",
		"auth.ldap.uri: http://x" + ldap:                              "ldaps://",
		"auth.ldap.auth_by_group_membership_only: true" + ldap:        "without a password",
	} {
		_, err := load(t, settings)
		testenv.WantError(t, err, "master:1", want)
	}
}

func TestREST(t *testing.T) {
	const password = "a&b=c d"
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch name := r.PostFormValue("username"); {
		case r.PostFormValue("password") != password:
			w.WriteHeader(http.StatusUnauthorized)
		case name == "moved":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		default:
			fmt.Fprint(w, map[string]string{"ann": `["@jobs"]`, "no": `{"ok": false}`, "page": "<p>" + password, "big": strings.Repeat(" ", maxAnswer+1)}[name])
		}
	}))
	defer service.Close()
	b := open(t, "external_auth: {rest: {^url: '%s', ann: [test.ping]}}", service.URL)
	if got := value.Repr(value.ListOf(b.Rules(testenv.Must(verify(t, b, "ann", password))(t))...)); got != "['test.ping', '@jobs']" {
		t.Errorf("ann has %s", got)
	}
	wantAccount(t, b, "bob", password, "bob []")
	wantRefused(t, b, "ann", "a")
	for name, cause := range map[string]string{"moved": "307", "no": "JSON list", "page": "JSON list", "big": "1 MiB"} {
		wantFault(t, b, name, password, cause)
	}
}
