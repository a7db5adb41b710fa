package gitfs

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

const maxComplaint = 4096

func (r *remote) connectSSH(ctx context.Context) (_ session, err error) {
	address := r.origin.address(22)
	settings, err := r.sshSettings(address)
	if err != nil {
		return nil, err
	}
	conn, hangUp, err := dialFor(ctx, address)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = hangUp()
		}
	}()
	client, channels, requests, err := ssh.NewClientConn(conn, address, settings)
	if err != nil {
		return nil, err
	}
	command, err := ssh.NewClient(client, channels, requests).NewSession()
	if err != nil {
		return nil, err
	}
	in, err1 := command.StdoutPipe()
	out, err2 := command.StdinPipe()
	stderr, err3 := command.StderrPipe()
	path := r.origin.Path
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	} else if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if err := errors.Join(err1, err2, err3, command.Start("git-upload-pack '"+strings.ReplaceAll(path, "'", `'\''`)+"'")); err != nil {
		return nil, err
	}
	return &stream{in: in, out: out, close: hangUp, complaint: func() string {
		text, _ := io.ReadAll(io.LimitReader(stderr, maxComplaint))
		return string(text)
	}}, nil
}

// sshSettings reads the keys anew for each fetch, so that they can be replaced without a restart.
func (r *remote) sshSettings(address string) (*ssh.ClientConfig, error) {
	me, err := user.Current()
	if err != nil {
		me = &user.User{} // the URL and the settings may say all that is needed
	}
	dir := filepath.Join(cmp.Or(os.Getenv("HOME"), me.HomeDir, "/"), ".ssh")
	keys, err := r.privateKeys(dir)
	if err != nil {
		return nil, err
	}
	own := filepath.Join(dir, "known_hosts")
	check, err := knownhosts.New(slices.DeleteFunc([]string{own, "/etc/ssh/ssh_known_hosts"}, func(name string) bool { return !exists(name) })...)
	if err != nil {
		return nil, err
	}
	return &ssh.ClientConfig{
		User: cmp.Or(r.origin.User, me.Username), Auth: []ssh.AuthMethod{ssh.PublicKeys(keys...)}, HostKeyAlgorithms: knownAlgorithms(check, address),
		HostKeyCallback: func(host string, remote net.Addr, key ssh.PublicKey) error {
			err := check(host, remote, key)
			if mismatch, ok := errors.AsType[*knownhosts.KeyError](err); ok && len(mismatch.Want) == 0 {
				return fmt.Errorf("the host key %s is unknown; check it, and add it to %s", ssh.FingerprintSHA256(key), own)
			} else if ok {
				return fmt.Errorf("the host key %s is not the one at %s:%d", ssh.FingerprintSHA256(key), mismatch.Want[0].Filename, mismatch.Want[0].Line)
			}
			return err
		},
	}, nil
}

// knownAlgorithms puts first the kinds of key that are on file for a host, which a failed check lists.
func knownAlgorithms(check ssh.HostKeyCallback, address string) (algorithms []string) {
	stranger, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	if mismatch, ok := errors.AsType[*knownhosts.KeyError](check(address, &net.TCPAddr{}, stranger)); ok {
		for _, known := range mismatch.Want {
			if kind := known.Key.Type(); kind == ssh.KeyAlgoRSA {
				algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
			} else {
				algorithms = append(algorithms, kind)
			}
		}
	}
	return append(algorithms, ssh.SupportedAlgorithms().HostKeys...)
}

// privateKeys returns privkey, or else those of the user's usual keys that can be read.
func (r *remote) privateKeys(dir string) (keys []ssh.Signer, _ error) {
	if r.PrivKey != "" {
		key, err := readKey(r.PrivKey, r.Passphrase)
		if err != nil {
			return nil, fmt.Errorf("privkey cannot be used: %w", err)
		}
		return []ssh.Signer{key}, nil
	}
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		if key, err := readKey(filepath.Join(dir, name), r.Passphrase); err == nil {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("privkey is not set, and %s has no usable key", dir)
	}
	return keys, nil
}

func readKey(name, passphrase string) (ssh.Signer, error) {
	if strings.Contains(name, "PRIVATE KEY") {
		return nil, errors.New("it must be the name of a file, not the key itself")
	}
	encoded, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	key, err := ssh.ParsePrivateKey(encoded)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked && passphrase != "" {
		return ssh.ParsePrivateKeyWithPassphrase(encoded, []byte(passphrase))
	}
	return key, err
}
