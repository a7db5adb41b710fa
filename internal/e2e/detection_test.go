package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
)

const benchDebounce = 500 * time.Millisecond

// BenchmarkSaveToCanary times a save in a tree of 5,000 files until the canary has applied it, less the debounce.
func BenchmarkSaveToCanary(b *testing.B) {
	b.Run("quiet", func(b *testing.B) { benchmarkSave(b, func(string, int) {}) })
	b.Run("new 4 GB file", func(b *testing.B) {
		benchmarkSave(b, func(root string, round int) {
			path := filepath.Join(root, "image.iso")
			testenv.Check(b, errors.Join(os.WriteFile(path, []byte(strconv.Itoa(round)), 0o644), os.Truncate(path, 4<<30)))
		})
	})
	b.Run("1000 ignored files changed", func(b *testing.B) {
		benchmarkSave(b, func(root string, round int) {
			for i := range 1000 {
				saveFile(b, filepath.Join(root, "spool", strconv.Itoa(i)), fmt.Sprintf("%4000d %d", round, i))
			}
		})
	})
}

func saveFile(b *testing.B, path, text string) {
	testenv.Check(b, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

func benchmarkSave(b *testing.B, disturb func(root string, round int)) {
	f := testenv.Must(localfleet.New(testenv.Must(os.Executable())(b)))(b)
	defer func() { testenv.Check(b, f.Close()) }()
	testenv.Must(f.AddMinion("canary"))(b)
	testenv.Check(b, f.Master.Configure(fmt.Sprintf(
		"auto_apply: {enabled: True, debounce_seconds: %v, highstate_interval_hours: 0, ignore: [spool]}\n", benchDebounce.Seconds())))
	for i := range 5000 {
		saveFile(b, f.Path("salt", fmt.Sprintf("app%d/files/conf%d/%d.conf", i%100, i%500, i)), fmt.Sprintf("%1000d", i))
	}
	saveFile(b, f.Path("salt/top.sls"), "base: {'*': [motd]}\n")
	saveFile(b, f.Path("salt/motd.sls"), f.Path("motd")+": {file.managed: [{source: 'salt://motd'}]}\n")
	saveFile(b, f.Path("salt/motd"), "first")
	testenv.Check(b, f.Start(b.Context()))
	testenv.Check(b, f.Master.Command(b.Context(), "exec", "canary", "state.highstate").Run())

	var total time.Duration
	for round := 0; b.Loop(); round++ {
		time.Sleep(2 * benchDebounce) // or the saves would look like the runs' own doing, and be damped
		disturb(f.Path("salt"), round)
		saved, text := time.Now(), strconv.Itoa(round)
		saveFile(b, f.Path("salt/motd"), text)
		testenv.Eventually(b, "the canary has the change", func() bool {
			applied, _ := os.ReadFile(f.Path("motd"))
			return string(applied) == text
		})
		total += time.Since(saved) - benchDebounce
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(total.Milliseconds())/float64(b.N), "ms-past-debounce")
}
