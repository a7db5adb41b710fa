package dnf

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

func TestVersionsAreOrderedAsByRPM(t *testing.T) {
	testenv.NeedPrograms(t, "rpm")
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	version := func() string {
		return pick("", "", "", "0:", "1:") + pick("1", "01") + pick("", ".", ".9", ".10", "~", "^", "a", "+") +
			pick("", "0", "~rc1", "^git", "b", "Z", "99999999999999999999") + pick("-1", "-1.el9", "-1~b", "-2")
	}
	var pairs [][2]string
	var script strings.Builder
	for range 400 {
		a, b := version(), version()
		pairs = append(pairs, [2]string{a, b})
		fmt.Fprintf(&script, "%%{lua:print(rpm.vercmp(%q, %q))} ", a, b)
	}
	orders := strings.Fields(string(testenv.Must(exec.Command("rpm", "--eval", script.String()).Output())(t)))
	for i, pair := range pairs {
		if got := fmt.Sprint(new(Manager).CompareVersions(pair[0], pair[1])); got != orders[i] {
			t.Errorf("%q gave %s, and rpm %s", pair, got, orders[i])
		}
	}
}

func FuzzParsers(f *testing.F) {
	f.Add("1:2~a-3", "a.noarch 1-1 base\n2:vim-9-1.*\nGroup: a\n Default Packages:\n  +b")
	f.Fuzz(func(t *testing.T, a, b string) {
		m := new(Manager)
		m.parseTable(b)
		m.parsePackages(b)
		parseLocks(b)
		parseGroup(b)
		if m.CompareVersions(a, b) != -m.CompareVersions(b, a) || m.CompareVersions(a, a) != 0 {
			t.Errorf("%q and %q are not ordered", a, b)
		}
	})
}

func TestOtherVersionsOfTheTools(t *testing.T) {
	rows := (&Manager{architecture: "x86_64"}).parseTable(`Available Packages
a-very-long-name.x86_64
                 2:1.0-1.el7   base
glibc.i686       2.17-1        @updates
glibc.src        2.17-1        source
Obsoleting Packages
new.noarch       1-1           base
`)
	locks := parseLocks("# Added - on - a day\nvim-enhanced-2:9.0-1.*\n0:a-b-1-1.*\n!c-0:1-1.*\nname = \"d\"\n")
	const want = "[{a-very-long-name 2:1.0-1.el7} {glibc.i686 2.17-1}] [{vim-enhanced vim-enhanced-2:9.0-1.*} {a-b 0:a-b-1-1.*} {d d}]"
	if got := fmt.Sprint(rows, locks); got != want {
		t.Error(got)
	}
}
