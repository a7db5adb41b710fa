package testenv

import (
	"bytes"
	_ "embed"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

//go:embed sandbox.sh
var sandboxScript string

// InSandbox runs body as root on a throwaway copy of this machine, which has only loopback. There it may add users,
// install packages and mount. It does so by running the calling test again, so call it once, first, and in a top-level test.
func InSandbox(t *testing.T, body func()) {
	t.Helper()
	if os.Getenv("BRINE_TEST_SANDBOX") != "" {
		body()
		return
	}
	NeedRoot(t)
	NeedPrograms(t, "bash", "unshare", "mount", "chroot", "setpriv", "hostname", "ip")
	namespaces := []string{"--mount", "--pid", "--net", "--uts", "--ipc", "--fork", "--kill-child"}
	if output, err := exec.Command("unshare", append(namespaces, "true")...).CombinedOutput(); err != nil {
		Lacks(t, "needs namespaces: %s", output)
	}
	output, err := exec.CommandContext(t.Context(), "unshare", append(namespaces, "bash", "-c", sandboxScript, "sandbox.sh",
		t.TempDir(), Must(os.Executable())(t), "-test.v", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")...).CombinedOutput()
	report := strings.TrimSpace(string(output))
	switch {
	case bytes.Contains(output, []byte("\n--- SKIP: "+t.Name()+" ")):
		t.Skip(report)
	case err != nil || !bytes.Contains(output, []byte("\n--- PASS: "+t.Name()+" ")):
		t.Fatalf("in the sandbox: %v\n%s", err, report)
	}
	t.Log(report)
}
