package testenv

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestSandboxKeepsChangesFromTheMachine(t *testing.T) {
	const marker = "/etc/brine-sandbox-test"
	InSandbox(t, func() {
		Check(t, os.WriteFile(marker, nil, 0o600))
		if unix.Access("/proc/sys/vm/swappiness", unix.W_OK) == nil {
			t.Error("the machine's kernel settings can be written")
		}
		Check(t, unix.Access("/proc/sys/net/ipv4/ip_forward", unix.W_OK))
	})
	if _, err := os.Stat(marker); err == nil && os.Getenv("BRINE_TEST_SANDBOX") == "" {
		t.Error("a file written in the sandbox reached the machine")
	}
}
