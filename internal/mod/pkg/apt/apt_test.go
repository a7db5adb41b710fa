package apt

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

func TestVersionsAreOrderedAsByDpkg(t *testing.T) {
	testenv.NeedPrograms(t, "dpkg")
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	version := func() string {
		return pick("", "", "", "0:", "1:") + pick("1", "01") + pick("", ".", ".9", ".10", "~", "a", "+") +
			pick("", "0", "~rc1", "b", "Z", "99999999999999999999") + pick("", "-0", "-1", "-1~b", "-1-2")
	}
	for range 200 {
		a, b := version(), version()
		relation := []string{"lt", "eq", "gt"}[new(Manager).CompareVersions(a, b)+1]
		if err := exec.Command("dpkg", "--compare-versions", a, relation, b).Run(); err != nil {
			t.Errorf("dpkg denies that %s %s %s: %v", a, relation, b, err)
		}
	}
}

func FuzzCompareVersions(f *testing.F) {
	f.Add("1:2~a-3", "2.0\x00")
	f.Fuzz(func(t *testing.T, a, b string) {
		if new(Manager).CompareVersions(a, b) != -new(Manager).CompareVersions(b, a) || new(Manager).CompareVersions(a, a) != 0 {
			t.Errorf("%q and %q are not ordered", a, b)
		}
	})
}

const status = `Package: dpkg
Status: install ok installed
Architecture: amd64
Version: 1.21

Package: libc
Status: hold ok installed
Architecture: i386
Description: first
 Version: not a field
Version: 2
Provides: other, c-library (= 2)

Package: gone
Status: deinstall ok config-files
Architecture: all
Version: 3

Package: broken
Status: install reinstreq half-installed
Architecture: amd64
Version: 4
`

func TestParseStatus(t *testing.T) {
	db := parseStatus(status)
	for name, want := range map[string]string{"dpkg:amd64": "1.21", "libc:i386": "2", "libc": "", "gone": "", "broken": ""} {
		if got := db.InstalledVersion(name); got != want {
			t.Errorf("%s is at %q, want %q", name, got, want)
		}
	}
	if !db.Find("libc:i386").Held() || !db.Find("gone").Removed() || !db.Find("broken").Known() || db.Provider("c-library") != "libc:i386" {
		t.Errorf("misread: %+v", db)
	}
}

func TestParsePolicy(t *testing.T) {
	offers := parsePolicy(`vim:
  Installed: 1
  Candidate: 2
  Version table:
     2 500
        500 file:/repo ./ Packages
 *** 1 100
        100 /var/lib/dpkg/status
     0.5 -1
       1001 file:/repo ./ Packages
virtual:i386:
  Installed: (none)
  Candidate: (none)
  Version table:
`)
	if got := fmt.Sprint(offers); got != "map[vim:{2 [2 1 0.5]} virtual:i386:{ []}]" {
		t.Error(got)
	}
}

func TestCheckName(t *testing.T) {
	for name, valid := range map[string]bool{
		"g++": true, "libc6:i386": true, "python3.11": true,
		"": false, "-y": false, "vim-": false, "a b": false, "lib*": false, "./a.deb": false, "a=1": false, "~i": false, "a/b": false,
	} {
		if err := new(Manager).CheckName(name); (err == nil) != valid {
			t.Errorf("%q: %v", name, err)
		}
	}
}
