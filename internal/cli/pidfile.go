package cli

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
)

// writePIDFile leaves the file alone if it names a live process: that daemon's lock will stop this one.
func writePIDFile(path string, log *slog.Logger) (remove func()) {
	var pid int
	if text, err := os.ReadFile(path); err == nil {
		if _, err := fmt.Sscan(string(text), &pid); err == nil && isThisProgram(pid) {
			return func() {}
		}
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	if err := os.WriteFile(path, fmt.Appendln(nil, os.Getpid()), 0o644); err != nil {
		log.Info("cannot write the pid file", "error", err)
	}
	return func() { os.Remove(path) }
}

func isThisProgram(pid int) bool {
	theirs, err1 := os.Stat(fmt.Sprintf("/proc/%d/exe", pid))
	ours, err2 := os.Stat("/proc/self/exe")
	return err1 == nil && err2 == nil && pid != os.Getpid() && os.SameFile(theirs, ours)
}
