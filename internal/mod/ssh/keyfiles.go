package ssh

import (
	"bytes"
	"cmp"
	"context"
	"encoding/pem"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

type hostKeysArgs struct {
	Dir     string `arg:"keydir" doc:"The folder of the keys. By default, /etc/ssh."`
	Private bool   `arg:"private" default:"true" doc:"Include the private keys."`
	Certs   bool   `arg:"certs" default:"true" doc:"Include the certificates."`
}

var hostKeys = decl.Query[hostKeysArgs, *value.Map]{
	Name: "ssh.host_keys",
	Doc:  "Return this machine's host keys, by type.",
	Run: func(_ context.Context, h decl.Reader, a hostKeysArgs) (*value.Map, error) {
		dir, keys := cmp.Or(a.Dir, "/etc/ssh"), value.NewMap()
		entries, err := h.ReadDir(dir)
		for _, entry := range entries {
			rest, isHosts := strings.CutPrefix(entry.Name(), "ssh_host_")
			kind, suffix, isKey := strings.Cut(rest, "_key")
			if wanted := suffix == ".pub" || suffix == "" && a.Private || suffix == "-cert.pub" && a.Certs; !isHosts || !isKey || !wanted {
				continue
			}
			text, err := h.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			keys.Set(kind+suffix, value.String(bytes.TrimSpace(text)))
		}
		return keys, err
	},
}

type userKeysArgs struct {
	Users   []string    `arg:"user" doc:"A user, or a list of them. By default, all."`
	Public  value.Value `arg:"pubfile" doc:"The public key's file, or False for none. By default, the usual ones."`
	Private value.Value `arg:"prvfile" doc:"The private key's file, or False for none. By default, the usual ones."`
}

func keyFiles(given value.Value, suffix string) []string {
	if name, ok := given.(value.String); ok && name != "" {
		return []string{string(name)}
	}
	if given == value.Bool(false) {
		return nil
	}
	return []string{"id_rsa" + suffix, "id_dsa" + suffix, "id_ecdsa" + suffix, "id_ed25519" + suffix}
}

var userKeys = decl.Query[userKeysArgs, *value.Map]{
	Name: "ssh.user_keys",
	Doc:  "Return users' own keys, by user and file.",
	Run: func(_ context.Context, h decl.Reader, a userKeysArgs) (*value.Map, error) {
		names := slices.Concat(keyFiles(a.Public, ".pub"), keyFiles(a.Private, ""))
		return byUser(h, a.Users, func(user string) (*value.Map, error) {
			u, found, err := h.UserNamed(user)
			if !found {
				return nil, err
			}
			return readKeyFiles(h, filepath.Join(u.Home, ".ssh"), names)
		})
	},
}

func readKeyFiles(h decl.Reader, dir string, names []string) (*value.Map, error) {
	keys := value.NewMap()
	for _, path := range names {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if text, err := h.ReadGuarded(path); err == nil {
			keys.Set(filepath.Base(path), value.String(bytes.TrimSpace(text)))
		} else if !host.IsAbsent(err) {
			return nil, err
		}
	}
	return keys, nil
}

type keyFileArgs struct {
	Path string `arg:"key,required" doc:"The private key's file."`
}

var keyIsEncrypted = decl.Query[keyFileArgs, bool]{
	Name: "ssh.key_is_encrypted",
	Doc:  "Report whether a private key needs a passphrase.",
	Run: func(_ context.Context, h decl.Reader, a keyFileArgs) (bool, error) {
		text, err := h.ReadGuarded(a.Path)
		if err != nil {
			return false, err
		}
		if !bytes.Contains(text, []byte("PRIVATE KEY-----")) {
			return false, fmt.Errorf("%s is not a private key", a.Path)
		}
		if block, _ := pem.Decode(text); block != nil && block.Type == "OPENSSH PRIVATE KEY" {
			const withoutCipher = "openssh-key-v1\x00\x00\x00\x00\x04none"
			return !bytes.HasPrefix(block.Bytes, []byte(withoutCipher)), nil
		}
		return bytes.Contains(text, []byte(",ENCRYPTED")) || bytes.Contains(text, []byte("BEGIN ENCRYPTED")), nil
	},
}
