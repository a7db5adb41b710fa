package e2e

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestJobsFollowsAJobToItsEnd(t *testing.T) {
	f := startFleet(t, "web1", "web2")
	jid := f.send("web1", "cmd.run", f.gated("once")+"; exit 3")
	f.awaitState(jid, job.Running)
	f.succeeds(f.Master, "jobs").has(jid, "cmd.run", "1 running")
	f.fails(f.Master, "jobs", "--no-wait", jid).has("web1  running").lacks("web2")

	var out strings.Builder
	following := f.Master.Command(f.ctx, "jobs", "--out=json", "--out-indent=-1", jid)
	following.Stdout = &out
	progress := testenv.Must(following.StderrPipe())(t)
	f.check(following.Start())
	testenv.Must(progress.Read(make([]byte, 1)))(t)
	f.open()
	if err := following.Wait(); following.ProcessState.ExitCode() != job.ExitFailure {
		t.Errorf("following a job that failed ended with %v", err)
	}
	printed{t, out.String()}.has(`"web1": {"state": "failed", "retcode": 3}`, `"counts": {"failed": 1}`)
	f.fails(f.Master, "jobs", "20200102030405060708").has("there is no such job")
	f.succeeds(f.Master, "run", "jobs.lookup_jid", "nonsense").has("is not a job id")
}

func TestEndedJobsExpireAndOpenOnesStay(t *testing.T) {
	f := newFleet(t, "web1")
	f.check(f.Master.Configure("keep_jobs_seconds: 1\n"))
	f.check(f.Start(f.ctx))
	open := f.send("web1", "cmd.run", f.gated("once"))
	ended := f.send("web1", "test.ping")
	testenv.Eventually(t, "the ended job expires", func() bool { return !strings.Contains(f.succeeds(f.Master, "jobs").text, ended) })
	f.succeeds(f.Master, "jobs").has(open)
	f.succeeds(f.Master, "run", "jobs.lookup_jid", ended).has("it may have expired")
}

func TestPresenceSendsNoJob(t *testing.T) {
	f := startFleet(t, "web1", "web2")
	f.check(f.Minions[1].Stop())
	testenv.Eventually(t, "web2 is absent", func() bool { return f.succeeds(f.Master, "run", "manage.not_present").text == "- web2\n" })
	before := f.succeeds(f.Master, "jobs").text
	f.succeeds(f.Master, "run", "manage.present", "show_ip=True").has("web1", "127.0.0.1").lacks("web2")
	if after := f.succeeds(f.Master, "jobs").text; after != before {
		t.Errorf("the jobs were\n%s\nand are now\n%s", before, after)
	}
}

func TestCopyInChunks(t *testing.T) {
	f := startFleet(t, "web1")
	content := make([]byte, 17<<20)
	testenv.Must(rand.NewChaCha8([32]byte{}).Read(content))(t)
	f.write("from/empty", "")
	f.check(os.Mkdir(f.Path("from/hollow"), 0o755))
	f.check(os.WriteFile(f.Path("from/large"), content, 0o700))
	f.fails(f.Master, "cp", "web1", f.Path("from/large"), f.Path("to")).has("--chunked")
	f.fails(f.Master, "cp", "web1", f.Path("from/empty"), f.Path("no/such/file")).has("Destination unavailable")
	f.succeeds(f.Master, "cp", "--chunked", "web1", f.Path("from"), f.Path("to")).has("to/from/empty", "to/from/hollow")
	if mode := testenv.Must(os.Stat(f.Path("to/from/large")))(t).Mode(); f.read("to/from/large") != string(content) || mode != 0o700 {
		t.Errorf("the copy differs, or has the mode %v", mode)
	}
}

func TestSaltsOtherFlags(t *testing.T) {
	f := startFleet(t, "web1", "web2")
	f.fails(f.Master, "exec", "--module-executors", "sudo", "*", "test.ping").has("--module-executors is not supported")
	f.fails(f.Master, "key", "--gen-signature").has("--gen-signature is not supported")
	f.succeeds(f.Master, "key", "--rotate-aes-key=False", "-l", "acc").has("web1")
	f.succeeds(f.Master, "cp", "-V").has("Salt: 3006")
	f.succeeds(f.Master, "exec", "-d", "*", "test.ping").has("test.ping:\n").lacks("web1")
	f.succeeds(f.Master, "run", "-d", "jobs").has("jobs.active:\n").lacks("manage.up")
	f.fails(f.Master, "exec", "-L", "web1,nobody", "test.ping").has("True", "no accepted key")
	f.succeeds(f.Master, "exec", "--batch-safe-limit=2", "--batch-safe-size=1", "*", "test.ping").has("switching to batch", "web1", "web2")
	f.write("salt/two.sls", "still: test.succeed_without_changes\nmoved: test.succeed_with_changes\n")
	f.succeeds(f.Master, "exec", "--output-diff", "web1", "state.apply", "two").has("moved").lacks("still")

	command := f.Master.Command(f.ctx, "exec", "--args-stdin", "web1")
	command.Stdin = strings.NewReader("--out=txt\ntest.echo\ntwo words\n")
	printed{t, string(testenv.Must(command.Output())(t))}.has("web1: two words")
}

func TestKeysAreDecidedByRule(t *testing.T) {
	f := newFleet(t, "by-grain", "seeded", "banned", "stranger")
	f.write(f.Master.Name+"/reject", "ban*\n")
	f.write(f.Master.Name+"/tokens/token", "right\n")
	f.check(f.Master.Configure("auto_accept: False\nautoreject_file: reject\nautosign_grains_dir: tokens\n"))
	for i, token := range []string{"right", "wrong", "right", "wrong"} {
		f.check(f.Minions[i].Configure("autosign_grains: [token]\ngrains: {token: " + token + "}\n"))
	}
	f.succeeds(f.Master, "key", "--gen-keys", "pair", "--gen-keys-dir", f.Dir)
	f.write(f.Master.Name+"/pki/minions/seeded", f.read("pair.pub"))
	f.check(os.MkdirAll(f.Minions[1].Path("pki"), 0o700))
	f.check(os.Rename(f.Path("pair.pem"), f.Minions[1].Path("pki", identity.MinionKeyFile)))
	f.start(f.Master)
	for _, minion := range f.Minions {
		f.check(minion.Start())
	}
	const want = "Accepted Keys:\nby-grain\nseeded\nDenied Keys:\nUnaccepted Keys:\nstranger\nRejected Keys:\nbanned\n"
	testenv.Eventually(t, "every key is decided", func() bool { return f.succeeds(f.Master, "key", "-L").text == want })
	testenv.Eventually(t, "the seed is spent", func() bool { return f.read(f.Master.Name+"/pki/minions/seeded") == "" })
}

func TestProfileNamesTheSlowestTemplatesAndStates(t *testing.T) {
	f := startFleet(t, "web1")
	f.write("salt/map.jinja", "{% set word = 'hello' %}")
	f.write("salt/page.txt", "{{ grains.id }}")
	f.write("salt/site.sls", `{% from 'map.jinja' import word %}
page: {file.managed: [{names: [$DIR/one, $DIR/two]}, {source: salt://page.txt}, {template: jinja}]}`)
	for prefix, run := range map[string]func(...string) printed{
		"": func(flags ...string) printed {
			return f.succeeds(f.Minions[0], append([]string{"call", "state.apply", "site"}, flags...)...)
		},
		"web1: ": func(flags ...string) printed {
			return f.succeeds(f.Master, append([]string{"exec", "web1", "state.apply", "site"}, flags...)...)
		},
	} {
		run("--profile").has("Slowest templates", "1  "+prefix+"site.sls", "1  "+prefix+"map.jinja", "2  "+prefix+"page.txt",
			"1  "+prefix+"(the pillar)", "Slowest states", "2  "+prefix+"file.managed: page (site.sls:2)")
		run().lacks("Slowest")
	}
	f.succeeds(f.Master, "exec", "web1", "test.ping", "--profile").has("No state was timed")
	f.fails(f.Master, "exec", "web1", "test.ping", "--profile", "--async").has("--async does not wait")
}
