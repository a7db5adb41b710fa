package gitfs

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/brine-cm/brine/internal/testenv"
)

// follow takes a remote through a first fetch, a new commit, a rewritten branch and a deleted one.
func follow(t *testing.T, repo source, s server) {
	t.Helper()
	repo.git("", "branch", "dev")
	repo.git("", "tag", "-a", "-m", "A release", "v1")
	testenv.Check(t, s.fetch().Err)
	s.want("v1", "a=1")
	repo.commit("a=2")
	testenv.Check(t, s.fetch().Err)
	s.want("base", "a=2")
	s.want("dev", "a=1")
	repo.git("", "reset", "--hard", "v1")
	repo.commit("b=3")
	repo.git("", "branch", "-D", "dev")
	testenv.Check(t, s.fetch().Err)
	s.want("base", "a=1", "b=3")
	s.want("dev")
	testenv.Check(t, s.ClearCache(t.Context()))
	if again := s.fetch(); again.Changed || again.Err != nil {
		t.Errorf("a fetch of nothing new gave %+v", again)
	}
}

func TestHTTPS(t *testing.T) {
	repo := newSource(t)
	repo.commit("a=1")
	backend := &cgi.Handler{
		Path: testenv.Must(exec.LookPath("git"))(t), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + repo.dir, "GIT_HTTP_EXPORT_ALL=1"},
	}
	site := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "ada" || password != "hunter2" {
			http.Error(w, "wrong password "+password, http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	site.Config.ErrorLog = log.New(io.Discard, "", 0)
	site.StartTLS()
	defer site.Close()
	url := site.URL + "/.git"
	withUser := func(credentials string) string { return strings.Replace(url, "://", "://"+credentials+"@", 1) }

	authority := filepath.Join(t.TempDir(), "ca.pem")
	testenv.Check(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw}), 0o600))
	t.Setenv("SSL_CERT_FILE", authority)

	misnamed := strings.Replace(withUser("ada:hunter2"), "127.0.0.1", "localhost", 1)
	testenv.WantError(t, newServer(t, "gitfs_remotes: ['%s']", misnamed).fetch().Err, "certificate")
	testenv.Check(t, newServer(t, "gitfs_ssl_verify: False\ngitfs_remotes: ['%s']", misnamed).fetch().Err)
	refused := newServer(t, "gitfs_remotes: ['%s']", withUser("ada:hunter3"))
	_, err := refused.Fresh(t.Context()).Envs()
	testenv.WantError(t, err, url, "has never been fetched", "authentication required")
	if told := fmt.Sprint(err, refused.log); strings.Contains(told, "hunter") {
		t.Errorf("the password is shown: %s", told)
	}

	s := newServer(t, "gitfs_remotes: ['%s': [user: ada, password: hunter2]]", url)
	follow(t, repo, s)
	site.Close()
	s = s.restarted()
	s.want("base", "a=1", "b=3")
	testenv.WantError(t, s.fetch().Err, "last good commits are served", "refused")
	s.want("base", "a=1", "b=3")
	if len(s.Faults()) != 1 || !strings.Contains(s.log.String(), "last good") {
		t.Errorf("the fault is not told: %v, %s", s.Faults(), s.log)
	}
}

// listen hands each connection on loopback to serve.
func listen(t *testing.T, serve func(net.Conn)) (address string) {
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { defer conn.Close(); serve(conn) }()
		}
	}()
	return listener.Addr().String()
}

func newKey(t *testing.T, kind, passphrase string) (file string, _ ssh.Signer) {
	file = filepath.Join(t.TempDir(), "key")
	testenv.Check(t, exec.Command("ssh-keygen", "-q", "-t", kind, "-a", "1", "-N", passphrase, "-f", file).Run())
	return file, testenv.Must(readKey(file, passphrase))(t)
}

// serveSSH runs each command with git's own restricted shell.
func serveSSH(conn net.Conn, settings *ssh.ServerConfig) {
	_, channels, requests, err := ssh.NewServerConn(conn, settings)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		channel, requests, err := offered.Accept()
		if request := <-requests; err == nil && request != nil && request.Reply(true, nil) == nil {
			command := exec.Command("git", "shell", "-c", string(request.Payload[4:]))
			in, _ := command.StdinPipe()
			go func() { _, _ = io.Copy(in, channel); in.Close() }()
			command.Stdout, command.Stderr = channel, channel.Stderr()
			_ = command.Run()
			channel.Close()
		}
	}
}

func TestSSH(t *testing.T) {
	testenv.NeedPrograms(t, "ssh-keygen")
	repo := newSource(t)
	repo.commit("a=1")
	keyFile, key := newKey(t, "ed25519", "open sesame")
	otherFile, hostKey := newKey(t, "ed25519", "")
	_, unlistedHostKey := newKey(t, "ecdsa", "")
	settings := &ssh.ServerConfig{PublicKeyCallback: func(c ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
		if c.User() != "git" || !bytes.Equal(offered.Marshal(), key.PublicKey().Marshal()) {
			return nil, errors.New("refused")
		}
		return &ssh.Permissions{}, nil
	}}
	settings.AddHostKey(unlistedHostKey)
	settings.AddHostKey(hostKey)
	address, home := listen(t, func(conn net.Conn) { serveSSH(conn, settings) }), t.TempDir()
	t.Setenv("HOME", home)
	testenv.Check(t, os.Mkdir(filepath.Join(home, ".ssh"), 0o700))
	trust := func(key ssh.Signer) {
		line := knownhosts.Line([]string{address}, key.PublicKey())
		testenv.Check(t, os.WriteFile(filepath.Join(home, ".ssh/known_hosts"), []byte(line+"\n"), 0o600))
	}
	with := func(path, file, passphrase string) server {
		return newServer(t, "gitfs_remotes: ['ssh://git@%s%s': [privkey: %q, passphrase: %q]]", address, path, file, passphrase)
	}

	s := with(repo.dir, keyFile, "open sesame")
	testenv.WantError(t, s.fetch().Err, "is unknown", "known_hosts")
	trust(key)
	testenv.WantError(t, s.fetch().Err, "is not the one at", "known_hosts:1")
	trust(hostKey)
	follow(t, repo, s)
	testenv.WantError(t, with(repo.dir, keyFile, "wrong").fetch().Err, "privkey cannot be used")
	testenv.WantError(t, with(repo.dir, otherFile, "").fetch().Err, "unable to authenticate")
	testenv.WantError(t, with(repo.dir+"/no such", keyFile, "open sesame").fetch().Err, "does not appear to be a git repository")
	pasted := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("secret")})
	testenv.WantError(t, with(repo.dir, string(pasted), "").fetch().Err, "not the key itself")
}

func TestDaemon(t *testing.T) {
	repo := newSource(t)
	repo.commit("a=1")
	address := listen(t, func(conn net.Conn) {
		if socket, err := conn.(*net.TCPConn).File(); err == nil {
			defer socket.Close()
			command := exec.Command("git", "daemon", "--inetd", "--export-all", "--log-destination=none", "--base-path="+repo.dir)
			command.Stdin, command.Stdout = socket, socket
			_ = command.Run()
		}
	})
	follow(t, repo, newServer(t, "gitfs_remotes: ['git://%s/.git']", address))
}

func TestSilentServerIsGivenUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	address := listen(t, func(conn net.Conn) { cancel(); _, _ = io.Copy(io.Discard, conn) })
	if err := newServer(t, "gitfs_remotes: ['git://%s/a']", address).Update(ctx, nil)[0].Err; !errors.Is(err, context.Canceled) {
		t.Errorf("the fetch gave %v", err)
	}
}
