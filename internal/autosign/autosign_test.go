package autosign

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

type file struct {
	name, text string
	mode       os.FileMode
	age        time.Duration
}

func newPeer(t *testing.T) identity.Peer {
	return identity.Peer{ID: "web1", Key: identity.Public(testenv.Must(identity.LoadKey(filepath.Join(t.TempDir(), "key")))(t))}
}

func newMaster(t *testing.T, files ...file) *config.Master {
	dir := t.TempDir()
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		testenv.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		testenv.Check(t, os.WriteFile(path, []byte(f.text), 0o600))
		testenv.Check(t, os.Chmod(path, 0o600|f.mode))
		testenv.Check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-f.age)))
	}
	c := &config.Master{AutosignFile: dir + "/sign", AutorejectFile: dir + "/reject", AutosignGrainsDir: dir + "/grains", AutosignMinutes: 120}
	c.PKIDir = dir
	return c
}

func TestDecide(t *testing.T) {
	peer := newPeer(t)
	own, other := identity.PublicPEM(peer.Key), identity.PublicPEM(newPeer(t).Key)
	for name, test := range map[string]struct {
		files                  []file
		grains                 *value.Map
		autoAccept, permissive bool
		want                   identity.Status
		fault                  string
	}{
		"no rules":           {want: identity.Pending},
		"exact, BOM, CRLF":   {files: []file{{name: "sign", text: "\ufeffweb1 \r\n"}}, want: identity.Accepted},
		"glob":               {files: []file{{name: "sign", text: "db1\n*1\n"}}, want: identity.Accepted},
		"regular expression": {files: []file{{name: "sign", text: `web\d+`}}, want: identity.Accepted},
		"part of the id":     {files: []file{{name: "sign", text: "web\n# web1\n\nx|eb1\n"}}, want: identity.Pending},
		"open to all":        {files: []file{{name: "sign", text: "*", mode: 0o002}}, permissive: true, want: identity.Pending, fault: "chmod"},
		"open to the group":  {files: []file{{name: "sign", text: "*", mode: 0o020}}, want: identity.Pending, fault: "chmod"},
		"permitted group":    {files: []file{{name: "sign", text: "*", mode: 0o020}}, permissive: true, want: identity.Accepted},
		"rejection wins":     {files: []file{{name: "sign", text: "*"}, {name: "reject", text: "web*"}}, autoAccept: true, want: identity.Rejected},
		"unusable rejection": {files: []file{{name: "reject", text: "web*", mode: 0o002}}, autoAccept: true, want: identity.Pending, fault: "chmod"},
		"ticket":             {files: []file{{name: "minions_autosign/web1", age: time.Hour}}, want: identity.Accepted},
		"expired ticket":     {files: []file{{name: "minions_autosign/web1", age: 3 * time.Hour}}, want: identity.Pending, fault: "autosign_timeout"},
		"seeded":             {files: []file{{name: "minions/web1", text: own}}, want: identity.Accepted},
		"seeded for another": {files: []file{{name: "minions/web1", text: other}}, autoAccept: true, want: identity.Denied},
		"left by Salt":       {files: []file{{name: "minions/web1", text: "RSA"}}, autoAccept: true, want: identity.Accepted, fault: "--gen-keys"},
		"grain":              {files: []file{{name: "grains/uuid", text: "a\nb\n"}}, grains: value.MapOf("uuid", "b"), want: identity.Accepted},
		"grain is no glob":   {files: []file{{name: "grains/uuid", text: "*\n\n"}}, grains: value.MapOf("uuid", ""), want: identity.Pending},
		"grain is no path": {
			files: []file{{name: "grains/uuid"}, {name: "sign", text: "db1"}}, grains: value.MapOf("../sign", "db1"), want: identity.Pending,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newMaster(t, test.files...)
			c.AutoAccept, c.PermissivePKIAccess = test.autoAccept, test.permissive
			got, err := Decide(c, peer, test.grains)
			if got.Status != test.want || (err != nil) != (test.fault != "") || err != nil && !strings.Contains(err.Error(), test.fault) {
				t.Errorf("got %s and %v, want %s and %q", got.Status, err, test.want, test.fault)
			}
		})
	}
}

func TestAFileAdmitsOnce(t *testing.T) {
	peer := newPeer(t)
	for _, dir := range []string{SeedDir, TicketDir} {
		c := newMaster(t, file{name: dir + "/web1", text: identity.PublicPEM(peer.Key)})
		testenv.Check(t, testenv.Must(Decide(c, peer, nil))(t).Spend())
		if again := testenv.Must(Decide(c, peer, nil))(t); again.Status != identity.Pending {
			t.Errorf("%s: the second time the key is %s", dir, again.Status)
		}
	}
}
