package files_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/testenv"
)

// newLocal serves the folders one and two of a new tree as base.
func newLocal(t *testing.T, tree map[string]string, ignore ...string) (*files.Local, string) {
	dir := t.TempDir()
	decltest.WriteTree(t, dir, tree)
	roots := []config.Root{{Env: "base", Dirs: []string{filepath.Join(dir, "one"), filepath.Join(dir, "two")}}}
	local := testenv.Must(files.NewLocal(roots, &config.Minion{FollowSymlinks: true, FileIgnoreGlob: ignore}))(t)
	t.Cleanup(local.Close)
	return local, dir
}

func read(t *testing.T, roots decl.Files, name string) string {
	t.Helper()
	file := testenv.Must(roots.Open(t.Context(), "base", name))(t)
	defer file.Close()
	return string(testenv.Must(io.ReadAll(file))(t))
}

func list(t *testing.T, roots decl.Files, dir string) string {
	var names []string
	for _, file := range testenv.Must(roots.List(t.Context(), "base", dir))(t) {
		names = append(names, file.Path)
	}
	return strings.Join(names, " ")
}

func TestLocalAndRemoteServeTheSame(t *testing.T) {
	local, dir := newLocal(t, map[string]string{
		"one/a": "first", "two/a": "second", "two/d/x": "x", "one/d.sls": "", "one/a.swp": "", "two/.git/config": "", "secret": "",
	}, "*.swp")
	for link, target := range map[string]string{"one/across": "../two/d/x", "one/out": "../secret", "one/up": dir, "two/d/loop": ".", "one/self": "self"} {
		testenv.Check(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	testenv.Check(t, syscall.Mkfifo(filepath.Join(dir, "one/pipe"), 0o600))
	for name, roots := range map[string]decl.Files{"local": local, "remote": files.NewRemote(newUpstream(t, local), t.TempDir())} {
		t.Run(name, func(t *testing.T) {
			if got := list(t, roots, "") + "|" + list(t, roots, "d/"); got != "a across d d.sls d/loop d/x|d/loop d/x" {
				t.Errorf("listed %s", got)
			}
			if got := read(t, roots, "/d/../a") + read(t, roots, "across"); got != "firstx" {
				t.Errorf("read %s", got)
			}
			for _, name := range []string{"../secret", filepath.Join(dir, "secret"), "out", "up/secret", "self", "pipe", "a.swp", "d", "a/b", "a\x00"} {
				if _, err := roots.Open(t.Context(), "base", name); !errors.Is(err, fs.ErrNotExist) {
					t.Errorf("%q gave %v", name, err)
				}
			}
		})
	}
}

func TestScannerGoesByContent(t *testing.T) {
	local, dir := newLocal(t, map[string]string{"one/a": "old", "one/large": strings.Repeat("x", files.MaxKept+1)})
	path := filepath.Join(dir, "one/a")
	modified := testenv.Must(os.Stat(path))(t).ModTime()
	var scanner files.Scanner
	scanWith := func(text string) string {
		// Neither the size nor the time of modification gives the change away.
		testenv.Check(t, errors.Join(os.WriteFile(path, []byte(text), 0o644), os.Chtimes(path, modified, modified)))
		var kept []string
		draft := testenv.Must(scanner.Scan(t.Context(), local, []string{"base"}, files.Reading{Keep: func(_ files.Hash, content []byte) error {
			kept = append(kept, string(content))
			return nil
		}}))(t)
		manifest := testenv.Must(draft.Wait(t.Context()))(t)
		if len(kept) != 1 || kept[0] != text || len(manifest.Blobs()) != 2 {
			t.Errorf("kept %.10q of %d blobs", kept, len(manifest.Blobs()))
		}
		return manifest.Digest
	}
	if before, changed, undone := scanWith("old"), scanWith("new"), scanWith("old"); before == changed || before != undone {
		t.Errorf("the digests are %s, %s and %s", before, changed, undone)
	}
}
