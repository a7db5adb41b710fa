package user

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/shadow"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func inSandbox(t *testing.T, body func(env *decl.Env)) {
	testenv.NeedPrograms(t, "useradd", "chpasswd")
	testenv.InSandbox(t, func() {
		body(decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module(), shadow.Module()}}))
	})
}

// spyOnTools puts a script before each tool, and returns what reads their command lines.
func spyOnTools(t *testing.T) func() string {
	dir := t.TempDir()
	for _, tool := range strings.Fields("useradd usermod userdel chage chpasswd passwd getent id") {
		script := fmt.Sprintf("#!/bin/sh\necho %s \"$@\" >> %s/log\nexec %s \"$@\"\n", tool, dir, testenv.Must(exec.LookPath(tool))(t))
		testenv.Check(t, os.WriteFile(filepath.Join(dir, tool), []byte(script), 0o755))
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return func() string {
		log, _ := os.ReadFile(dir + "/log")
		return string(log)
	}
}

func TestStatesConverge(t *testing.T) {
	inSandbox(t, func(env *decl.Env) {
		for _, args := range []string{
			"uid: 4700, groups: [adm], fullname: '$(id); `id`', expire: 30000",
			"home: /srv/deep/ann, shell: /bin/bash, other: 'a,b', expire: -1",
			"uid: 4701, allow_uid_change: true, gid: adm, allow_gid_change: true",
			"groups: [], date: 10, mindays: 1, maxdays: 2, inactdays: 3, warndays: 4",
			"password: '$6$a$b', date: 10",
		} {
			decltest.Converge(t, env, "user.present", "{name: ann, "+args+"}")
		}
		decltest.Expect(t, env, `
			user.list_groups | ann => ['adm']
			shadow.info | ann => {'name': 'ann', 'passwd': '$6$a$b', 'lstchg': 10, 'min': 1, 'max': 2, 'warn': 4, 'inact': 3, 'expire': -1}
		`)
		testenv.Check(t, os.Remove("/srv/deep/ann"))
		decltest.Converge(t, env, "user.present", "{name: ann}")
		decltest.Converge(t, env, "user.absent", "{name: ann, purge: true}")
		if env.Host().Exists("/srv/deep/ann") {
			t.Error("purge left the home folder")
		}
	})
}

func TestPasswordsAreSetAndNeverShown(t *testing.T) {
	inSandbox(t, func(env *decl.Env) {
		commands, shown := spyOnTools(t), ""
		for _, c := range []struct{ args, stored string }{
			{"password: '$6$s$one', password_lock: true", "!$6$s$one"},
			{"password: '$6$s$two', password_lock: true", "!$6$s$two"},
			{"password: '$6$s$two', password_lock: false", "$6$s$two"},
			{"password: '$6$s$one', enforce_password: false, password_lock: true", "!$6$s$two"},
			{"empty_password: true, password: '$6$s$one'", ""},
			{"empty_password: true, password_lock: true", "!"},
			{"password: s3cret, hash_password: true, enforce_password: false", "of s3cret"},
		} {
			args := "{name: ann, " + c.args + "}"
			shown += decltest.Run(t, env, "user.present", args, true).Comment
			shown += value.Repr(decltest.Converge(t, env, "user.present", args).Changes)
			entry, _, _ := env.Host().ShadowNamed("ann")
			if clear, ok := strings.CutPrefix(c.stored, "of "); ok {
				c.stored = testenv.Must(shadow.Hash(clear, entry.Password))(t)
			}
			if entry.Password != c.stored {
				t.Errorf("%s stored %q", c.args, entry.Password)
			}
		}
		if shown += commands(); strings.Contains(shown, "$6$") || strings.Contains(shown, "s3cret") || !strings.Contains(shown, "chpasswd") {
			t.Errorf("a secret is in: %s", shown)
		}
	})
}

func TestNoChangeStartsNoProcessAndSeesOutsideChanges(t *testing.T) {
	inSandbox(t, func(env *decl.Env) {
		const args = "{name: ann, gid: users, shell: /bin/sh, groups: [adm], optional_groups: [nope], password: x, hash_password: true, maxdays: 9}"
		decltest.Converge(t, env, "user.present", args)
		testenv.Check(t, exec.Command("chage", "-M", "8", "ann").Run())
		decltest.Converge(t, env, "user.present", args)
		commands := spyOnTools(t)
		if outcome := decltest.Run(t, env, "user.present", args, false); outcome.Verdict != decl.Succeeded || commands() != "" {
			t.Errorf("%s, after running: %s", outcome.Comment, commands())
		}
	})
}

func TestBadInputChangesNothing(t *testing.T) {
	inSandbox(t, func(env *decl.Env) {
		read := func() string {
			return string(testenv.Must(os.ReadFile("/etc/passwd"))(t)) + string(testenv.Must(os.ReadFile("/etc/shadow"))(t))
		}
		before := read()
		for args, reason := range map[string]string{
			`{name: --help}`:                        "invalid user name '--help'",
			`{name: ann, password: "x\nroot:y"}`:    "line break",
			`{name: ann, fullname: 'Doe, Jane'}`:    "fullname cannot hold",
			`{name: ann, groups: [nope]}`:           "not present: nope",
			`{name: daemon, uid: 9, shell: /bin/x}`: "allow_uid_change",
		} {
			if outcome := decltest.Run(t, env, "user.present", args, false); outcome.Verdict != decl.Failed || !strings.Contains(outcome.Comment, reason) {
				t.Errorf("%s: %s", args, outcome.Comment)
			}
		}
		decltest.Expect(t, env, `shadow.set_password | root:x | y => error: not a user's name`)
		if read() != before {
			t.Error("the databases changed")
		}
	})
}

func TestFunctionsChangeAccounts(t *testing.T) {
	inSandbox(t, func(env *decl.Env) {
		decltest.Expect(t, env, `
			user.add | ann | 4301 | groups=adm,audio | fullname=Ann => True
			user.add | ann => False
			user.chuid | ann | 4302 => True
			user.chuid | nope | 4302 => error: User 'nope' does not exist
			user.chgid | ann | 4 => True
			user.chshell | ann | shell=/bin/bash => True
			user.chhome | ann | /srv/ann | persist=True => True
			user.chgroups | ann | video | append=True => True
			user.chroomnumber | ann | 12 => True
			user.rename | ann | anna => True
			user.info | anna => {'gid': 4, 'groups': ['adm', 'audio', 'video'], 'home': '/srv/ann', 'name': 'anna', 'passwd': 'x', 'shell': '/bin/bash', 'uid': 4302, 'fullname': 'Ann', 'roomnumber': '12', 'workphone': '', 'homephone': '', 'other': ''}
			shadow.unlock_password | anna => False
			shadow.set_password | anna | abc => True
			shadow.set_date | anna | 10 => True
			shadow.set_expire | anna | expire=20000 => True
			shadow.set_mindays | anna | 2 => True
			shadow.set_maxdays | anna | 30 => True
			shadow.set_warndays | anna | 3 => True
			shadow.set_inactdays | anna | 4 => True
			shadow.lock_password | anna => True
			shadow.info | anna => {'name': 'anna', 'passwd': '!abc', 'lstchg': 10, 'min': 2, 'max': 30, 'warn': 3, 'inact': 4, 'expire': 20000}
			shadow.gen_password | pw | abcdefgh => '$6$abcdefgh$KQeXafAQAaOoKTevphVU215RvJdgzyfASRasIOuh12hO8u0r1bGW92ZnTmC9IjsiQ8VPiTXBiZF49dFL1U4wX/'
			user.delete | anna | remove=True => True
			shadow.info | anna => {'name': '', 'passwd': '', 'lstchg': '', 'min': '', 'max': '', 'warn': '', 'inact': '', 'expire': ''}
		`)
		testenv.Check(t, os.Remove(testenv.Must(exec.LookPath("useradd"))(t)))
		decltest.Expect(t, env, `user.add | bob => error: useradd is not installed`)
	})
}
