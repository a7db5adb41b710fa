package archive

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestExtractedStaysInItsDestination(t *testing.T) {
	testenv.NeedPrograms(t, "tar")
	env, dir, outside := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}}), t.TempDir(), t.TempDir()
	state := func(more string, headers ...tar.Header) string {
		var packed bytes.Buffer
		packer := tar.NewWriter(&packed)
		for _, header := range headers {
			testenv.Check(t, packer.WriteHeader(&header))
		}
		testenv.Check(t, packer.Close())
		testenv.Check(t, os.WriteFile(dir+"/a.tar", packed.Bytes(), 0o644))
		return fmt.Sprintf("{name: %s/dest, source: %[1]s/a.tar, enforce_toplevel: False, %s}", dir, more)
	}
	for _, more := range []string{"", "options: v"} {
		for _, headers := range [][]tar.Header{
			{{Name: "../x"}},
			{{Name: outside + "/x"}},
			{{Name: "l", Typeflag: tar.TypeSymlink, Linkname: outside}, {Name: "l/x"}},
			{{Name: "h", Typeflag: tar.TypeLink, Linkname: "../a.tar"}},
		} {
			if got := decltest.Run(t, env, "archive.extracted", state(more, headers...), false); !strings.Contains(got.Comment, "the archive holds") {
				t.Errorf("%s was not refused: %s", headers[0].Name, got.Comment)
			}
		}
		good := tar.Header{Name: "app/x", Mode: 0o644}
		got := decltest.Run(t, env, "archive.extracted", state("source_hash: "+strings.Repeat("a", 64), good), false)
		if got.Verdict != decl.Failed || env.Host().Exists(dir+"/dest") {
			t.Errorf("a wrong hash should leave no trace: %s", got.Comment)
		}
		decltest.Converge(t, env, "archive.extracted", state(more, good))
		testenv.Check(t, os.RemoveAll(dir+"/dest/app"))
		testenv.Check(t, os.Symlink(outside, dir+"/dest/app"))
		if got := decltest.Run(t, env, "archive.extracted", state(more, good), false); got.Verdict != decl.Failed || env.Host().Exists(outside+"/x") {
			t.Errorf("a link in the destination was followed: %s", got.Comment)
		}
		testenv.Check(t, os.RemoveAll(dir+"/dest"))
	}
}
