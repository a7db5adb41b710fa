package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/secret"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

func (f *fleet) wheel(function string, async bool, named ...any) *wire.RunReply {
	f.t.Helper()
	call := testenv.Must(wire.NewCall("wheel."+function, value.Args{Named: value.MapOf(named...)}))(f.t)
	return testenv.Must(f.dial(f.Master).Run(f.ctx, &wire.RunRequest{Job: &wire.Job{Calls: []*wire.Call{call}}, Async: async}))(f.t)
}

func answerOf(reply *wire.RunReply) value.Value { return wire.Readable(reply.GetResult().GetValue()) }

func TestGeneratedKeyWorksAndIsNotStored(t *testing.T) {
	f := newFleet(t, "web")
	web := f.Minions[0]
	f.check(f.Master.Configure("auto_accept: False"))
	f.start(f.Master)
	testenv.Must(identity.LoadKey(web.Path("pki", identity.MinionKeyFile)))(t) // as if its package had started it

	reply := f.wheel("key.gen_accept", false, "id_", "web", "keysize", 4096)
	pair := answerOf(reply).(*value.Map)
	private := value.Str(pair.Get("priv"))
	f.check(os.WriteFile(web.Path("pki", "minion.pem"), []byte(private), 0o600))
	f.write("web/pki/minion.pub", value.Str(pair.Get("pub")))
	f.start(web)
	printed{t, web.Log()}.lacks("Salt key")
	printed{t, value.Repr(answerOf(f.wheel("minions.connected", false)))}.has("['web']")

	body := strings.Split(private, "\n")[1]
	f.awaitState(reply.GetJid(), job.Succeeded).has(secret.Mask, "BEGIN PUBLIC KEY").lacks(body)
	f.check(filepath.WalkDir(f.Master.Path(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if text, _ := os.ReadFile(path); strings.Contains(string(text), body) {
				t.Errorf("%s holds the private key", path)
			}
		}
		return err
	}))

	if again := value.Repr(answerOf(f.wheel("key.gen_accept", false, "id_", "web"))); again != "{}" {
		t.Errorf("an accepted id got %s", again)
	}
	for _, function := range []string{"key.gen", "key.gen_accept"} {
		f.awaitState(f.wheel(function, true, "id_", "unheard").GetJid(), job.Failed).has("No key was made")
	}
	printed{t, value.Repr(answerOf(f.wheel("key.gen", false, "id_", "unheard")))}.has("BEGIN PRIVATE KEY")
	printed{t, value.Repr(answerOf(f.wheel("key.gen_accept", false, "id_", "../x")))}.has("without slashes")
	f.succeeds(f.Master, "key", "-L").has("web").lacks("unheard", "../x")
	f.succeeds(f.Master, "exec", "web", "test.ping")

	f.wheel("key.gen_accept", false, "id_", "web", "force", true)
	testenv.Eventually(t, "the holder of the old key is denied", func() bool {
		return strings.Contains(f.succeeds(f.Master, "key", "-l", "denied").text, "web")
	})
	f.awaitState(f.wheel("key.reject", false, "match", "web", "include_accepted", true).GetJid(), job.Succeeded)
	printed{t, value.Repr(answerOf(f.wheel("key.gen_accept", false, "id_", "web")))}.has("was rejected")

	save := func(name string) string {
		return f.wheel("key.gen_keys", false, "keydir", f.Path("keys"), "keyname", name).GetJid()
	}
	f.awaitState(save("a"), job.Succeeded).has(identity.Fingerprint(testenv.Must(identity.ReadPublic(f.Path("keys", "a.pub")))(t)))
	f.awaitState(save("a"), job.Failed).has("exists already")
	f.awaitState(save("../a"), job.Failed).has("a file's name")
}

func TestConfigValuesKeepsUnknownKeysAndNoSecrets(t *testing.T) {
	f := newFleet(t)
	f.check(f.Master.Configure("saltgui_pages: {olga: [keys]}\nmysql.pass: hunter2\nmirror: https://me:hunter2@mirror.test/"))
	f.start(f.Master)
	printed{t, value.Repr(answerOf(f.wheel("config.values", false)))}.has("{'olga': ['keys']}", "@mirror.test", "'ledger': 'sqlite'").lacks("hunter2")
}
