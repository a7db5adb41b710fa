// Package packaging_test installs what ./build makes, with the real package managers, in a sandbox.
package packaging_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/version"
)

// built is below the working folder, because a sandbox is sure to see only that.
const built = ".built"

// The old release is what "go install" makes of a clone. The new one is compiled by ./build.
const newVersion = "999.0.0"

func sandboxed() bool { return os.Getenv("BRINE_TEST_SANDBOX") != "" }

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "systemctl" {
		if err := systemctl(os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, "systemctl:", err)
			os.Exit(1)
		}
		return
	}
	m.Run()
	if !sandboxed() {
		os.RemoveAll(built)
	}
}

// The clone is of the working tree, and is built at that tree's path in a private mount namespace. The path is part
// of the build cache's keys, so both builds only link.
const buildScript = `
out=$PWD/` + built + `; cd ..; work=$(mktemp -d); trap 'rm -rf "$work"' EXIT; rm -rf "$out"
export CGO_ENABLED=0 GOFLAGS="$(go env GOFLAGS) -buildvcs=false" GIT_CONFIG_GLOBAL=/dev/null
git init -q --bare "$work/brine.git"
git --git-dir "$work/brine.git" --work-tree . add --all
git --git-dir "$work/brine.git" --work-tree . -c user.name=test -c user.email=test@localhost commit -qm test
git clone -q "file://$work/brine.git" "$work/clone"
GOBIN=$work/bin unshare --mount sh -ec 'mount --bind "$1" "$2"; cd "$2"; go install ./cmd/brine' sh "$work/clone" "$PWD"
rm -rf "$work/clone" "$work/brine.git"
packaging/build --binary "$work/bin/brine" --out "$out/old"
packaging/build --arch "$(go env GOARCH)" --version ` + newVersion + ` --out "$out/new"
`

var build = sync.OnceValue(func() error {
	// Listing the sources tells go test's cache that the result depends on them.
	for _, sources := range []string{".", "../cmd", "../examples", "../internal"} {
		if err := filepath.WalkDir(sources, func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	if output, err := exec.Command("bash", "-ec", buildScript).CombinedOutput(); err != nil {
		return fmt.Errorf("building: %w\n%s", err, output)
	}
	return nil
})

// withPackages runs body in a sandbox, where $old and $new are the folders of two releases.
func withPackages(t *testing.T, body func(shell), programs ...string) {
	t.Parallel()
	testenv.NeedRoot(t)
	testenv.NeedPrograms(t, programs...)
	if !sandboxed() {
		testenv.NeedPrograms(t, "git", "unshare", "mount")
		if output, err := exec.Command("unshare", "--mount", "true").CombinedOutput(); err != nil {
			testenv.Lacks(t, "needs namespaces: %s", output)
		}
		testenv.Check(t, build())
	}
	testenv.InSandbox(t, func() {
		sh := shell{t}
		testenv.Check(t, os.CopyFS("/srv", os.DirFS(built)))
		body(sh)
	})
}

// shell runs scripts in the sandbox.
type shell struct{ t *testing.T }

func (sh shell) try(script string) (string, error) {
	command := exec.Command("bash", "-eo", "pipefail", "-c", script)
	command.Dir, command.Env = "/", append(os.Environ(), "DEBIAN_FRONTEND=noninteractive", "old=/srv/old", "new=/srv/new")
	output, err := command.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (sh shell) run(script string) string {
	sh.t.Helper()
	output, err := sh.try(script)
	if err != nil {
		logs, _ := sh.try("tail -n 20 " + unitState + "/*.log")
		sh.t.Fatalf("%s\n%v:\n%s\n%s", script, err, output, logs)
	}
	return output
}

// prints checks that the script succeeds, and that its output has each part.
func (sh shell) prints(script string, parts ...string) {
	sh.t.Helper()
	output := sh.run(script)
	for _, part := range parts {
		if !strings.Contains(output, part) {
			sh.t.Errorf("%s\nprinted no %q:\n%s", script, part, output)
		}
	}
}

// equals checks that the script succeeds, and prints just this.
func (sh shell) equals(script, want string) {
	sh.t.Helper()
	if got := sh.run(script); got != want {
		sh.t.Errorf("%s\nprinted:\n%s\nwant:\n%s", script, got, want)
	}
}

func TestBinaryInstalledFromGitRunsTheDemo(t *testing.T) {
	withPackages(t, func(sh shell) {
		// The path at which it was compiled is empty too.
		sh.run(fmt.Sprintf("mount -t tmpfs empty %q", testenv.Must(filepath.Abs(".."))(t)))
		sh.prints("$old/brine-"+version.Brine+"-linux-* demo", "Summary for web1", "db1: applied")
	})
}

func TestBuildRefusesBadArguments(t *testing.T) {
	for arguments, want := range map[string]string{
		"--arch riscv64":  "--arch is amd64 or arm64, not 'riscv64'",
		"--version 1.2":   "--version is like 1.2.3",
		"--version":       "--version needs a value",
		"--binary build":  "is not a Go program",
		"--architectures": "unknown argument '--architectures'",
	} {
		output, err := exec.Command("./build", strings.Fields(arguments)...).CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) {
			t.Errorf("%s gave %v and %q, want a failure with %q", arguments, err, output, want)
		}
	}
}
