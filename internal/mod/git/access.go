package git

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/brine-cm/brine/internal/source"
)

type identityArg struct {
	Identity []string `arg:"identity" doc:"Private SSH keys to try, as paths or salt:// addresses."`
}

type accessArgs struct {
	identityArg
	HTTPSUser string `arg:"https_user" doc:"The user for an https:// remote."`
	HTTPSPass string `arg:"https_pass" doc:"That user's password."`
}

// Secrets reach git through its environment, which other users cannot read as they can a command line.
const credentialHelper = `!f() { test "$1" != get || printf 'username=%s\npassword=%s\n' "$BRINE_GIT_USER" "$BRINE_GIT_PASS"; }; f`

// login prepares the credentials, and returns the address without its password.
func (r *repository) login(address string, a accessArgs) string {
	r.useKeys(a.Identity)
	parsed, err := url.Parse(address)
	isWeb := strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
	switch {
	case a.HTTPSUser+a.HTTPSPass != "" && !strings.HasPrefix(address, "https://"):
		r.fail(errors.New("Basic Auth only supported for HTTPS"))
		return address
	case !isWeb:
		return address
	case err != nil:
		r.fail(errors.New("the repository's address is not a valid URL"))
		return ""
	}
	user, password := a.HTTPSUser, a.HTTPSPass
	if embedded, has := parsed.User.Password(); has && user == "" {
		user, password = parsed.User.Username(), embedded
	}
	if user+password == "" {
		return address
	}
	if strings.ContainsAny(user+password, "\n\x00") {
		r.fail(errors.New("https_user and https_pass cannot hold a line break"))
	}
	// Only this server gets them, not a submodule's. The empty value stops other helpers from storing them.
	setting := "credential." + parsed.Scheme + "://" + parsed.Host + ".helper="
	r.options = append(r.options, "-c", setting, "-c", setting+credentialHelper)
	r.env = append(r.env, "BRINE_GIT_USER="+user, "BRINE_GIT_PASS="+password)
	parsed.User = nil
	return parsed.String()
}

// useKeys has ssh offer these keys. One from the file server is on disk only while ssh runs, and belongs to ssh's user.
func (r *repository) useKeys(identities []string) {
	if len(identities) == 0 {
		return
	}
	var prepare, options strings.Builder
	for i, identity := range identities {
		variable := fmt.Sprint("BRINE_GIT_KEY", i)
		if !strings.HasPrefix(identity, "salt://") {
			r.env = append(r.env, variable+"="+identity)
			fmt.Fprintf(&options, ` -i "$%s"`, variable)
			continue
		}
		key, err := source.Read(r.ctx, r.h, identity, source.Options{})
		r.fail(err)
		r.env = append(r.env, variable+"="+strings.ReplaceAll(string(key), "\r\n", "\n"))
		fmt.Fprintf(&prepare, `printf '%%s\n' "$%s" >"$keys/%d"; `, variable, i)
		fmt.Fprintf(&options, ` -i "$keys/%d"`, i)
	}
	r.env = append(r.env, "GIT_SSH_VARIANT=ssh",
		`GIT_SSH_COMMAND=f() { umask 077; keys=$(mktemp -d) || exit; trap 'rm -rf "$keys"' EXIT; trap exit HUP INT PIPE TERM; `+prepare.String()+
			`ssh -oBatchMode=yes -oIdentitiesOnly=yes -oStrictHostKeyChecking=accept-new`+options.String()+` "$@"; }; f`)
}

// withoutPassword returns an address as login does.
func withoutPassword(address string) string {
	if parsed, err := url.Parse(address); err == nil && strings.HasPrefix(parsed.Scheme, "http") {
		if _, has := parsed.User.Password(); has {
			parsed.User = nil
			return parsed.String()
		}
	}
	return address
}
