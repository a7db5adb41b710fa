package packaging_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/version"
)

// format says how one kind of package is handled.
type format struct {
	// prepare is a script, and minion more of the minion's configuration.
	prepare, minion string
	// brine and salt match the packages' files.
	brine, salt    string
	install, purge string
	// settings lists the files that an upgrade does not replace once they are edited.
	settings string
}

func deb() format {
	return format{
		prepare: "rm -rf /var/lib/apt/lists/* /var/lib/man-db/auto-update", // reading them takes seconds
		brine:   "brine_*.deb", salt: "brine-salt_*.deb",
		install: "apt-get install -y ", purge: "apt-get purge -y ",
		settings: "cat /var/lib/dpkg/info/brine.conffiles",
	}
}

func rpm() format {
	return format{
		// This machine's own files are not in rpm's database.
		prepare: `find /usr/lib/python3/dist-packages/dnf-plugins -name '*.py' -delete
			mkdir -p /etc/dnf/vars /etc/rpm; echo 9 >/etc/dnf/vars/releasever; echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
			printf '%s\n' 'Name: shell' 'Version: 1' 'Release: 1' 'Summary: s' 'License: MIT' 'Provides: /bin/sh' %description d %files >/tmp/shell.spec
			rpmbuild --quiet -bb /tmp/shell.spec; rpm -i /root/rpmbuild/RPMS/*/shell-*.rpm`,
		minion: "grains: {os_family: RedHat}",
		brine:  "brine-[0-9]*.rpm", salt: "brine-salt-*.rpm",
		install: "rpm -U ", purge: "rpm -e ",
		settings: `rpm -q --qf "[%{FILEFLAGS:fflags} %{FILENAMES}\n]" brine | sed -n "s/^cn //p"`,
	}
}

const (
	running = "cd " + unitState + "; find . -name '*.pid' -printf '%f\\n' | sort | xargs"
	enabled = "find /etc/systemd/system -name 'brine-*' -printf '%f\\n' -o -name 'salt-*' -printf '%f\\n' | sort | xargs"
	daemons = "pgrep -a '^(brine|salt)' || true"
)

func TestDebLifecycle(t *testing.T) {
	withPackages(t, func(sh shell) { lifecycle(sh, deb()) }, "apt-get", "systemctl", "pgrep")
}

func TestRPMLifecycle(t *testing.T) {
	withPackages(t, func(sh shell) { lifecycle(sh, rpm()) }, "rpm", "rpmbuild", "dnf", "systemctl", "pgrep")
}

func lifecycle(sh shell, f format) {
	const keys = "cd /etc/brine/pki; find . -type f | sort | xargs sha256sum"
	sh.run(useStandIn + "\n" + f.prepare)

	sh.run(f.install + "$old/" + f.brine)
	sh.equals(daemons+";"+enabled, "")
	sh.prints("brine version", "brine "+version.Brine+" ")
	sh.equals(f.settings, "/etc/brine/master\n/etc/brine/minion")

	sh.run(`mkdir /srv/salt; cp $new/` + f.brine + ` /srv/salt; package=$(ls /srv/salt)
		echo "{/etc/motd.test: {file.managed: [contents: hello]}}" >/srv/salt/motd.sls
		echo "{brine: {pkg.installed: [sources: [brine: 'salt://$package']]}, brine version: {cmd.run: [require: [pkg: brine]]}}" >/srv/salt/upgrade.sls
		printf '%s\n' 'id: web1' 'master: 127.0.0.1' 'acceptance_wait_time: 1' '` + f.minion + `' >>/etc/brine/minion
		echo 'interface: 127.0.0.1' >/etc/brine/master.d/test.conf
		systemctl enable brine-master brine-minion; systemctl start brine-master brine-minion`)
	testenv.Eventually(sh.t, "the key is pending", func() bool { return strings.Contains(sh.run("brine key -l unaccepted"), "web1") })
	sh.run("brine key -ya web1; brine ready --wait 2m")
	first := sh.run("brine exec -v -t 120 web1 state.apply motd")
	sh.equals("cat /etc/motd.test", "hello")
	findFirstJob := "brine run jobs.lookup_jid " + regexp.MustCompile(`\d{20}`).FindString(first)
	keysBefore := sh.run(keys)
	sh.run("touch /var/lib/brine/minion/journal/marker")

	// The package's script restarts both daemons in the middle of the job.
	sh.prints("brine exec -t 120 web1 state.apply upgrade", "Succeeded: 2 (changed=2)", "brine "+newVersion+" ")
	sh.run("brine ready --wait 2m")
	sh.prints("brine exec -t 120 web1 grains.get brineversion", newVersion)
	sh.prints("/proc/$(cat "+unitState+"/brine-master.pid)/exe version", newVersion)
	sh.equals(running, "brine-master.pid brine-minion.pid")
	sh.equals(enabled, "brine-master.service brine-minion.service")
	sh.equals(keys, keysBefore)
	sh.prints("cat /etc/brine/minion /var/lib/brine/minion/journal/marker", "id: web1")
	sh.prints(findFirstJob, "/etc/motd.test")

	sh.run("cp /etc/brine/minion /etc/brine/minion.d/kept.conf; " + f.purge + "brine")
	sh.equals(daemons+";"+enabled, "")
	sh.equals("find /usr/bin /usr/lib/systemd /usr/share/{man/man1,bash-completion,doc} -name '*brine*'", "")
	sh.equals(keys, keysBefore)
	sh.run("test -f /var/lib/brine/minion/journal/marker")

	// What is left is enough to go on with.
	sh.run(f.install + "$new/" + f.brine + "; systemctl start brine-master brine-minion; brine ready --wait 2m")
	sh.prints(findFirstJob, "/etc/motd.test")
}

func TestDebUnderSaltsNames(t *testing.T) {
	withPackages(t, func(sh shell) {
		f := deb()
		sh.run(useStandIn + "\n" + f.prepare + `
			mkdir -p /tmp/salt/{DEBIAN,usr/bin,usr/lib/systemd/system}; cd /tmp/salt
			printf '%s\n' 'Package: salt-minion' 'Version: 3006.16' 'Architecture: all' 'Maintainer: m' 'Description: d' >DEBIAN/control
			touch usr/bin/salt-minion usr/lib/systemd/system/salt-minion.service
			dpkg-deb -b . ../salt.deb; dpkg -i ../salt.deb`)

		// The stand-in could neither stop nor start this daemon of Salt's, and would say so.
		sh.run("printf 9999999 >" + unitState + "/salt-minion.pid")
		if output := sh.run(f.install + "$old/" + f.brine); strings.Contains(output, "salt-minion") {
			t.Errorf("installing brine touched Salt:\n%s", output)
		}
		sh.run("rm " + unitState + "/salt-minion.pid")
		sh.prints(f.install+"$old/"+f.salt, "Removing salt-minion")
		saltsNames(sh, f)
	}, "apt-get", "systemctl", "pgrep")
}

func TestRPMUnderSaltsNames(t *testing.T) {
	withPackages(t, func(sh shell) {
		f := rpm()
		sh.run(useStandIn + "\n" + f.prepare + "\n" + f.install + "$old/" + f.brine + " $old/" + f.salt)
		sh.prints("rpm -q --conflicts brine-salt", "salt-minion")
		saltsNames(sh, f)
	}, "rpm", "rpmbuild", "dnf", "systemctl", "pgrep")
}

// saltsNames runs all four daemons from /etc/salt. The syndic's upper master is away.
func saltsNames(sh shell, f format) {
	const units = " salt-master salt-api salt-syndic salt-minion"
	sh.equals(daemons+";"+enabled, "")
	sh.run(`mkdir /etc/salt; printf '%s\n' 'id: web1' 'master: 127.0.0.1' >/etc/salt/minion
		printf '%s\n' 'auto_accept: True' 'syndic_master: 127.0.0.1' 'syndic_master_port: 4507' 'rest_cherrypy: {port: 8000, disable_ssl: True}' >/etc/salt/master
		systemctl enable` + units + "; systemctl start" + units + "; brine ready --salt --wait 2m")
	sh.prints("salt -t 120 web1 grains.get brineversion", version.Brine)

	sh.run(f.install + "$new/" + f.brine + "; brine ready --salt --wait 2m")
	sh.equals("for pid in "+unitState+"/*.pid; do /proc/$(cat $pid)/exe version; done | grep -c "+newVersion, "4")
	sh.run(f.install + "$new/" + f.salt)
	sh.equals(running, "salt-api.pid salt-master.pid salt-minion.pid salt-syndic.pid")

	sh.run(f.purge + "brine-salt")
	sh.equals(daemons+";"+enabled, "")
	sh.run("test ! -L /usr/bin/salt; brine version; ls /etc/salt/{master,minion,pki/master/brine-cluster.key} /var/lib/salt/master/ledger.db")
}
