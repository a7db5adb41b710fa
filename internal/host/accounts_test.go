package host

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

func TestALookupThatWasCutShortDoesNotDenyTheAccount(t *testing.T) {
	for script, answers := range map[string]bool{"exit 2": true, "kill -KILL $$": false} {
		dir := t.TempDir()
		testenv.Check(t, os.WriteFile(filepath.Join(dir, "getent"), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
		t.Setenv("PATH", dir)
		if _, found, err := Open().UserNamed("only-in-the-directory"); found || (err == nil) != answers {
			t.Errorf("%s: got %v, %v", script, found, err)
		}
	}
}
