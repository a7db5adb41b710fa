package ssh

import (
	"cmp"
	"context"
	"errors"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

const (
	keyRemoved    = "Key removed"
	keyNotPresent = "Key not present"
)

type userArgs struct {
	User string `arg:"user,required" doc:"The user whose keys these are."`
}

type authFileArgs struct {
	Config string `arg:"config" default:".ssh/authorized_keys" doc:"The file, relative to the user's home. %u is the user and %h the home."`
}

func (a authFileArgs) open(h decl.Reader, user string) (*file, error) {
	return openFile(h, user, cmp.Or(a.Config, ".ssh/authorized_keys"))
}

// openIfUser treats a user who does not exist as one without keys.
func (a authFileArgs) openIfUser(h decl.Reader, user string) (*file, error) {
	f, err := a.open(h, user)
	if errors.Is(err, errNoUser) {
		return f, nil
	}
	return f, err
}

type authKeysArgs struct {
	Users []string `arg:"user" doc:"A user, or a list of them. By default, all."`
	authFileArgs
	hashArgs
}

var authKeys = decl.Query[authKeysArgs, *value.Map]{
	Name: "ssh.auth_keys",
	Doc:  "Return one user's authorized keys, or those of several by user.",
	Run: func(_ context.Context, h decl.Reader, a authKeysArgs) (*value.Map, error) {
		if len(a.Users) == 1 {
			return a.describe(h, a.Users[0])
		}
		return byUser(h, a.Users, func(user string) (*value.Map, error) { return a.describe(h, user) })
	},
}

// byUser describes the users, or else all, and leaves out those with nothing. One user's broken file does not hide the rest.
func byUser(h decl.Reader, users []string, describe func(user string) (*value.Map, error)) (*value.Map, error) {
	everyone := len(users) == 0
	if everyone {
		all, err := h.Users()
		if err != nil {
			return nil, err
		}
		for _, u := range all {
			users = append(users, u.Name)
		}
	}
	described := value.NewMap()
	for _, user := range users {
		switch keys, err := describe(user); {
		case err != nil && everyone:
			h.Log.Warn("a user's keys were skipped", "user", user, "error", err)
		case err != nil:
			return nil, err
		case keys.Len() > 0:
			described.Set(user, keys)
		}
	}
	return described, nil
}

func (a authKeysArgs) describe(h decl.Reader, user string) (*value.Map, error) {
	f, err := a.openIfUser(h, user)
	if err != nil {
		return nil, err
	}
	keys := value.NewMap()
	for _, k := range f.authKeys() {
		fingerprint, err := a.fingerprint(k.key)
		if err != nil {
			return nil, err
		}
		if fingerprint != "" {
			keys.Set(k.key, value.MapOf("enc", k.enc, "comment", k.comment, "options", k.optionList(), "fingerprint", fingerprint))
		}
	}
	return keys, nil
}

type keyArgs struct {
	userArgs
	Key string `arg:"key,required" doc:"The key, in base64."`
}

type lineArgs struct {
	Enc     string   `arg:"enc" default:"ssh-rsa" doc:"The key's type."`
	Comment string   `arg:"comment" doc:"The comment after the key."`
	Options []string `arg:"options" doc:"The options before the key."`
}

type setKeyArgs struct {
	keyArgs
	lineArgs
	authFileArgs
	CacheKeys value.Value `arg:"cache_keys" doc:"Has no effect, as in Salt."`
	hashArgs
}

var checkKey = decl.Query[setKeyArgs, status]{
	Name: "ssh.check_key",
	Doc:  "Say what authorizing a key would take: add, update or exists.",
	Run: func(_ context.Context, h decl.Reader, a setKeyArgs) (status, error) {
		f, err := a.openIfUser(h, a.User)
		return f.setKey(newAuthKey(a.Options, a.Enc, a.Key, a.Comment)), err
	},
}

var setAuthKey = decl.Action[setKeyArgs, string]{
	Name: "ssh.set_auth_key",
	Doc:  "Authorize a key. The result is new, replace, no change, fail or Invalid public key.",
	Run: func(_ context.Context, w decl.Writer, a setKeyArgs) (string, error) {
		k := newAuthKey(a.Options, a.Enc, a.Key, a.Comment)
		if err := k.check(); err != nil {
			w.Log.Error(err.Error())
			return "Invalid public key", nil
		}
		return a.authorize(w, a.User, k)
	},
}

func (a authFileArgs) authorize(w decl.Writer, user string, keys ...authKey) (string, error) {
	defer w.TakeTurn("ssh")()
	f, err := a.open(w.Reader(), user)
	if errors.Is(err, errNoUser) {
		w.Log.Error(err.Error())
		return "fail", nil
	}
	if err != nil {
		return "", err
	}
	switch f.setKeys(keys) {
	case toAdd:
		return "new", f.save(w)
	case toUpdate:
		return "replace", f.save(w)
	default:
		return "no change", nil
	}
}

type rmKeyArgs struct {
	keyArgs
	authFileArgs
	hashArgs
}

var rmAuthKey = decl.Action[rmKeyArgs, string]{
	Name: "ssh.rm_auth_key",
	Doc:  "Remove an authorized key.",
	Run: func(_ context.Context, w decl.Writer, a rmKeyArgs) (string, error) {
		return a.revoke(w, a.User, authKey{key: a.Key})
	},
}

func (a authFileArgs) revoke(w decl.Writer, user string, keys ...authKey) (string, error) {
	defer w.TakeTurn("ssh")()
	f, err := a.openIfUser(w.Reader(), user)
	if err != nil || len(f.removeKeys(keys...)) == 0 {
		return keyNotPresent, err
	}
	return keyRemoved, f.save(w)
}

type sourceArgs struct {
	userArgs
	Source string `arg:"source,required" doc:"A file of keys, in the format of authorized_keys."`
	authFileArgs
	SaltEnv string `arg:"saltenv" doc:"The source's environment."`
	hashArgs
}

var checkKeyFile = decl.Query[sourceArgs, *value.Map]{
	Name: "ssh.check_key_file",
	Doc:  "Say for each key in a file what authorizing it would take.",
	Run: func(ctx context.Context, h decl.Reader, a sourceArgs) (*value.Map, error) {
		keys, err := readKeys(ctx, h, a.Source, a.SaltEnv)
		if err != nil {
			return nil, err
		}
		f, err := a.openIfUser(h, a.User)
		statuses := value.NewMap()
		for _, k := range keys {
			statuses.Set(k.key, value.String(f.setKey(k)))
		}
		return statuses, err
	},
}

var setAuthKeyFromFile = decl.Action[sourceArgs, string]{
	Name: "ssh.set_auth_key_from_file",
	Doc:  "Authorize the keys in a file.",
	Run: func(ctx context.Context, w decl.Writer, a sourceArgs) (string, error) {
		keys, err := readKeys(ctx, w.Reader(), a.Source, a.SaltEnv)
		if err != nil {
			return "", err
		}
		return a.authorize(w, a.User, keys...)
	},
}

var rmAuthKeyFromFile = decl.Action[sourceArgs, string]{
	Name: "ssh.rm_auth_key_from_file",
	Doc:  "Remove the authorized keys that a file lists.",
	Run: func(ctx context.Context, w decl.Writer, a sourceArgs) (string, error) {
		keys, err := readKeys(ctx, w.Reader(), a.Source, a.SaltEnv)
		if err != nil {
			return "", err
		}
		return a.revoke(w, a.User, keys...)
	},
}
