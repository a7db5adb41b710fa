package ssh

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1" //nolint:gosec // the format of known_hosts fixes it
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
)

const sshPort = 22

// knownHost is a line of known_hosts.
type knownHost struct {
	Hosts       string `value:"hostname"`
	Key         string `value:"key"`
	Enc         string `value:"enc"`
	Fingerprint string `value:"fingerprint,omitempty"`
	Port        int    `value:"port,omitempty"`
}

// parseKnownHost skips lines marked @cert-authority or @revoked, which do not give a host's key.
func parseKnownHost(line string) (k knownHost, ok bool) {
	words := strings.Fields(content(line))
	if len(words) < 3 || strings.HasPrefix(words[0], "@") {
		return k, false
	}
	return knownHost{Hosts: words[0], Enc: words[1], Key: words[2]}, true
}

// hasType reports whether the key is of the type that enc asks for, as every key is if it asks for none.
func (k knownHost) hasType(enc string) bool {
	return enc == "" || k.Enc == keyType(enc) || enc == "ecdsa" && strings.HasPrefix(k.Enc, "ecdsa-")
}

// isFor reports whether the line names the host, in clear or hashed. Patterns stand for other hosts too, and do not count.
func (k knownHost) isFor(name string) bool {
	if parts := strings.Split(k.Hosts, "|"); len(parts) == 4 {
		salt, err := base64.StdEncoding.DecodeString(parts[2])
		return err == nil && hashedWith(salt, name) == k.Hosts
	}
	return slices.Contains(strings.Split(strings.ToLower(k.Hosts), ","), name)
}

func hashed(name string) string {
	salt := make([]byte, sha1.Size)
	_, _ = rand.Read(salt) // it never fails
	return hashedWith(salt, strings.ToLower(name))
}

func hashedWith(salt []byte, name string) string {
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(name))
	return "|1|" + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// hostName returns a host as known_hosts names it.
func hostName(name string, port int) (string, error) {
	if name == "" || strings.ContainsAny(name, " \t\r\n\x00,*?!|/") || strings.ContainsAny(name[:1], "#@") {
		return "", fmt.Errorf("%q is not the name of one host", name)
	}
	if port != 0 && port != sshPort {
		name = fmt.Sprintf("[%s]:%d", name, port)
	}
	return strings.ToLower(name), nil
}

func (f *file) knownHosts(name string, hash hashArgs) (found []knownHost, err error) {
	for _, line := range f.lines {
		if k, ok := parseKnownHost(line); ok && k.isFor(name) {
			if k.Fingerprint, err = hash.fingerprint(k.Key); err != nil {
				return nil, err
			}
			found = append(found, k)
		}
	}
	return found, nil
}

// removeHost removes a host's keys of one type, or all, and returns the numbers of their lines.
func (f *file) removeHost(name, enc string) (numbers []int) {
	var kept []string
	for i, line := range f.lines {
		if k, ok := parseKnownHost(line); ok && k.isFor(name) && k.hasType(enc) {
			numbers = append(numbers, i+1)
		} else {
			kept = append(kept, line)
		}
	}
	f.lines = kept
	return numbers
}

// hashHosts gives each name a hashed line of its own. It leaves patterns, which cannot be hashed.
func (f *file) hashHosts() {
	old := f.lines
	f.lines = nil
	for _, line := range old {
		k, ok := parseKnownHost(line)
		if !ok || strings.ContainsAny(k.Hosts, "|*?!") {
			f.lines = append(f.lines, line)
			continue
		}
		for name := range strings.SplitSeq(k.Hosts, ",") {
			f.add(hashed(name) + strings.TrimPrefix(content(line), k.Hosts))
		}
	}
}

// saveWithBackup keeps the old content beside the file, and says so, as ssh-keygen does.
func (f *file) saveWithBackup(w decl.Writer, old []string) (string, error) {
	backup := file{path: f.path + ".old", fresh: f.fresh, lines: old}
	backup.fresh.Perm = 0o600
	if err := backup.save(w); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s updated.\nOriginal contents retained as %s", f.path, backup.path), f.save(w)
}

func (f *file) forget(w decl.Writer, name string) (string, error) {
	old, report := f.lines, ""
	for _, number := range f.removeHost(name, "") {
		report += fmt.Sprintf("# Host %s found: line %d\n", name, number)
	}
	if report == "" {
		return fmt.Sprintf("Host %s not found in %s", name, f.path), nil
	}
	saved, err := f.saveWithBackup(w, old)
	return report + saved, err
}
