// Package e2e tests Brine's promises with real processes.
//
// Linked as "brine", the test binary is the program itself. So under -race,
// every daemon, job and command runs under the race detector too.
package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/cli"
)

func TestMain(m *testing.M) {
	if name := filepath.Base(os.Args[0]); name == "brine" || strings.HasPrefix(name, "salt") {
		os.Exit(cli.Main(os.Args))
	}
	os.Exit(runAndCollectRaces(m))
}

// runAndCollectRaces fails the run for a race in any process, even one that was killed later.
func runAndCollectRaces(m *testing.M) int {
	dir, err := os.MkdirTemp("", "brine-races-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = os.Setenv("GORACE", "atexit_sleep_ms=0 log_path='"+filepath.Join(dir, "race")+"'")
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	code := m.Run()
	reports, _ := os.ReadDir(dir)
	for _, report := range reports {
		text, _ := os.ReadFile(filepath.Join(dir, report.Name()))
		fmt.Printf("FAIL: a race in another process:\n%s\n", text)
		code = 1
	}
	return code
}
