package files

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/testenv"
)

// BenchmarkRescan lists 5,000 unchanged files in 700 folders.
func BenchmarkRescan(b *testing.B) {
	dir := b.TempDir()
	for i := range 5000 {
		path := filepath.Join(dir, fmt.Sprintf("app%d/files/conf%d/%d.conf", i%100, i%500, i))
		testenv.Check(b, os.MkdirAll(filepath.Dir(path), 0o755))
		testenv.Check(b, os.WriteFile(path, []byte(path), 0o644))
	}
	time.Sleep(settleTime)
	local := testenv.Must(NewLocal([]config.Root{{Env: "base", Dirs: []string{dir}}}, &config.Minion{}))(b)
	defer local.Close()
	var scanner Scanner
	scan := func() {
		draft := testenv.Must(scanner.Scan(b.Context(), local, []string{"base"}, Reading{Keep: func(Hash, []byte) error { return nil }}))(b)
		testenv.Must(draft.Wait(b.Context()))(b)
	}
	for scan(); b.Loop(); {
		scan()
	}
}
