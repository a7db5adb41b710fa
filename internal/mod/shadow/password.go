package shadow

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/random"
)

// Unset is the hash of an account that never had a password. Put before a hash, it locks the password.
const Unset = "!"

var defaultHash = decl.Query[decl.NoArgs, string]{
	Name: "shadow.default_hash",
	Doc:  "Return the hash of an account that has no password yet.",
	Run:  func(context.Context, decl.Reader, decl.NoArgs) (string, error) { return Unset, nil },
}

type genArgs struct {
	Password  string `arg:"password,required" doc:"The password."`
	Salt      string `arg:"crypt_salt" doc:"The salt. By default, a random one."`
	Algorithm string `arg:"algorithm" default:"sha512" doc:"sha512, sha256 or md5."`
}

var genPassword = decl.Query[genArgs, string]{
	Name: "shadow.gen_password",
	Doc:  "Hash a password.",
	Run: func(_ context.Context, _ decl.Reader, a genArgs) (string, error) {
		return random.ShadowHash(decl.Some(a.Password), a.Salt, a.Algorithm)
	},
}

// Hash returns current if that is a hash of password, and otherwise a new hash.
func Hash(password, current string) (string, error) {
	if parts := strings.Split(current, "$"); len(parts) == 4 {
		algorithm := map[string]string{"1": "md5", "5": "sha256", "6": "sha512"}[parts[1]]
		if again, err := random.ShadowHash(decl.Some(password), parts[2], algorithm); err == nil && again == current {
			return current, nil
		}
	}
	return random.ShadowHash(decl.Some(password), "", "sha512")
}

type setArgs struct {
	nameArgs
	Password   string `arg:"password,required" doc:"The hash."`
	UseUsermod bool   `arg:"use_usermod" doc:"Has no effect: usermod would show the hash in the process list."`
	rootArgs
}

var setPassword = decl.Action[setArgs, decl.Result]{
	Name: "shadow.set_password",
	Doc:  "Set a user's password hash.",
	Run: func(ctx context.Context, w decl.Writer, a setArgs) (decl.Result, error) {
		return Answer(w, SetPassword(ctx, w, a.Name, a.Password))
	},
}

const separators = ":\r\n\x00"

// CheckHash refuses what cannot be a field of /etc/shadow.
func CheckHash(hash string) error {
	if strings.ContainsAny(hash, separators) {
		return errors.New("a password hash cannot hold a colon or a line break")
	}
	return nil
}

// SetPassword stores a hash, which it keeps off the command line.
func SetPassword(ctx context.Context, w decl.Writer, name, hash string) error {
	if strings.ContainsAny(name, separators) {
		return fmt.Errorf("%q is not a user's name", name)
	}
	if err := CheckHash(hash); err != nil {
		return err
	}
	return run(ctx, w, "chpasswd", []string{"--encrypted"}, strings.NewReader(name+":"+hash+"\n"))
}

// DeletePassword lets a user log in without a password.
func DeletePassword(ctx context.Context, w decl.Writer, name string) error {
	return Run(ctx, w, "passwd", name, "-d")
}

// Lock disables a password, and keeps its hash.
func Lock(ctx context.Context, w decl.Writer, name string) error {
	return Run(ctx, w, "usermod", name, "--lock")
}

// Unlock undoes Lock. It refuses to leave an account without a password.
func Unlock(ctx context.Context, w decl.Writer, name string) error {
	if entry, _, _ := w.ShadowNamed(name); entry.Password == Unset {
		return refusal{fmt.Errorf("%s has no password to unlock", name)}
	}
	return Run(ctx, w, "usermod", name, "--unlock")
}

func passwordAction(name, doc string, act func(context.Context, decl.Writer, string) error) decl.Def {
	return &decl.Action[userArgs, decl.Result]{Name: name, Doc: doc, Run: func(ctx context.Context, w decl.Writer, a userArgs) (decl.Result, error) {
		return Answer(w, act(ctx, w, a.Name))
	}}
}
