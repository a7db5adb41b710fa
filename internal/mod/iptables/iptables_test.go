package iptables

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/config"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestStates(t *testing.T) {
	testenv.NeedPrograms(t, "iptables")
	testenv.InSandbox(t, func() {
		if output, err := exec.Command("ip6tables", "-S").CombinedOutput(); err != nil {
			testenv.Lacks(t, "needs a kernel with netfilter: %s", output)
		}
		env := decltest.NewEnv(t, decltest.Setup{
			Modules: []decl.Module{Module(), config.Module}, Grains: "os_family: Debian", Config: "iptables.save_filters: ['-o eth9']",
		})
		for _, f := range []family{"ipv4", "ipv6"} {
			converge := func(state, args string) {
				t.Helper()
				decltest.Converge(t, env, "iptables."+state, "{family: "+string(f)+", "+args+"}")
			}
			converge("chain_present", "name: web")
			converge("append", `name: r, chain: web, jump: ACCEPT, comment: 'a "b" $(c); \d', proto: tcp, dports: [80, 443]`)
			converge("insert", "name: r, chain: INPUT, position: 1, jump: web")
			converge("append", "name: r, chain: OUTPUT, jump: ACCEPT, rules: [o: lo, o: eth9]")
			converge("set_policy", "name: r, chain: FORWARD, policy: DROP, save: True")
			if got := decltest.Run(t, env, "iptables.chain_absent", "{name: web, family: "+string(f)+"}", false); got.Verdict != decl.Failed {
				t.Error("a chain in use was removed")
			}
			saved := string(testenv.Must(os.ReadFile("/etc/iptables/rules." + f.pick("v4", "v6")))(t))
			if !strings.Contains(saved, `"a \"b\" $(c); \\d"`) || !strings.Contains(saved, "-o lo") || strings.Contains(saved, "eth9") {
				t.Error(saved)
			}
			decltest.Expect(t, env, "iptables.check | filter | web | -j DROP | "+string(f)+" => False\niptables.get_saved_policy | filter | FORWARD | family="+string(f)+" => 'DROP'")
			converge("delete", "name: r, chain: INPUT, jump: web")
			converge("delete", "name: r, chain: OUTPUT, position: 2")
			converge("chain_absent", "name: web")
			converge("flush", "name: r")
			if left := testenv.Must(f.dump(t.Context(), env.Host()))(t); strings.Contains(left, "-A ") || strings.Contains(left, "web") {
				t.Error(left)
			}
		}
		if got := decltest.Run(t, env, "iptables.delete", "{name: r, chain: INPUT, dprot: 80}", false); got.Verdict != decl.Failed || !strings.Contains(got.Comment, "dprot") {
			t.Errorf("a misspelt option gave %q", got.Comment)
		}
	})
}

func FuzzRules(f *testing.F) {
	f.Add(`a "b" \ 'c`)
	f.Add("*filter\n:INPUT ACCEPT [0:0]\n-A INPUT ! -s x --comment -y !")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = parseSaved(text)
		if words, err := splitRule(quote(" " + text)); err != nil || !slices.Equal(words, []string{" " + text}) {
			t.Errorf("%q came back as %q, %v", text, words, err)
		}
	})
}
