package pkg

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func shell(t *testing.T, script string) string {
	t.Helper()
	output, err := exec.Command("bash", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return strings.TrimSpace(string(output))
}

func converge(t *testing.T, env *decl.Env, state, args, changes string) {
	t.Helper()
	if got := value.Repr(decltest.Converge(t, env, state, args).Changes); !strings.Contains(got, changes) {
		t.Errorf("%s %s changed %s, want %s", state, args, got, changes)
	}
}

func fails(t *testing.T, env *decl.Env, state, args, reason string) {
	t.Helper()
	if got := decltest.Run(t, env, state, args, false); got.Verdict != decl.Failed || !strings.Contains(got.Comment, reason) {
		t.Errorf("%s %s should fail with %q, but gave: %s", state, args, reason, got.Comment)
	}
}

const rpmRepositories = `
find /usr/lib/python3/dist-packages/dnf-plugins -name '*.py' ! -name versionlock.py -delete
mkdir -p /etc/yum.repos.d /etc/dnf/vars /srv/{base,extra,loose}; echo 9 >/etc/dnf/vars/releasever
build() {
  printf '%s\n' "Name: $2" "Version: $3" "Release: 1" "Summary: s" "License: MIT" "$4" %description d %files >/tmp/$2$3.spec
  rpmbuild --quiet -bb --target ${5:-noarch} -D "_rpmdir /srv/$1" -D '_build_name_fmt %%{NAME}-%%{VERSION}.rpm' -D "_topdir /tmp/$2$3" /tmp/$2$3.spec
}
build base acorn 1.0; build base acorn 2.0; build extra acorn 3.0; build base oak 1.0 'Epoch: 2'; build base elm 1; build base fir 1
build loose yew 1 'Requires: oak'; build base broken 1 'Requires: nothing'
for v in 1 2; do build base core $v 'Provides: installonlypkg(kernel)' $(uname -m); done
mv /srv/loose/yew-1.rpm /srv/loose/yew
echo '<comps><group><id>trees</id><name>Tall Trees</name><packagelist><packagereq type="mandatory">elm</packagereq>
  <packagereq type="default">fir</packagereq><packagereq type="default">unbuilt</packagereq></packagelist></group></comps>' >/srv/comps.xml
createrepo_c -q -g /srv/comps.xml /srv/base; createrepo_c -q /srv/extra
printf '[%s]\nname=r\nbaseurl=file:///srv/%s\ngpgcheck=0\nenabled=%s\n' base base 1 extra extra 0 >/etc/yum.repos.d/test.repo
printf '#!/bin/sh\necho "$2" >>/tmp/rpm.log\nexec /usr/bin/rpm "$@"\n' >/usr/local/bin/rpm; chmod +x /usr/local/bin/rpm
`

func dnfMachine(t *testing.T) *decl.Env {
	testenv.NeedPrograms(t, "dnf", "rpmbuild", "createrepo_c")
	shell(t, rpmRepositories)
	return decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}, Grains: "os_family: RedHat"})
}

func TestDNFVersionsAndHolds(t *testing.T) {
	t.Parallel()
	testenv.InSandbox(t, func() {
		env := dnfMachine(t)
		converge(t, env, "pkg.installed", "{pkgs: [acorn: '1.0', oak: '1.0-1'], hold: true}",
			"{'acorn': {'old': '', 'new': '1.0-1'}, 'oak': {'old': '', 'new': '2:1.0-1'}}")
		fails(t, env, "pkg.installed", "{name: acorn, version: '2.0'}", "update_holds")
		converge(t, env, "pkg.installed", "{name: acorn, version: '>1.0', update_holds: true}", "'new': '2.0-1'")
		decltest.Expect(t, env, `
			pkg.list_holds => ['oak-2:1.0-1.*', 'acorn-0:2.0-1.*']
			pkg.version | oak.noarch => '2:1.0-1'
			pkg.version_cmp | 1.0^git | 1.0.1 => -1
		`)
		converge(t, env, "pkg.unheld", "name: acorn", "no longer")
		converge(t, env, "pkg.uptodate", "enablerepo: extra", "{'acorn': {'old': '2.0-1', 'new': '3.0-1'}}")
		converge(t, env, "pkg.installed", "{name: acorn, version: 1.0-1}", "{'old': '3.0-1', 'new': '1.0-1'}")
		converge(t, env, "pkg.latest", "{name: acorn, fromrepo: extra}", "'new': '3.0-1'")
		converge(t, env, "pkg.held", "name: acorn", "being held")

		testenv.Check(t, os.Remove("/tmp/rpm.log"))
		decltest.Expect(t, env, "pkg.version | acorn => '3.0-1'")
		shell(t, "/usr/bin/rpm -e acorn")
		decltest.Expect(t, env, "pkg.version | acorn => ''\npkg.version | oak => '2:1.0-1'")
		if asked := shell(t, "cat /tmp/rpm.log"); asked != "--all" {
			t.Errorf("rpm should be asked once, after the change, but was asked %q", asked)
		}
	})
}

func TestDNFFilesGroupsAndFailures(t *testing.T) {
	t.Parallel()
	testenv.InSandbox(t, func() {
		env := dnfMachine(t)
		converge(t, env, "pkg.installed", "sources: [yew: /srv/loose/yew]", "{'oak': {'old': '', 'new': '2:1.0-1'}, 'yew':")
		converge(t, env, "pkg.group_installed", "{name: Tall Trees, skip: [fir]}", "{'elm': {'old': '', 'new': '1-1'}}")
		shell(t, "/usr/bin/rpm -i /srv/base/core-*")
		converge(t, env, "pkg.removed", "{name: core, version: '1'}", "{'core': {'old': '1-1,2-1', 'new': '2-1'}}")
		converge(t, env, "pkg.purged", "name: elm", "{'elm': {'old': '1-1', 'new': ''}}")
		fails(t, env, "pkg.installed", "{name: broken, refresh: false}", "nothing provides nothing")
		for _, name := range []string{"--nogpgcheck", "a;b", "@trees", "ac*", "x.rpm"} {
			fails(t, env, "pkg.installed", "name: '"+name+"'", "is not the name of a package")
		}
		info, err := decltest.Call(t, env, "pkg.info_installed", "oak")
		if got := value.Repr(info.Value); err != nil || !strings.Contains(got, "'epoch': '2', 'version': '1.0', 'release': '1'") {
			t.Errorf("described as %s, %v", got, err)
		}
	})
}

const aptRepositories = `
rm -rf /etc/apt/{sources.list,apt.conf,preferences}.d/* /var/lib/apt/lists/* /etc/apt/sources.list
build() {
  mkdir -p /tmp/p/DEBIAN /srv/$1
  printf '%s\n' "Package: $2" "Version: $3" "Architecture: all" "Maintainer: N <n@example.test>" ${4:+"Depends: $4"} "Description: d" >/tmp/p/DEBIAN/control
  dpkg-deb -Zgzip -b /tmp/p /srv/$1/$2.deb
}
build stable acorn 1; build stable oak 1; build updates oak 2 elm; build updates elm 1; build backports acorn 2
for suite in stable updates backports; do
  cd /srv/$suite; dpkg-scanpackages . >Packages
  printf 'Suite: %s\nDate: %s\nNotAutomatic: %s\nSHA256:\n %s %s Packages\n' $suite "$(date -Ru)" $([ $suite = backports ] && echo yes || echo no) \
    $(sha256sum <Packages | cut -c-64) $(stat -c %s Packages) >Release
  echo "deb [trusted=yes] file:/srv/$suite ./" >>/etc/apt/sources.list
done
echo 'acorn acorn/colour string brown' >/srv/answers
`

func TestAptReleasesAnswersAndDistUpgrade(t *testing.T) {
	t.Parallel()
	testenv.InSandbox(t, func() {
		testenv.NeedPrograms(t, "apt-get", "dpkg-scanpackages", "debconf-show")
		shell(t, aptRepositories)
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
		converge(t, env, "pkg.installed", "{pkgs: [acorn, oak: '1'], debconf: /srv/answers}", "{'acorn': {'old': '', 'new': '1'}, 'oak'")
		if answers := shell(t, "debconf-show acorn"); !strings.Contains(answers, "acorn/colour: brown") {
			t.Errorf("the answers are %q", answers)
		}
		decltest.Expect(t, env, "pkg.upgrade | refresh=False => {}")
		converge(t, env, "pkg.uptodate", "dist_upgrade: true", "{'elm': {'old': '', 'new': '1'}, 'oak': {'old': '1', 'new': '2'}}")
		converge(t, env, "pkg.latest", "{name: acorn, fromrepo: backports}", "{'acorn': {'old': '1', 'new': '2'}}")
	})
}
