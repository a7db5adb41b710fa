package pillar_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

// keys is a key folder that a real gpg made.
type keys struct {
	testing.TB
	program, dir string
}

func newKeys(t testing.TB, program, kind string) keys {
	testenv.NeedPrograms(t, program, "gpg", "gpg-agent", "gpgconf")
	k := keys{t, program, testenv.Must(os.MkdirTemp("", "gpg"))(t)} // short, because it holds sockets
	t.Cleanup(func() {
		testenv.Check(t, exec.Command("gpgconf", "--homedir", k.dir, "--kill", "gpg-agent").Run())
		os.RemoveAll(k.dir)
	})
	k.run(kind+"\nName-Email: salt@example.com\n%no-protection\n%transient-key\n", "--gen-key")
	return k
}

const (
	curve = "Key-Type: eddsa\nKey-Curve: ed25519\nKey-Usage: sign\nSubkey-Type: ecdh\nSubkey-Curve: cv25519\nSubkey-Usage: encrypt"
	rsa   = "Key-Type: RSA\nKey-Length: 2048"
)

func (k keys) run(input string, args ...string) string {
	command := exec.Command(k.program, append([]string{"--homedir", k.dir, "--batch"}, args...)...)
	command.Stdin = strings.NewReader(input)
	return string(testenv.Must(command.Output())(k))
}

// block returns a YAML block that holds the ciphertext of text.
func (k keys) block(text string, args ...string) string {
	return "|\n    " + strings.ReplaceAll(strings.TrimSpace(k.run(text, append(args, "-ear", "salt@example.com")...)), "\n", "\n    ") + "\n"
}

func (k keys) env(config, text string) *decl.Env {
	return decltest.NewEnv(k, decltest.Setup{
		Config: "gpg_keydir: " + k.dir + "\n" + config, Files: map[string]string{"top.sls": "base: {'*': [a]}", "a.sls": text},
	})
}

func (k keys) compile(env *decl.Env) *value.Map {
	return testenv.Must(pillar.Compile(k.Context(), env, decl.PillarRequest{}, pillar.Options{}))(k)
}

func TestTheFoldersOfBothGenerationsOfGnuPGOpen(t *testing.T) {
	for program, kind := range map[string]string{"gpg": curve, "gpg1": rsa} {
		k := newKeys(t, program, kind)
		text := "#!yaml|gpg\na: &a\n  b: " + k.block("one\n") + "alias: *a\nsigned: " + k.block("two", "--sign") + "binary: " + k.block("\xff\x00\n")
		const want = `{'a': {'b': 'one'}, 'alias': {'b': 'one'}, 'signed': 'two', 'binary': b'\xff\x00\n'}`
		for _, text := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			if got := value.Repr(k.compile(k.env("", text))); got != want {
				t.Errorf("%s: got %s", program, got)
			}
		}
	}
}

func TestWhatCannotBeDecryptedIsAnErrorAndNoValue(t *testing.T) {
	k := newKeys(t, "gpg", curve)
	foreign, own := newKeys(t, "gpg", curve).block("secret"), k.block("secret")
	for _, c := range []struct{ config, text, want string }{
		{"gpg_decrypt_must_succeed: False", "#!yaml|gpg\na:\n  b: " + foreign, "a.sls:3: cannot decrypt the value of 'a:b': gpg exited with 2"},
		{"", "#!yaml|gpg\na: " + own[:len(own)/2], "lacks the line -----END"},
		{"decrypt_pillar: ['a:b', absent]", "a:\n  b: " + foreign, "Failed to decrypt pillar key 'a:b'"},
		{"decrypt_pillar: [{a: nacl}]", "a: 1", "does not list 'nacl'"},
	} {
		got := k.compile(k.env(c.config, c.text))
		if faults := strings.Join(pillar.Errors(got), "\n"); !strings.Contains(faults, c.want) || strings.Contains(value.Repr(got), "BEGIN PGP") {
			t.Errorf("got %s, want %s", value.Repr(got), c.want)
		}
	}
}

func TestRemovingTheKeyOutdatesWhatWasDecrypted(t *testing.T) {
	k := newKeys(t, "gpg", curve)
	env := k.env("", "#!gpg|yaml\n"+k.run("db: {word: hunter2}", "-ear", "salt@example.com"))
	if got := k.compile(env); !slices.Equal(env.Config.Secrets.In(got), []string{"hunter2"}) {
		t.Errorf("the secrets of %s are %q", value.Repr(got), env.Config.Secrets.In(got))
	}
	testenv.Check(t, os.RemoveAll(filepath.Join(k.dir, "private-keys-v1.d")))
	if got := k.compile(env); !got.Has(pillar.ErrorsKey) {
		t.Errorf("got %s", value.Repr(got))
	}
}

func BenchmarkThreeHundredSecrets(b *testing.B) {
	k := newKeys(b, "gpg", rsa)
	text := "#!yaml|gpg\n"
	for i := range 300 {
		text += fmt.Sprintf("key%d: %s", i, k.block(fmt.Sprintf("%d is the secret", i)))
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			k.compile(k.env("", text))
		}
	})
	env := k.env("", text)
	k.compile(env)
	b.Run("later", func(b *testing.B) {
		for b.Loop() {
			k.compile(decl.NewEnv(env.Services))
		}
	})
}
