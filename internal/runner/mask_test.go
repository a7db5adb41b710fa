package runner

import (
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/secret"
	"github.com/brine-cm/brine/internal/value"
)

func TestSettingsAreMasked(t *testing.T) {
	for _, c := range []struct {
		name  string
		given any
		want  string // # is the mask
	}{
		{"auth.ldap.bindpw", "x", "'#'"},
		{"sharedsecret", "x", "'#'"},
		{"mysql.pass", 1234, "'#'"},
		{"s3.keyid", "x", "'#'"},
		{"vault", value.MapOf("auth", value.MapOf("method", "token", "token", "x")), "{'auth': {'method': 'token', 'token': '#'}}"},
		{"credentials", value.MapOf("a", value.Strings([]string{"x"})), "{'a': ['#']}"},
		{"gitfs_remotes", value.MapOf("https://u:p@/ss@git.test/r", value.MapOf("password", "x")), "{'https://#@git.test/r': {'password': '#'}}"},
		{"remote", "git@git.test:r.git", "'git@git.test:r.git'"},
		{"remote", "main https://tok@git.test/r", "'main https://#@git.test/r'"},
		{"dsn", "u:p@tcp(db)/salt", "'u:#@tcp(db)/salt'"},
		{"dsn", `host=db password = 'a \' b' user=u`, "'host=db password = # user=u'"},
		{"url", "https://a.test/?access_token=x", "'https://a.test/?access_token=#'"},
		{"slack.hook", "https://a.test/x", "'#'"},
		{"webhook_url", "/hook", "'/hook'"},
		{"blob", "-----BEGIN RSA PRIVATE KEY-----\nx", "'#'"},
		{"token_expire", 60, "60"},
		{"max_pending_keys", 5, "5"},
		{"gitfs_password", "", "''"},
		{"nodegroups", value.MapOf("secrets", "G@a:b and L@c"), "{'secrets': 'G@a:b and L@c'}"},
		{"saltgui_templates", value.MapOf("up", value.MapOf("target", "G@os:Debian", "key", "u")), "{'up': {'target': 'G@os:Debian', 'key': 'u'}}"},
	} {
		got := value.Repr(maskSettings(value.MapOf(c.name, c.given)).Get(c.name))
		if want := strings.ReplaceAll(c.want, "#", secret.Mask); got != want {
			t.Errorf("%s is shown as %s, want %s", c.name, got, want)
		}
	}
}
