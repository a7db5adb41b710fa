package pip

import (
	"archive/zip"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func TestVersionsAreOrderedAsPipOrdersThem(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 40))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	some := func() string {
		return pick("", "", "", "v", "1!") + pick("1", "1.0", "1.0.0", "1.2", "1.10", "01.2") + pick("", "", "a1", "b", "-beta.2", "RC1", "c2", ".pre1") +
			pick("", "", ".post1", "-2", "_rev3", ".r", "post0") + pick("", "", ".dev1", "dev", "-dev.2")
	}
	var pairs []string
	for range 3000 {
		pairs = append(pairs, some()+" "+some())
	}
	judge := exec.Command(testenv.NeedPython(t, "pip"), "-c", `import sys
from pip._vendor.packaging.version import Version
for line in sys.stdin:
    a, b = map(Version, line.split())
    print("<" if a < b else ">" if a > b else "==")`)
	judge.Stdin = strings.NewReader(strings.Join(pairs, "\n"))
	orders := strings.Fields(string(testenv.Must(judge.Output())(t)))
	for i, pair := range pairs {
		a, b, _ := strings.Cut(pair, " ")
		for _, operator := range []string{"<", "==", ">"} {
			if got := satisfies(a, operator+b); got != (operator == orders[i]) {
				t.Fatalf("%s %s %s is %v", a, operator, b, got)
			}
		}
	}
}

func FuzzRequirement(f *testing.F) {
	for _, seed := range []string{"a", "A_b[x,y] (>=1,<2); python_version>'3'", "git+https://h/r#egg=a&x", "a~=1", "a==1.*,!=1.2+x", "a>"} {
		f.Add(seed, "1.2")
	}
	f.Fuzz(func(t *testing.T, text, installed string) {
		var packages Packages
		testenv.Check(t, packages.Parse(value.String(text)))
		for _, requirement := range packages {
			name, specifiers := parseRequirement(requirement)
			if !strings.Contains(requirement, name) || strings.HasPrefix(name, "-") || canonical(canonical(name)) != canonical(name) {
				t.Errorf("%q has the name %q", requirement, name)
			}
			if satisfies(installed, specifiers+",<0.dev0") {
				t.Errorf("%q is below the lowest version", installed)
			}
		}
	})
}

func writeWheel(t *testing.T, dir, version string) {
	file := testenv.Must(os.Create(dir + "/brine_demo-" + version + "-py3-none-any.whl"))(t)
	defer file.Close()
	packer := zip.NewWriter(file)
	for name, text := range map[string]string{
		"METADATA": "Metadata-Version: 2.1\nName: brine-demo\nVersion: " + version + "\n",
		"WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", "RECORD": "",
	} {
		testenv.Must(fmt.Fprint(testenv.Must(packer.Create("brine_demo-"+version+".dist-info/"+name))(t), text))(t)
	}
	testenv.Check(t, packer.Close())
}

func TestRequirementsFileAndUptodate(t *testing.T) {
	testenv.InSandbox(t, func() {
		dir := t.TempDir()
		testenv.Check(t, exec.Command(testenv.NeedPython(t, "pip"), "-m", "venv", "--without-pip", "--system-site-packages", dir+"/venv").Run())
		writeWheel(t, dir, "1.0")
		writeWheel(t, dir, "2.0")
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}, Files: map[string]string{"needs.txt": "\ufeffbrine_demo==1.0\r\n"}})
		want := func(state, args, changes string) {
			t.Helper()
			got := decltest.Run(t, env, state, fmt.Sprintf("{name: brine-demo, bin_env: %s/venv, env_vars: {PIP_NO_INDEX: 1, PIP_FIND_LINKS: %[1]s}, %s}", dir, args), false)
			if got.Verdict != decl.Succeeded || value.Str(got.Changes) != changes {
				t.Fatalf("%s changed %s, want %s: %s", state, value.Str(got.Changes), changes, got.Comment)
			}
		}
		want("pip.installed", "requirements: 'salt://needs.txt'", "{'requirements': True}")
		want("pip.installed", "requirements: 'salt://needs.txt'", "{}")
		want("pip.uptodate", "", "{'changes': {'brine-demo': {'old': '1.0', 'new': '2.0'}}, 'result': True, 'comment': ''}")
		want("pip.uptodate", "", "{}")
	})
}
