package decltest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
)

// Refuses checks that a real run of a state fails without changes, and that its comment holds reason.
func Refuses(t testing.TB, env *decl.Env, state, args, reason string) {
	t.Helper()
	if got := Run(t, env, state, args, false); got.Verdict != decl.Failed || got.Changes.Len() > 0 || !strings.Contains(got.Comment, reason) {
		t.Errorf("%s %s should fail with %q, but gave: %s", state, args, reason, got.Comment)
	}
}

// FileHolds checks a file's whole content.
func FileHolds(t testing.TB, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

// OnlyPrograms makes these shell scripts the only programs on PATH, so that no real one can run in their place.
func OnlyPrograms(t testing.TB, scripts map[string]string) {
	t.Helper()
	dir := t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
}
