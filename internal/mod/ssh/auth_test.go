package ssh

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
)

// withKim runs body in a sandbox that has the user kim.
func withKim(t *testing.T, body func(env *decl.Env)) {
	testenv.NeedPrograms(t, "useradd", "ssh-keygen", "ssh-keyscan")
	testenv.InSandbox(t, func() {
		shell(t, "useradd -m -u 4500 kim")
		body(decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}, Files: map[string]string{
			"team.pub": "\ufeff# team\r\nssh-rsa AAAAone0 one\r\nssh-rsa  AAAAtwo0\ttwo\r\n", "bad.pub": "ssh-rsa AAAAone0\n<html>\n",
		}}))
	})
}

func shell(t *testing.T, script string) string {
	t.Helper()
	output, err := exec.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
	return string(output)
}

func wantOutput(t *testing.T, script, want string) {
	t.Helper()
	if got := shell(t, script); got != want {
		t.Errorf("%s: got %q, want %q", script, got, want)
	}
}

func wantFailure(t *testing.T, env *decl.Env, state, args, reason string) {
	t.Helper()
	if outcome := decltest.Run(t, env, state, args, false); outcome.Verdict != decl.Failed || !strings.Contains(outcome.Comment, reason) {
		t.Errorf("%s should fail with %q, but gave: %s", args, reason, outcome.Comment)
	}
}

func TestAuthorizedKeys(t *testing.T) {
	withKim(t, func(env *decl.Env) {
		const keys = "/home/kim/.ssh/authorized_keys"
		decltest.Converge(t, env, "ssh_auth.present", "{name: team, user: kim, source: 'salt://team.pub'}")
		wantOutput(t, "stat -c '%a %U' ~kim/.ssh "+keys, "700 kim\n600 kim\n")
		shell(t, `printf '\n# ssh-rsa AAAAone0\nno-pty ssh-rsa AAAAone0 twin\nodd line' >> `+keys)
		decltest.Converge(t, env, "ssh_auth.present", `{name: AAAAone0 one, user: kim, options: ['command="a \"b\", ssh-rsa c"']}`)
		decltest.Converge(t, env, "ssh_auth.present", "{name: ssh-ed25519 AAAAnew0 new, user: kim}")
		decltest.Converge(t, env, "ssh_auth.absent", "{name: AAAAtwo0, user: kim}")
		wantFailure(t, env, "ssh_auth.present", `{name: AAAAnew0, user: kim, comment: "a\nssh-rsa AAAAmore"}`, "line break")
		wantFailure(t, env, "ssh_auth.present", `{name: AAAAnew0, user: kim, options: ['from="a']}`, "open quote")
		wantFailure(t, env, "ssh_auth.present", "{name: x, user: kim, source: 'salt://bad.pub'}", "salt://bad.pub, line 2")
		wantFailure(t, env, "ssh_auth.manage", "{name: x, user: kim, ssh_keys: [not-a-key]}", "base64")
		wantFailure(t, env, "ssh_auth.manage", "{name: x, user: kim, ssh_keys: null}", "empty list")
		const others = "\n# ssh-rsa AAAAone0\nodd line\n"
		wantOutput(t, "cat "+keys, `command="a \"b\", ssh-rsa c" ssh-rsa AAAAone0 one`+"\n"+others+"ssh-ed25519 AAAAnew0 new\n")
		decltest.Converge(t, env, "ssh_auth.manage", "{name: x, user: kim, ssh_keys: [AAAAonly only]}")
		wantOutput(t, "cat "+keys, others+"ssh-rsa AAAAonly only\n")
		decltest.Expect(t, env, `
			ssh.check_key | kim | AAAAonly | ssh-rsa | other | [] => 'update'
			ssh.rm_auth_key | kim | AAAAonly => 'Key removed'
			ssh.set_auth_key | kim | AAAAkey1 => 'new'
			ssh.set_auth_key | kim | AAAAkey1 | comment=d | options=[no-pty] => 'replace'
			ssh.set_auth_key | nope | AAAAkey1 => 'fail'
			ssh.auth_keys | kim => {'AAAAkey1': {'enc': 'ssh-rsa', 'comment': 'd', 'options': ['no-pty'], 'fingerprint': 'c0:03:c2:8e:07:7f:d0:f0:9c:c5:12:a8:f6:66:cc:da:2e:31:10:6a:d3:ad:db:96:42:30:6f:75:7b:99:c9:11'}}
			ssh.set_auth_key_from_file | kim | salt://team.pub => 'new'
			ssh.check_key_file | kim | salt://team.pub => {'AAAAone0': 'exists', 'AAAAtwo0': 'exists'}
			ssh.rm_auth_key_from_file | kim | salt://team.pub => 'Key removed'
		`)
	})
}

func TestAUsersLinkLeadsOnlyToWhatTheyOwn(t *testing.T) {
	withKim(t, func(env *decl.Env) {
		const args = "{name: AAAAkey1 c, user: kim}"
		plant := func(script string) {
			shell(t, "cd ~kim; rm -rf .ssh; "+script+"; chown -hR kim .")
		}
		shell(t, "mkdir /private; echo secret > /private/authorized_keys")
		for _, script := range []string{
			"ln -s /private .ssh", "ln -s ../../private/new .ssh",
			"mkdir .ssh; ln -s /private/authorized_keys .ssh/", "mkdir .ssh; ln -s /private/new .ssh/authorized_keys",
		} {
			plant(script)
			wantFailure(t, env, "ssh_auth.present", args, "symbolic link of uid 4500")
		}
		plant("mkdir .ssh; mkfifo .ssh/authorized_keys")
		wantFailure(t, env, "ssh_auth.present", args, "not a regular file")
		plant("mkdir .ssh")
		shell(t, "ln /private/authorized_keys ~kim/.ssh/")
		wantFailure(t, env, "ssh_auth.present", args, "hard link")
		wantOutput(t, "ls -A /private; cat /private/*", "authorized_keys\nsecret\n")

		plant("mkdir dotfiles; ln -s ~kim/dotfiles .ssh")
		decltest.Converge(t, env, "ssh_auth.present", args)
		shell(t, "cd ~kim; rm .ssh; ln -s /private .ssh") // root's own link
		decltest.Converge(t, env, "ssh_auth.present", args)
		wantOutput(t, "cat ~kim/dotfiles/* /private/*", "ssh-rsa AAAAkey1 c\nsecret\nssh-rsa AAAAkey1 c\n")
	})
}

func TestKeyFiles(t *testing.T) {
	testenv.NeedPrograms(t, "ssh-keygen")
	dir := t.TempDir()
	shell(t, "cd "+dir+"; ssh-keygen -qt ed25519 -N '' -f open; ssh-keygen -qt ed25519 -a 1 -N secret -f closed")
	decltest.WriteTree(t, dir, map[string]string{"ssh_host_rsa_key": "a\n", "ssh_host_rsa_key.pub": "b\n", "ssh_host_rsa_key-cert.pub": "c\n"})
	decltest.Expect(t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}}), strings.ReplaceAll(`
		ssh.key_is_encrypted | DIR/open => False
		ssh.key_is_encrypted | DIR/closed => True
		ssh.key_is_encrypted | DIR/open.pub => error: not a private key
		ssh.host_keys | DIR => {'rsa': 'a', 'rsa-cert.pub': 'c', 'rsa.pub': 'b'}
		ssh.host_keys | DIR | private=False | certs=False => {'rsa.pub': 'b'}
		ssh.user_keys | root | DIR/ssh_host_rsa_key.pub | False => {'root': {'ssh_host_rsa_key.pub': 'b'}}
	`, "DIR", dir))
}

func FuzzAKeyThatPassesIsSetOnce(f *testing.F) {
	f.Add("# c\nssh-rsa AAAA x\nssh-rsa AAAA", `from="a b",no-pty ssh-rsa AAAA "c`)
	f.Fuzz(func(t *testing.T, text, line string) {
		k, keys := lineArgs{}.parse(line), &file{}
		for old := range strings.Lines(text) {
			keys.lines = append(keys.lines, old)
		}
		if keys.setKey(k); k.check() == nil && (keys.setKey(k) != exists || len(keys.removeKeys(k)) != 1) {
			t.Errorf("%q is not in %q", k, keys.lines)
		}
	})
}

// overtaken runs a script between a state's plan and its step.
func overtaken[A any](t *testing.T, state *decl.State[A], script string) decl.Def {
	return &decl.State[A]{Name: state.Name, Plan: func(ctx context.Context, h decl.Reader, a A) (decl.Plan, error) {
		defer shell(t, script)
		return state.Plan(ctx, h, a)
	}}
}

func TestAStepKeepsWhatChangedSinceItsPlan(t *testing.T) {
	withKim(t, func(env *decl.Env) {
		decltest.Converge(t, env, "ssh_auth.present", "{name: AAAAgone, user: kim}")
		env = decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{{Name: "ssh", Defs: []decl.Def{
			overtaken(t, &authPresent, "echo ssh-rsa AAAAkey1 > ~kim/.ssh/authorized_keys"),
			overtaken(t, &hostPresent, "echo one ssh-rsa AAAAkey1 > ~kim/.ssh/known_hosts; chown kim ~kim/.ssh/*"),
		}}}})
		decltest.Run(t, env, "ssh_auth.present", "{name: AAAAkey2, user: kim}", false)
		decltest.Run(t, env, "ssh_known_hosts.present", "{name: two, user: kim, enc: ssh-rsa, key: AAAAkey2, hash_known_hosts: false}", false)
		wantOutput(t, "cd ~kim/.ssh; cat authorized_keys known_hosts", "ssh-rsa AAAAkey1\nssh-rsa AAAAkey2 \none ssh-rsa AAAAkey1\ntwo ssh-rsa AAAAkey2\n")
	})
}
