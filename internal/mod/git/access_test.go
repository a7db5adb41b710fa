package git

import (
	"encoding/pem"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestHTTPSCredentialsSubmodulesAndUser(t *testing.T) {
	testenv.NeedPrograms(t, "git")
	testenv.InSandbox(t, func() {
		const password, dir = `p@ss "w$rd`, "/srv/brine-git-test"
		backend := &cgi.Handler{
			Path: testenv.Must(exec.LookPath("git"))(t), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"},
		}
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if name, given, _ := r.BasicAuth(); name != "dev" || given != password {
				w.Header().Set("WWW-Authenticate", "Basic")
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			backend.ServeHTTP(w, r)
		}))
		defer server.Close()
		decltest.WriteTree(t, dir, map[string]string{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))})
		testenv.Check(t, os.WriteFile("/etc/gitconfig", []byte("[http]\nsslCAInfo = "+dir+"/ca.pem\n[user]\nname = Dev\nemail = dev@example.test\n"), 0o644))
		t.Setenv("GIT_SSL_CAINFO", dir+"/ca.pem")
		shell := func(script string) {
			command := exec.Command("sh", "-ec", script)
			command.Dir = dir
			if output, err := command.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
		}
		release := func(text string) {
			shell(`echo ` + text + ` >lib/file; git -C lib add file; git -C lib commit -m more
				git -C app update-index --add --cacheinfo "160000,$(git -C lib rev-parse HEAD),lib"; git -C app commit -m more`)
		}
		shell(`git init lib; git init app; install -d -o nobody work; chmod a+rx .; chmod a+r ca.pem
			printf '[submodule "lib"]\npath = lib\nurl = ../lib\n' >app/.gitmodules; git -C app add .gitmodules`)
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}})
		args := func(target, password, more string) string {
			return "{name: '" + server.URL + "/app', target: " + dir + "/work/" + target + ", user: nobody, https_user: dev, https_pass: '" + password + "', " + more + "}"
		}
		for _, text := range []string{"one", "two"} {
			release(text)
			for _, state := range []string{"latest", "detached"} {
				decltest.Converge(t, env, "git."+state, args(state, password, "rev: HEAD, submodules: True"))
				decltest.FileHolds(t, dir+"/work/"+state+"/lib/file", text+"\n")
			}
		}
		decltest.Converge(t, env, "git.cloned", args("cloned", password, ""))
		if got := decltest.Run(t, env, "git.latest", args("refused", "wr0ng", ""), false); got.Verdict != decl.Failed || strings.Contains(got.Comment, "wr0ng") {
			t.Errorf("a wrong password gave: %s", got.Comment)
		}
		uid := testenv.Must(strconv.Atoi(testenv.Must(user.Lookup("nobody"))(t).Uid))(t)
		shell(`! find work ! -uid ` + strconv.Itoa(uid) + ` | grep . || exit; test ! -e work/refused; ! grep -rlE 'w(\$|%24)rd' work`)
	})
}
