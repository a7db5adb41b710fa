package pkgrepo

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/pkg"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func shell(t *testing.T, script string) string {
	t.Helper()
	command := exec.Command("bash", "-ec", script)
	command.Stderr = t.Output()
	return strings.TrimSpace(string(testenv.Must(command.Output())(t)))
}

type machine struct {
	*testing.T
	env *decl.Env
}

func newMachine(t *testing.T, grains string, files map[string]string) machine {
	shell(t, "rm -rf /etc/apt/{sources.list,apt.conf,preferences,trusted.gpg}.d/* /var/lib/apt/lists/* /etc/apt/{sources.list,trusted.gpg}")
	decltest.WriteTree(t, "/", files)
	return machine{t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module, pkg.Module}, Grains: grains})}
}

// converge also checks the file that the state leaves. With no text, there must be none.
func (m machine) converge(state, args, path, text string) {
	m.Helper()
	decltest.Converge(m.T, m.env, "pkgrepo."+state, args)
	if got, err := os.ReadFile(path); string(got) != text || (err == nil) != (text != "") {
		m.Errorf("after %s, %s holds\n%s\nwant\n%s", args, path, got, text)
	}
}

func (m machine) refuses(args, reason string) {
	m.Helper()
	if got := decltest.Run(m.T, m.env, "pkgrepo.managed", args, false); got.Verdict != decl.Failed || !strings.Contains(got.Comment, reason) {
		m.Errorf("%s should fail with %q, but gave: %s", args, reason, got.Comment)
	}
}

func TestAptSources(t *testing.T) {
	testenv.InSandbox(t, func() {
		testenv.NeedPrograms(t, "apt-get")
		const list, paragraphs = sourcesDir + "/a.list", sourcesDir + "/s.sources"
		m := newMachine(t, "{os: Ubuntu, oscodename: jammy}", map[string]string{
			sourcesList: "# head\r\ndeb  file:/old  stable main # why\r\n# deb file:/off stable main", list: "deb file:/junk a b\n",
			paragraphs: "# note\nTypes: deb\nURIs: file:/s\nSuites: a b\nComponents: main\nSigned-By: /k.gpg\nX-Mine: 1\n",
		})
		m.converge("managed", "{name: 'deb [arch=amd64] file:/off/ stable main', refresh: false}",
			sourcesList, "# head\ndeb  file:/old  stable main # why\ndeb [arch=amd64] file:/off/ stable main\n")
		m.converge("absent", "{name: 'deb [arch=amd64] file:/off stable main', refresh: false}", sourcesList, "# head\ndeb  file:/old  stable main # why\n")
		m.converge("managed", "{name: 'deb file:/old stable main extra', disabled: true, refresh: false}",
			sourcesList, "# head\n# deb file:/old stable main extra # why\n")
		m.converge("managed", "{name: 'deb file:/a x y', dist: z, comps: 'p,q', architectures: 'amd64,i386', comments: [one, two], file: "+list+
			", clean_file: true, refresh: false}", list, "deb [arch=amd64,i386] file:/a z p q #one two\n")
		decltest.WriteTree(t, sourcesDir, map[string]string{"b.list": "deb [arch=amd64,i386] file:/a z r\n"})
		m.converge("managed", "{name: 'deb [arch=amd64,i386] file:/a z p', consolidate: true, refresh: false}",
			list, "deb [arch=amd64,i386] file:/a z p q r #one two\n")
		m.converge("absent", "{name: 'deb [arch=i386,amd64] file:/a z p q r', refresh: false}", list, "")

		const first = "# note\nTypes: deb\nURIs: file:/s\nSuites: a\nComponents: main\nSigned-By: /k.gpg\nX-Mine: 1\n"
		m.converge("managed", "{name: 'deb file:/s b main', enabled: false, refresh: false}",
			paragraphs, first+"\n"+strings.Replace(first, "Suites: a", "Suites: b", 1)+"Enabled: no\n")
		m.converge("absent", "{name: 'deb file:/s b main', refresh: false}", paragraphs, first+"\n")
		m.converge("managed", "{name: 'deb [trusted=yes] file:/n ./', file: "+paragraphs+", refresh: false}",
			paragraphs, first+"\nTypes: deb\nURIs: file:/n\nSuites: ./\nTrusted: yes\n")
		if read := shell(t, "apt-get update --print-uris"); !strings.Contains(read, "file:/n/./") || !strings.Contains(read, "file:/s/dists/a/") {
			t.Errorf("apt reads %s", read)
		}
		m.refuses(`name: "deb file:/a b c\ndeb file:/d e f"`, "one line")
		m.refuses("name: deb file:/a stable", "components")
		m.refuses("{name: x, ppa: ../a/b}", "is not an archive")
		m.refuses("name: deb file:/nowhere stable main", "cannot fetch the package index")
	})
}

func TestAptKeys(t *testing.T) {
	testenv.InSandbox(t, func() {
		testenv.NeedPrograms(t, "apt-get", "gpg", "gpg-agent")
		m := newMachine(t, "{os: Ubuntu, oscodename: jammy}", nil)
		id := shell(t, `gpg -q --batch --passphrase '' --quick-gen-key 'T <t@example.test>' ed25519 sign never; gpg -a --export >/srv/key.asc
			cd /srv; : >Packages; printf 'Date: %s\nSHA256:\n %s 0 Packages\n' "$(date -Ru)" $(sha256sum <Packages | cut -c-64) | gpg --clearsign >InRelease
			gpg --export >/srv/key.gpg; gpg --with-colons -k | awk -F: '/^fpr/ {print $10}'; gpgconf --kill gpg-agent`)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "/srv/key.asc") }))
		defer server.Close()
		binary, armored := string(testenv.Must(os.ReadFile("/srv/key.gpg"))(t)), string(testenv.Must(os.ReadFile("/srv/key.asc"))(t))

		// Each is followed by apt-get update, which checks the signature.
		const signed = "{name: 'deb [signed-by=/etc/apt/keyrings/a.gpg] file:/srv ./', key_url: /srv/key.asc, aptkey: false}"
		m.converge("managed", signed, "/etc/apt/keyrings/a.gpg", binary)
		testenv.Check(t, os.Remove("/etc/apt/keyrings/a.gpg"))
		m.converge("managed", signed, "/etc/apt/keyrings/a.gpg", binary)
		m.converge("managed", fmt.Sprintf("{name: 'deb file:/srv ./', signedby: /etc/apt/keyrings/a.asc, key_text: %q}", armored), "/etc/apt/keyrings/a.asc", armored)

		fromServer := "{name: x, ppa: me/tools, refresh: false, keyserver: '" + strings.Replace(server.URL, "http", "hkp", 1) + "', keyid: '0x"
		m.refuses(fromServer+"0123ABCD'}", "sent 0 keys")
		m.refuses("{name: 'deb file:/b ./', key_url: /srv/InRelease}", "not an OpenPGP public key")
		m.converge("managed", fromServer+id[24:]+"'}", sourcesDir+"/me-ubuntu-tools-jammy.list", "deb https://ppa.launchpadcontent.net/me/tools/ubuntu jammy main\n")
		keys, err := decltest.Call(t, m.env, "pkg.get_repo_keys")
		if got := value.Repr(keys.Value); err != nil || !strings.Contains(got, "'fingerprint': '"+id+"', 'uid': 'T <t@example.test>'") {
			t.Errorf("the keys are %s, %v", got, err)
		}
		m.converge("absent", fromServer+id+"'}", trustedDir+"/"+id+".gpg", "")
		decltest.Expect(t, m.env, "pkg.get_repo_keys => {}\npkg.add_repo_key | /srv/key.gpg => True\npkg.del_repo_key | keyid=0x"+id+"z => error: hexadecimal")
	})
}

func TestYumRepos(t *testing.T) {
	testenv.InSandbox(t, func() {
		testenv.NeedPrograms(t, "dnf")
		const shared, own, other = "/etc/yum.repos.d/os.repo", "/etc/yum.repos.d/new.repo", "\n# about b\n[b]\nname = B\nbaseurl = file:///b\n"
		m := newMachine(t, "os_family: RedHat", map[string]string{
			shared: "[a]\nname=A\nmirrorlist=file:///m\ngpgkey=file:///1\n  file:///2\ngpgcheck=True\n" + other,
		})
		m.converge("managed", "{name: a, baseurl: 'file:///a', gpgcheck: true, gpgkey: ['file:///1', 'file:///2'], disabled: true}",
			shared, "[a]\nname=A\ngpgkey=file:///1\n  file:///2\ngpgcheck=True\nbaseurl=file:///a\nenabled=0\n"+other)
		m.converge("absent", "name: a", shared, other)
		m.refuses(`{name: new, humanname: "N\n[other]", baseurl: 'file:///n'}`, "another repository")
		m.converge("managed", `{name: new, humanname: "N\nenabled=0", baseurl: 'file:///n', gpgcheck: false, priority: 5, comments: [hello]}`,
			own, "[new]\nbaseurl=file:///n\ngpgcheck=0\npriority=5\nname=N\n  enabled=0\nenabled=1\n# hello\n\n")
		if listed := shell(t, "dnf -q --noplugins --releasever=9 repolist | grep -o '^[a-z]* ' | xargs"); listed != "repo b new" {
			t.Errorf("dnf lists %s", listed)
		}
		m.converge("absent", "name: new", own, "")
		m.refuses("{name: ../x, baseurl: y}", "is not the id")
		m.refuses("name: x", "baseurl")

		const copr = "[copr:copr.fedorainfracloud.org:group_me:tools]\nname=T\nbaseurl=file:///t\n"
		testenv.Check(t, os.WriteFile("/usr/local/bin/dnf", []byte("#!/bin/sh\n[ \"$*\" = '-y copr enable @me/tools' ] && printf '"+copr+"' >"+own), 0o755))
		m.converge("managed", "{name: x, copr: '@me/tools', priority: 1}", own, copr+"priority=1\n")
		m.converge("absent", "{name: x, copr: '@me/tools'}", own, "")
	})
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{"deb [a=b] cdrom:[A B]/ c d #e", "Types: deb\nURIs: a:\n b:\nSuites: c\n", "[a]\nb=c\n d\n\n#e\n[f]", "\x98\x01\x04"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := formatSections(parseSections(text)); got != text {
			t.Errorf("became %q", got)
		}
		for _, p := range (sources{parseSourceFile("a.list", text), parseSourceFile("a.sources", text)}).entries() {
			p.set(p.entry)
		}
		if keys, err := parseKeys([]byte(text)); err == nil {
			if again, _ := parseKeys([]byte(formatKeys(keys, "a.asc"))); formatKeys(again, "") != formatKeys(keys, "") {
				t.Error("armor changed the keys")
			}
		}
	})
}
