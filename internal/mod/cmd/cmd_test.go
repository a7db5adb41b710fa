package cmd

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func newEnv(t *testing.T) *decl.Env {
	t.Setenv("SHELL", "/bin/sh")
	return decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}, Files: map[string]string{
		"args.sh": "#!/bin/sh\nprintf '[%s]' \"$@\"", "id.sh": "#!/bin/sh\necho {{ grains.id }} {{ word }}", "touch.sh": "#!/bin/sh\ntouch done",
	}})
}

func TestFunctions(t *testing.T) {
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "greet"), []byte("#!/bin/sh\necho hello"), 0o755); err != nil {
		t.Fatal(err)
	}
	decltest.Expect(t, newEnv(t), `
		cmd.run | echo a|tr a b => 'b'
		cmd.run | echo a|tr a b | python_shell=False => 'a|tr a b'
		cmd.run | greet | python_shell=False | prepend_path=`+bin+` => 'hello'
		cmd.run_stderr | echo o; echo e >&2 => 'e'
		cmd.retcode | exit 3 | success_retcodes=[3] => 0
		cmd.run | umask | umask=027 => '0027'
		cmd.run | cat | stdin=a\nb => 'a\nb'
		cmd.run | echo ${HOME--} $A | clean_env=True | env=[A: 1] => '- 1'
		cmd.run | printf '\351' | output_encoding=latin-1 => 'é'
		cmd.run | echo {{ grains.id }} | template=jinja => 'solo'
		cmd.exec_code | sh | printf '[%s]' "$@" | args=[a, b c] => '[a][b c]'
		cmd.retcode | sleep 600 | timeout=0.05 => 1
		cmd.run | echo why; exit 2 | raise_err=True => error: exited with 2: why
		cmd.run | no-such-program | python_shell=False => error: not on PATH
		cmd.run | echo "a | python_shell=False => error: not closed
		cmd.run | pwd | cwd=relative => error: either not absolute
		cmd.run | id | runas=no-such-user => error: User 'no-such-user'
		cmd.run | id | umask=0; id => error: not an octal umask
		cmd.which | no-such-program => None
	`)
}

func TestTemplatesGetNoShell(t *testing.T) {
	got, err := newEnv(t).Call(t.Context(), decl.FromTemplate, "cmd.run", value.Positional(value.String("echo $HOME; id")))
	if err != nil || got.Value != value.String("$HOME; id") {
		t.Errorf("got %v, %v", got.Value, err)
	}
}

func TestStates(t *testing.T) {
	env := newEnv(t)
	for _, c := range []struct{ state, args, stdout string }{
		{"cmd.run", "{name: echo $A, env: [A: b]}", "b"},
		{"cmd.run", "{name: echo secret, hide_output: true}", ""},
		{"cmd.run", "{name: echo work; echo changed=yes, stateful: true}", "work"},
		{"cmd.script", `{name: "salt://args.sh a 'b c'"}`, "[a][b c]"},
		{"cmd.script", `{name: x, source: "salt://args.sh", args: ["$HOME", "it's"]}`, "[$HOME][it's]"},
		{"cmd.script", `{name: "salt://id.sh", template: jinja, defaults: {word: a}, context: {word: b}}`, "solo b"},
	} {
		if got := decltest.Converge(t, env, c.state, c.args).Changes.Text("stdout"); got != c.stdout {
			t.Errorf("%s printed %q, want %q", c.args, got, c.stdout)
		}
	}
	for args, reason := range map[string]string{
		"{name: exit 1}":                             "run",
		"{name: sleep 600, timeout: 0.05}":           "timeout",
		"{name: echo words, stateful: true}":         "Failed parsing",
		"{name: echo changed=maybe, stateful: true}": "neither yes nor no",
	} {
		if got := decltest.Run(t, env, "cmd.run", args, false); got.Verdict != decl.Failed || !strings.Contains(got.Comment, reason) {
			t.Errorf("%s should fail with %q, but gave %q", args, reason, got.Comment)
		}
	}
}

func TestBackgroundScriptRunsAndIsRemoved(t *testing.T) {
	dir := t.TempDir()
	decltest.Converge(t, newEnv(t), "cmd.script", "{name: 'salt://touch.sh', bg: true, cwd: "+dir+"}")
	testenv.Eventually(t, "only the script's work is left", func() bool {
		left, _ := os.ReadDir(dir)
		return len(left) == 1 && left[0].Name() == "done"
	})
}

func TestSplitWords(t *testing.T) {
	got, err := SplitWords(` a  'b \c'"d \" \e" f\ g '' `)
	if want := []string{"a", `b \cd " \e`, "f g", ""}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzQuotedWordsAreReadBack(f *testing.F) {
	f.Add(`it's`, `"\ `)
	f.Fuzz(func(t *testing.T, first, second string) {
		_, _ = SplitWords(first) // must not panic
		got, err := SplitWords(quoteWord(first) + " " + quoteWord(second))
		if err != nil || !slices.Equal(got, []string{first, second}) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestAFolderThatCannotBeEntered(t *testing.T) {
	env, closed := newEnv(t), t.TempDir()
	testenv.Check(t, os.Chmod(closed, 0))
	t.Cleanup(func() { _ = os.Chmod(closed, 0o700) })
	if os.Geteuid() == 0 { // root enters any folder, so only another user is kept out
		decltest.Expect(t, env, `cmd.run | pwd | runas=nobody | cwd=`+closed+` => error: cannot enter the folder `+closed)
		return
	}
	t.Setenv("HOME", closed)
	decltest.Expect(t, env, `
		cmd.run | pwd => '/'
		cmd.run | pwd | cwd=`+closed+` => error: cannot be entered
	`)
}
