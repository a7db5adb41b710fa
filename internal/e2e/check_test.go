package e2e

import (
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

func TestCheckFlagsAndExitCodes(t *testing.T) {
	f := newFleet(t, "web1")
	for name, text := range map[string]string{
		"tree/top.sls":      "base:\n  web1: [good]\n  db1: [dangling]\n",
		"tree/good.sls":     "a: test.nop\n",
		"tree/orch.sls":     "a:\n  salt.state:\n    - tgt: web1\n",
		"tree/warns.sls":    "/a:\n  file.absent:\n    - colour: red\n",
		"tree/picks.sls":    "include: [{{ grains.get('pick') or pillar.get('pick') or 'good' }}]\n",
		"more/dangling.sls": "b:\n  test.nop:\n    - require: [nowhere]\n",
		"data/top.sls":      "{{ saltenv }}:\n  '*': [pick]\n",
		"data/pick.sls":     "pick: dangling\n",
		"grains.json":       `{"pick": "dangling"}`,
		"list.yaml":         "[a]",
	} {
		f.write(name, text)
	}
	for _, c := range []struct {
		args string
		code int
		says string
	}{
		{"", 0, ""},
		{"--strict", 0, "Nothing was found that Brine lacks"},
		{"--id db1", 1, "dangling.sls:3"},
		{"good,dangling", 1, "nowhere"},
		{"absent", 1, "absent"},
		{"warns", 0, "colour"},
		{"--strict warns", 1, "colour"},
		{"--saltenv prod good", 0, ""},
		{"picks", 0, ""},
		{"--grains ../grains.json picks", 1, "nowhere"},
		{`--pillar {"pick":"dangling"} picks`, 1, "nowhere"},
		{"--pillar-root ../data picks", 1, "nowhere"},
		{"--out json dangling", 1, `"errors": [{`},
		{"--out xml", 64, "text or json"},
		{"--pillar-root ../absent", 64, "is not a folder"},
		{"--grains ../list.yaml", 64, "must hold a mapping"},
		{"--pillar ../absent", 64, "no such file"},
		{"--colour", 64, "unknown flag"},
	} {
		args := strings.Fields("--file-root ../tree --file-root ../more " + c.args)
		got := testenv.Must(f.Minions[0].Run(f.ctx, "check", args...))(t)
		if got.Code != c.code || !strings.Contains(got.Stdout+got.Stderr, c.says) {
			t.Errorf("check %s: got %+v, want the code %d and %q", c.args, got, c.code, c.says)
		}
	}
}
