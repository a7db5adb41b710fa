package packaging_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func TestUnitsManPagesAndCompletionsWork(t *testing.T) {
	withPackages(t, func(sh shell) {
		// Unpacked by hand, because a container's dpkg may leave out man pages.
		sh.run("for deb in $new/*.deb; do dpkg-deb --fsys-tarfile $deb | tar -xC / --keep-directory-symlink; done")
		sh.equals("systemd-analyze verify --man=no /usr/lib/systemd/system/{brine,salt}-*.service 2>&1 | { grep -E 'brine|salt' || true; }", "")
		sh.prints("zcat /usr/share/man/man1/brine-migrate-keys.1.gz", "--salt-pki-dir", ".SH EXAMPLE")
		sh.prints("zcat /usr/share/man/man1/salt-key.1.gz", "salt-key - ", "  salt-key -", "/etc/salt")
		complete := func(command, word string) string {
			return `set +e; . /usr/share/bash-completion/bash_completion; . /usr/share/bash-completion/completions/` + command + `
				COMP_WORDS=(` + command + ` ` + word + `) COMP_CWORD=1; COMP_LINE=${COMP_WORDS[*]}; COMP_POINT=${#COMP_LINE}
				__start_` + command + ` 2>/dev/null; echo "${COMPREPLY[@]}"`
		}
		sh.equals(complete("brine", "doct"), "doctor")
		sh.equals(complete("salt-key", "--accept-"), "--accept-all")
		sh.run("ls /usr/share/zsh/vendor-completions/_{brine,salt} /usr/share/fish/vendor_completions.d/{brine,salt}.fish /usr/share/doc/brine{,-salt}/copyright")
	}, "dpkg-deb", "systemd-analyze")
}

func TestSampleSettingsLoadWithoutWarnings(t *testing.T) {
	for name, marks := range map[string]string{"as shipped": `^$`, "uncommented": `(?m)^#(\w|  )`} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for _, role := range []string{"master", "minion"} {
				text := regexp.MustCompile(marks).ReplaceAll(testenv.Must(os.ReadFile("etc/"+role))(t), []byte("$1"))
				testenv.Check(t, os.WriteFile(filepath.Join(dir, role), text, 0o600))
			}
			source := config.Source{Product: "brine", Dir: dir, Overrides: value.MapOf("root_dir", dir)}
			master, minion := testenv.Must(config.LoadMaster(source))(t), testenv.Must(config.LoadMinion(source))(t)
			if len(master.Warnings)+len(minion.Warnings) > 0 {
				t.Errorf("warnings: %v %v", master.Warnings, minion.Warnings)
			}
			if name == "uncommented" && minion.ID != "web1" {
				t.Errorf("the id is %q, so the settings were not read", minion.ID)
			}
		})
	}
}
