package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

var (
	errNoKeys      = errors.New("Unable to receive remote host keys")
	errFingerprint = errors.New("Remote host public keys found but none of their fingerprints match the one you have provided")
)

type hostFileArgs struct {
	Config string `arg:"config" doc:"The file, relative to the user's home. By default .ssh/known_hosts, or /etc/ssh/ssh_known_hosts without a user."`
}

func (a hostFileArgs) config(user string) string {
	if user == "" {
		return cmp.Or(a.Config, "/etc/ssh/ssh_known_hosts")
	}
	return cmp.Or(a.Config, ".ssh/known_hosts")
}

type portArgs struct {
	Port int `arg:"port" doc:"The host's port. By default, 22."`
}

type encArgs struct {
	Enc string `arg:"enc" doc:"The key's type."`
}

type scanArgs struct {
	Hash    bool `arg:"hash_known_hosts" default:"true" doc:"Hash the host's name."`
	Timeout int  `arg:"timeout" default:"5" doc:"How many seconds to wait for the host."`
	hashArgs
}

// scan asks a host for its keys.
func (a scanArgs) scan(ctx context.Context, h decl.Reader, hostname string, port int, enc string) (keys []knownHost, err error) {
	name, err := hostName(hostname, port)
	if err != nil {
		return nil, err
	}
	if _, err := h.LookPath("ssh-keyscan"); err != nil {
		return nil, errors.New("ssh-keyscan is not installed; it is in the package openssh-client or openssh-clients")
	}
	args := []string{"ssh-keyscan", "-p", strconv.Itoa(cmp.Or(port, sshPort)), "-T", strconv.Itoa(cmp.Or(a.Timeout, 5))}
	if enc != "" {
		args = append(args, "-t", keyType(enc))
	}
	exit, err := h.Probe(ctx, host.Command{Args: append(args, "--", hostname)})
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(exit.Stdout) {
		if k, ok := parseKnownHost(line); ok {
			k.Hosts = a.written(name)
			if k.Fingerprint, err = a.fingerprint(k.Key); err != nil {
				return nil, err
			}
			keys = append(keys, k)
		}
	}
	if reason := strings.TrimSpace(exit.Stderr); len(keys) == 0 && reason != "" {
		return nil, fmt.Errorf("%w: %s", errNoKeys, reason)
	} else if len(keys) == 0 {
		return nil, errNoKeys
	}
	// They arrive in any order.
	slices.SortFunc(keys, func(a, b knownHost) int { return strings.Compare(a.Enc, b.Enc) })
	return keys, nil
}

func (a scanArgs) written(name string) string {
	if a.Hash {
		return hashed(name)
	}
	return name
}

// wantedHost says which key a host should be known by.
type wantedHost struct {
	Fingerprint string `arg:"fingerprint" doc:"The fingerprint that the host's key must have."`
	Key         string `arg:"key" doc:"The host's key, in base64. Without it, the host is asked."`
	portArgs
	encArgs
	hostFileArgs
	scanArgs
}

func (a wantedHost) check() error {
	if a.Key == "" {
		return nil
	}
	if !isKeyType(keyType(a.Enc)) {
		return fmt.Errorf("key needs enc to give its type, such as ssh-ed25519, but that is %q", a.Enc)
	}
	if strings.ContainsFunc(a.Key, unicode.IsSpace) {
		return fmt.Errorf("%w: key must be one word, without its type or a comment", errInvalidKey)
	}
	return nil
}

// warnings are about arguments that Salt lets pass, but that cannot be what was meant.
func (a wantedHost) warnings() *value.Map {
	switch fingerprint, _ := a.fingerprint(a.Key); {
	case a.Key != "" && fingerprint == "":
		return value.MapOf("warnings", []string{"key is not base64, so ssh will ignore it"})
	case a.Key != "" && a.Fingerprint != "" && normalFingerprint(a.Fingerprint) != fingerprint:
		return value.MapOf("warnings", []string{"fingerprint is not that of key, and is ignored"})
	}
	return nil
}

func (a wantedHost) accepts(k knownHost) bool {
	if a.Key != "" {
		return a.Key == k.Key
	}
	return a.Fingerprint == "" || normalFingerprint(a.Fingerprint) == k.Fingerprint
}

// hostRecord is what a known_hosts file says about one host.
type hostRecord struct {
	*file
	name   string
	stored []knownHost
	status status
}

// find gives errNoUser together with a record that can be used.
func (a wantedHost) find(h decl.Reader, user, hostname string) (r hostRecord, err error) {
	if r.name, err = hostName(hostname, a.Port); err != nil {
		return r, err
	}
	r.status = toAdd
	if r.file, err = openFile(h, user, a.config(user)); err != nil {
		return r, err
	}
	r.stored, err = r.knownHosts(r.name, a.hashArgs)
	if slices.ContainsFunc(r.stored, func(k knownHost) bool { return a.accepts(k) && k.hasType(a.Enc) }) {
		r.status = exists
	} else if len(r.stored) > 0 {
		r.status = toUpdate
	}
	return r, err
}

// learn replaces the host's keys with the given one, or with those that the host offers and the fingerprint vouches for.
func (a wantedHost) learn(ctx context.Context, w decl.Writer, r hostRecord, hostname string) (keys []knownHost, err error) {
	if a.Key != "" {
		keys = []knownHost{{Hosts: hostname, Enc: keyType(a.Enc), Key: a.Key}}
		if a.Port != sshPort {
			keys[0].Port = a.Port
		}
	} else {
		if keys, err = a.scan(ctx, w.Reader(), hostname, a.Port, a.Enc); err != nil {
			return nil, err
		}
		if keys = slices.DeleteFunc(keys, func(k knownHost) bool { return !a.accepts(k) }); len(keys) == 0 {
			return nil, errFingerprint
		}
	}
	return keys, r.update(w, func() error {
		r.removeHost(r.name, a.Enc)
		for _, k := range keys {
			if a.Key != "" {
				k.Hosts = a.written(r.name)
			}
			r.add(k.Hosts + " " + k.Enc + " " + k.Key)
		}
		return r.save(w)
	})
}
