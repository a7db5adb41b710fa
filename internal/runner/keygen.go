package runner

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/value"
)

type keySize struct {
	Bits int `arg:"keysize" default:"2048" doc:"Has no effect, because an ed25519 key has one size."`
}

type genArgs struct {
	ID string `arg:"id_" doc:"Has no effect, because a key holds no name."`
	keySize
}

type genAcceptArgs struct {
	ID string `arg:"id_,required" doc:"The minion's id."`
	keySize
	Force bool `arg:"force" doc:"Replace an accepted or rejected key."`
}

type genKeysArgs struct {
	Dir  string `arg:"keydir,required" doc:"The folder, as an absolute path."`
	Name string `arg:"keyname,required" doc:"The files' name, to which .pem and .pub are added."`
	keySize
	User string `arg:"user,unsupported" doc:"The files' owner."`
}

// newPair marks the private key as a secret, so that it is masked wherever a template or a result takes it.
func (s *Services) newPair() (ed25519.PublicKey, *value.Map, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	text := identity.PrivatePEM(private)
	s.Config.Secrets.Add(text)
	return public, value.MapOf("priv", text, "pub", identity.PublicPEM(public)), nil
}

func (s *Services) generate(context.Context, decl.Reader, genArgs) (*value.Map, error) {
	_, pair, err := s.newPair()
	return pair, err
}

func (s *Services) generateAndAccept(ctx context.Context, _ decl.Writer, a genAcceptArgs) (*value.Map, error) {
	if err := identity.CheckMinionID(a.ID); err != nil {
		return nil, err
	}
	public, pair, err := s.newPair()
	if err != nil {
		return nil, err
	}
	switch kept, err := s.Dispatcher.SeedKey(ctx, identity.Peer{ID: a.ID, Key: public}, a.Force); {
	case err != nil:
		return nil, err
	case kept == identity.Rejected:
		return nil, fmt.Errorf("the key of %s was rejected; delete it, or set force", a.ID)
	case kept == identity.Accepted:
		return value.NewMap(), nil
	}
	return pair, nil
}

func generateFiles(_ context.Context, _ decl.Writer, a genKeysArgs) (string, error) {
	if !filepath.IsAbs(a.Dir) || a.Name != filepath.Base(a.Name) || !filepath.IsLocal(a.Name) || a.Name == "." {
		return "", errors.New("keydir must be an absolute path, and keyname a file's name")
	}
	stem := filepath.Join(a.Dir, a.Name)
	for _, path := range []string{stem + ".pem", stem + ".pub"} {
		if _, err := os.Lstat(path); err == nil {
			return "", fmt.Errorf("%s exists already", path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	key, err := identity.LoadKey(stem + ".pem")
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(stem+".pub", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(identity.PublicPEM(identity.Public(key)))
	return identity.Fingerprint(identity.Public(key)), errors.Join(err, file.Close())
}
