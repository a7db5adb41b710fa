package gitfs

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/testenv"
)

// source is a repository that git itself makes.
type source struct {
	t   *testing.T
	dir string
}

func newSource(t *testing.T) source {
	testenv.NeedPrograms(t, "git")
	s := source{t, filepath.Join(t.TempDir(), "repo")}
	testenv.Check(t, os.Mkdir(s.dir, 0o755))
	s.git("", "init", "-b", "master")
	return s
}

func (s source) git(input string, args ...string) string {
	s.t.Helper()
	command := exec.Command("git", append([]string{"-C", s.dir, "-c", "user.name=Ada", "-c", "user.email=ada@example.com"}, args...)...)
	command.Stdin, command.Env = strings.NewReader(input), append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	out, err := command.CombinedOutput()
	if err != nil {
		s.t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commit saves each PATH=TEXT as a file, and each PATH->TARGET as a link.
func (s source) commit(entries ...string) (id string) {
	for _, e := range entries {
		name, text, _ := strings.Cut(strings.Replace(e, "->", "=", 1), "=")
		name = filepath.Join(s.dir, name)
		testenv.Check(s.t, os.MkdirAll(filepath.Dir(name), 0o755))
		if strings.Contains(e, "->") {
			testenv.Check(s.t, os.Symlink(text, name))
		} else {
			testenv.Check(s.t, os.WriteFile(name, []byte(text), 0o644))
		}
	}
	s.git("", "add", "-A")
	s.git("", "commit", "-m", "A change\n\nIts reason.")
	return s.git("", "rev-parse", "HEAD")
}

// server is a Set with its configuration and log.
type server struct {
	*Set
	t      *testing.T
	config *config.Minion
	log    *bytes.Buffer
}

func load(t *testing.T, settings string) *config.Minion {
	dir := t.TempDir()
	text := fmt.Sprintf("id: solo\nroot_dir: %s\nfileserver_backend: [git]\n%s", dir, settings)
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "minion"), []byte(text), 0o600))
	return testenv.Must(config.LoadMinion(config.Source{Dir: dir}))(t)
}

func newServer(t *testing.T, format string, args ...any) server {
	return server{t: t, config: load(t, fmt.Sprintf(format, args...)), log: &bytes.Buffer{}}.restarted()
}

func (s server) restarted() server {
	s.Set = testenv.Must(newFiles(s.config, slog.New(slog.NewTextHandler(s.log, nil))))(s.t)
	return s
}

func (s server) fetch() Outcome { return s.Update(s.t.Context(), nil)[0] }

// want compares an environment's files, each as PATH=TEXT.
func (s server) want(saltenv string, want ...string) {
	s.t.Helper()
	served := testenv.Must(Serve(nil, s.config, s.View(s.t.Context())))(s.t)
	defer served.Close()
	var got []string
	for _, f := range testenv.Must(served.List(s.t.Context(), saltenv, ""))(s.t) {
		if !f.Dir {
			content := testenv.Must(served.Open(s.t.Context(), saltenv, f.Path))(s.t)
			got = append(got, f.Path+"="+string(testenv.Must(io.ReadAll(content))(s.t)))
			content.Close()
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Errorf("%s: %s", saltenv, diff)
	}
}

func TestRefsBecomeEnvironments(t *testing.T) {
	repo := newSource(t)
	old := repo.commit("a=1", "sub/b=1")
	repo.git("", "tag", "-a", "-m", "A release", "v1")
	repo.git("", "tag", "blob", repo.git("", "rev-parse", "HEAD:a"))
	repo.git("", "update-ref", "refs/pull/7/head", old)
	repo.git("", "branch", "feature/x")
	newest := repo.commit("a=2")
	repo.git("", "gc")
	t.Setenv("PATH", "") // a repository on this machine needs no git
	for options, envs := range map[string]string{
		"":                                    "base feature/x v1",
		"ref_types: [tag]":                    "v1",
		"base: v1":                            "base feature/x master",
		"disable_saltenv_mapping: True":       "base",
		`saltenv_whitelist: [base, 'v\d']`:    "base v1",
		"saltenv_blacklist: ['feature/*']":    "base v1",
		"saltenv: [qa: [ref: feature/x]]":     "base qa v1",
		"base: " + old + ", ref_types: [sha]": "base",
		"refspecs: ['+refs/pull/*/head:refs/remotes/origin/pr/*']": "pr/7",
	} {
		s := newServer(t, "gitfs_remotes: [%s: [%s]]", repo.dir, options)
		if got := strings.Join(testenv.Must(s.Fresh(t.Context()).Envs())(t), " "); got != envs {
			t.Errorf("with %q the environments are %q, want %q", options, got, envs)
		}
	}
	s := newServer(t, "gitfs_saltenv: [qa: [ref: v1, mountpoint: 'salt://m/n/']]\ngitfs_remotes: ['file://%s': [saltenv: [qa: [root: sub]]]]", repo.dir)
	testenv.Check(t, s.fetch().Err)
	s.want("base", "a=2", "sub/b=1")
	s.want("qa", "m/n/b=1")
	s.want(old[:9], "a=1", "sub/b=1")
	s.want("master")
	s.want("0123456789")
	want := "[" + newest[:8] + " on master of file://" + repo.dir + ", by Ada: A change]"
	if got := fmt.Sprint(testenv.Must(s.View(t.Context()).Heads([]string{"base"}))(t)); got != want {
		t.Errorf("the heads are %s, want %s", got, want)
	}
}

func TestLinksStayInTheirCommit(t *testing.T) {
	repo := newSource(t)
	outside := filepath.Join(t.TempDir(), "outside")
	testenv.Check(t, os.WriteFile(outside, []byte("private"), 0o600))
	repo.commit("salt/d/f=1", "shared/g=2", "salt/near->d/f", "salt/dir->d", "salt/far->../shared", "shared/back->../salt/d/f", "shared/self->.",
		"salt/round->../salt/d/f", "salt/absolute->"+outside, "salt/up->../../../state.json", "salt/top->..", "salt/through->top/../state.json",
		"salt/loop->loop", "salt/dangling->none")
	s := newServer(t, "gitfs_remotes: [%s: [root: salt, mountpoint: m]]", repo.dir)
	testenv.Check(t, s.fetch().Err)
	s.want("base", "m/d/f=1", "m/dir/f=1", "m/far/back=1", "m/far/g=2", "m/near=1", "m/round=1")
	if !strings.Contains(s.log.String(), "path=salt/absolute") {
		t.Errorf("the log does not name the link: %s", s.log)
	}
}

func TestOddNameKeepsTheLastGoodCommit(t *testing.T) {
	repo := newSource(t)
	repo.commit("a=1")
	s := newServer(t, "gitfs_remotes: [%s]", repo.dir)
	testenv.Check(t, s.fetch().Err)
	var blob []byte
	testenv.Must(fmt.Sscanf(repo.git("", "rev-parse", "HEAD:a"), "%x", &blob))(t)
	for _, names := range [][]string{{".."}, {"../b"}, {"/b"}, {"b", "b"}} {
		var tree strings.Builder
		for _, name := range names {
			fmt.Fprintf(&tree, "100644 %s\x00%s", name, blob)
		}
		id := repo.git(tree.String(), "hash-object", "-t", "tree", "-w", "--literally", "--stdin")
		repo.git("", "update-ref", "refs/heads/master", repo.git("", "commit-tree", "-m", "Odd", id))
		testenv.WantError(t, s.fetch().Err, "invalid or repeated name", "last good")
		s.want("base", "a=1")
	}
}

func TestViewKeepsItsCommitsAndOldOnesExpire(t *testing.T) {
	repo := newSource(t)
	repo.commit("a=1", "b=same")
	s := newServer(t, "gitfs_remotes: [%s]", repo.dir)
	view := s.Fresh(t.Context())
	old := testenv.Must(view.Dirs("base"))(t)[0]
	repo.commit("a=2")
	if !s.fetch().Changed || s.fetch().Changed || testenv.Must(view.Dirs("base"))(t)[0] != old {
		t.Fatal("one fetch must bring the commit, and the view must not follow")
	}
	testenv.Check(t, os.Chtimes(old, time.Time{}, time.Now().Add(-2*keepTrees)))
	repo.commit("a=3")
	testenv.Check(t, s.fetch().Err)
	if blobs := testenv.Must(os.ReadDir(filepath.Join(s.remotes[0].dir, "blobs")))(t); exists(old) || len(blobs) != 3 {
		t.Errorf("the old checkout is left, or its files are: %v", blobs)
	}
	s.want("base", "a=3", "b=same")
}

func TestWrongSettings(t *testing.T) {
	for remotes, want := range map[string]string{
		"/a":                      "must be a list",
		"[/a, /a]":                "listed twice",
		"[/a: [mountpont: x]]":    "mountpoint",
		"[/a: [root: ../x]]":      "must not lead out",
		"[/a: [ref_types: [x]]]":  "ref_types",
		"[/a: [refspecs: ['*']]]": "refspec",
		"[/a: [ssl_verify: 'x']]": "True or False",
		"[a/b]":                   "absolute",
		"['ftp://127.0.0.1/a']":   "scheme",
		"['http://127.0.0.1/a': [user: u, password: hunter2]]": "insecure_auth",
		"['https://127.0.0.1/a': [password: hunter2]]":         "together",
		"['https://u:hunter2%@127.0.0.1/a']":                   "malformed",
		"['https://u:12/hunter2@127.0.0.1/a']":                 "special characters",
		"[{'https://u:hunter2@127.0.0.1/a': , root: x}]":       "indented",
	} {
		_, _, err := New(load(t, "gitfs_remotes: "+remotes), slog.Default())
		if testenv.WantError(t, err, "minion:4", want); strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("the error holds the password: %v", err)
		}
	}
}

func FuzzParseTree(f *testing.F) {
	f.Add([]byte("100644 a\x00" + strings.Repeat("x", 20) + "40000 ..\x00" + strings.Repeat("y", 20)))
	f.Add([]byte("120000 a b\x00" + strings.Repeat("x", 20)))
	f.Fuzz(func(t *testing.T, tree []byte) {
		entries, _ := parseTree(bytes.NewReader(tree))
		for name := range entries {
			if filepath.Dir(filepath.Join("/top", name)) != "/top" {
				t.Errorf("%q is not one step down", name)
			}
		}
	})
}
