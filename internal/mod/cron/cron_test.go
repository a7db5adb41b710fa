package cron

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/file/edit"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestWithCrontab(t *testing.T) {
	testenv.NeedPrograms(t, "crontab")
	testenv.InSandbox(t, func() {
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}, Files: map[string]string{
			"tab": "\ufeff# mine\r\n" + marker + "\r\n# loose\r\n\r\n1  2 * * *  {{ job }}\r\n",
		}})
		decltest.Converge(t, env, "cron.file", "{name: salt://tab, user: daemon, template: jinja, context: {job: theirs}}")
		decltest.Converge(t, env, "cron.present", "{name: a, user: daemon, minute: random, hour: '1:5'}")
		decltest.Converge(t, env, "cron.present", `{name: '-b; $(c)', identifier: a, user: daemon, special: '@daily', comment: "x\ny"}`)
		decltest.Converge(t, env, "cron.env_present", "{name: N, value: 2, user: daemon}")
		decltest.Refuses(t, env, "cron.present", `{name: "a\n* * * * * b", user: daemon}`, "single line")
		decltest.Refuses(t, env, "cron.present", "{name: a, minute: 'x=1', user: daemon}", "not a minute")
		decltest.Refuses(t, env, "cron.present", "{name: z, hour: 99, user: daemon}", "bad hour")
		decltest.Refuses(t, env, "cron.present", "{name: a, user: nobody-here}", "nobody-here")
		decltest.Expect(t, env, `cron.raw_cron | daemon => '# mine\n`+marker+`\n# loose\n\nN=2\n1  2 * * *  theirs\n# x\n# y SALT_CRON_IDENTIFIER:a\n@daily -b; $(c)\n'
			cron.set_job | daemon | 1 | 2 | * | * | * | theirs => 'present'
			cron.rm_job | daemon | theirs | minute=9 => 'absent'
			cron.rm_job | daemon | theirs | minute=1 => 'removed'
			cron.get_entry | daemon | cmd=theirs => False`)
		decltest.Converge(t, env, "cron.absent", "{name: a, user: daemon}")
		decltest.Converge(t, env, "cron.env_absent", "{name: N, user: daemon}")
	})
}

func TestACrontabThatCannotBeReadIsNotOverwritten(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}})
	decltest.OnlyPrograms(t, map[string]string{"crontab": `case "$*" in *-l) echo denied >&2; exit 1;; esac`})
	decltest.Refuses(t, env, "cron.present", "{name: a}", "denied")
	decltest.OnlyPrograms(t, nil)
	decltest.Refuses(t, env, "cron.present", "{name: a}", "crontab is not installed")
}

func FuzzNoLineIsLost(f *testing.F) {
	f.Add("# a\nA=1\n# b SALT_CRON_IDENTIFIER:x\n#DISABLED#1 * * * * c\n\n@reboot\n#DISABLED#\n# end")
	f.Fuzz(func(t *testing.T, below string) {
		text := edit.Ended(marker + "\n" + below)
		if got := parse(text).String(); got != text {
			t.Errorf("%q became %q", text, got)
		}
	})
}
