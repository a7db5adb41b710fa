package host

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/brine-cm/brine/internal/testenv"
)

func oldFile(t *testing.T, perm Perm) string {
	path := filepath.Join(t.TempDir(), "file")
	testenv.Check(t, Open().WriteFile(path, strings.NewReader("old"), Attributes{Perm: &perm}))
	return path
}

func wantOnlyFile(t *testing.T, path, content string, perm Perm) {
	t.Helper()
	text, info := testenv.Must(os.ReadFile(path))(t), testenv.Must(Open().Lstat(path))(t)
	if all := testenv.Must(os.ReadDir(filepath.Dir(path)))(t); string(text) != content || info.Perm != perm || len(all) != 1 {
		t.Errorf("got %q with mode %o among %v, want only %q with mode %o", text, info.Perm, all, content, perm)
	}
}

func TestWriteFileKeepsTheModeUnlessOneIsGiven(t *testing.T) {
	path := oldFile(t, 0o751)
	testenv.Check(t, Open().WriteFile(path, strings.NewReader("new"), Attributes{}))
	wantOnlyFile(t, path, "new", 0o751)
	testenv.Check(t, Open().WriteFile(path, strings.NewReader("newer"), Attributes{Perm: new(Perm(0o666))}))
	wantOnlyFile(t, path, "newer", 0o666)
}

func TestWriteFileKeepsTheOwner(t *testing.T) {
	testenv.NeedRoot(t)
	path, w := oldFile(t, 0o600), Open()
	testenv.Check(t, errors.Join(w.Chown(path, Owner{1234, 5678}), w.Chmod(path, 0o2750)))
	for _, c := range []struct {
		given *Owner
		want  Owner
	}{{nil, Owner{1234, 5678}}, {&Owner{-1, 42}, Owner{1234, 42}}} {
		testenv.Check(t, w.WriteFile(path, strings.NewReader("new"), Attributes{Owner: c.given}))
		wantOnlyFile(t, path, "new", 0o2750)
		if info := testenv.Must(w.Stat(path))(t); (Owner{info.UID, info.GID}) != c.want {
			t.Errorf("the owner is %d:%d, want %v", info.UID, info.GID, c.want)
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestWriteFileThatFailsLeavesTheOldContent(t *testing.T) {
	path, broken := oldFile(t, 0o644), errors.New("broken")
	midway := readerFunc(func([]byte) (int, error) {
		drafts := testenv.Must(filepath.Glob(filepath.Join(filepath.Dir(path), ".brine-*")))(t)
		if len(drafts) != 1 || testenv.Must(Open().Stat(drafts[0]))(t).Perm != 0o600 || string(testenv.Must(os.ReadFile(path))(t)) != "old" {
			t.Errorf("half of the new content can be seen; the drafts are %q", drafts)
		}
		return 0, io.EOF
	})
	if err := Open().WriteFile(path, io.MultiReader(strings.NewReader("half"), midway, iotest.ErrReader(broken)), Attributes{}); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	wantOnlyFile(t, path, "old", 0o644)
}

func TestWriteFileReplacesALinkWithoutFollowingIt(t *testing.T) {
	target, link := oldFile(t, 0o644), filepath.Join(t.TempDir(), "link")
	testenv.Check(t, os.Symlink(target, link))
	testenv.Check(t, Open().WriteFile(link, strings.NewReader("new"), Attributes{Perm: new(Perm(0o600))}))
	wantOnlyFile(t, link, "new", 0o600)
	wantOnlyFile(t, target, "old", 0o644)
}
