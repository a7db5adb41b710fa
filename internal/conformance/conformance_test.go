// Package conformance replays recorded runs of Salt against Brine. README.md gives the format.
package conformance

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/brine-cm/brine/internal/testenv"
)

var (
	casesDir  = flag.String("cases", "testdata", "the folder that holds a folder of cases for each area")
	caseLimit = flag.Duration("case-timeout", 5*time.Minute, "how long one case may take")
)

func TestCases(t *testing.T) {
	testenv.NeedRoot(t)
	testenv.NeedPrograms(t, "bash", "unshare", "mount", "chroot", "hostname", "ip", "jq", "tar")
	binary := build(t)
	if _, notes, ran := play(t, testCase{steps: []string{"true"}}, binary); !ran {
		testenv.Lacks(t, "needs namespaces and an overlay of /: %s", notes)
	}
	areas, err := os.ReadDir(*casesDir)
	testenv.Check(t, err)
	for _, area := range areas {
		paths, err := filepath.Glob(filepath.Join(*casesDir, area.Name(), "*.txtar"))
		testenv.Check(t, err)
		t.Run(area.Name(), func(t *testing.T) {
			for _, path := range paths {
				t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
					t.Parallel()
					c := load(t, path)
					if got, notes, _ := play(t, c, binary); got != c.transcript {
						t.Errorf("%s (-want +got):\n%s\n%s", path, cmp.Diff(strings.Split(c.transcript, "\n"), strings.Split(got, "\n")), notes)
					}
				})
			}
		})
	}
}

func build(t testing.TB) string {
	// Listing the sources tells go test's cache that the result depends on them.
	for _, sources := range []string{"../../cmd", ".."} {
		testenv.Check(t, filepath.WalkDir(sources, func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	binary := filepath.Join(t.TempDir(), "brine")
	command := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "../../cmd/brine")
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("building brine: %v\n%s", err, output)
	}
	return binary
}

type testCase struct {
	files      []txtar.File
	steps      []string
	transcript string
}

func load(t *testing.T, path string) testCase {
	text, err := os.ReadFile(path)
	testenv.Check(t, err)
	head, transcript, _ := strings.Cut(string(text), "-- transcript --\n")
	c := testCase{files: txtar.Parse([]byte(head)).Files, transcript: transcript}
	for line := range strings.SplitSeq(transcript, "\n") {
		if step, ok := strings.CutPrefix(line, "$ "); ok {
			c.steps = append(c.steps, step)
		}
	}
	if len(c.steps) == 0 {
		t.Fatalf("%s has no steps under '-- transcript --'", path)
	}
	return c
}

// layOut fills the folder that the sandbox sees as /case.
func (c testCase) layOut(t testing.TB, work string) {
	for _, folder := range []string{"bin", "files", "out", "scratch"} {
		testenv.Check(t, os.Mkdir(filepath.Join(work, folder), 0o755))
	}
	for name := range strings.FieldsSeq("brine salt salt-api salt-call salt-cp salt-key salt-master salt-minion salt-run salt-syndic") {
		testenv.Check(t, os.Symlink("/opt/brine/brine", filepath.Join(work, "bin", name)))
	}
	for _, file := range c.files {
		if !filepath.IsAbs(file.Name) {
			t.Fatalf("the file %q needs an absolute path", file.Name)
		}
		path := filepath.Join(work, "files", filepath.Clean(file.Name))
		testenv.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testenv.Check(t, os.WriteFile(path, file.Data, 0o644))
	}
	script, err := os.ReadFile("prelude.sh")
	testenv.Check(t, err)
	for i, step := range c.steps {
		script = fmt.Appendf(script, "\n{ %s\n} >/case/out/%[2]d.out 2>/case/out/%[2]d.err; echo $? >/case/out/%[2]d.rc\n", step, i)
	}
	testenv.Check(t, os.WriteFile(filepath.Join(work, "script.sh"), script, 0o644))
}

// play runs a case in a throwaway copy of this machine. The notes help to explain a failure.
func play(t testing.TB, c testCase, binary string) (transcript, notes string, finished bool) {
	work := t.TempDir()
	c.layOut(t, work)
	ctx, cancel := context.WithTimeout(t.Context(), *caseLimit)
	defer cancel()
	output, err := exec.CommandContext(ctx, "unshare", "--mount", "--pid", "--net", "--uts", "--ipc", "--fork", "--kill-child",
		"bash", "sandbox.sh", work, binary).CombinedOutput()
	if err != nil {
		notes = fmt.Sprintf("the sandbox: %v\n%s", err, output)
	}
	logs, _ := filepath.Glob(filepath.Join(work, "out", "*.log"))
	for _, log := range logs {
		notes += tail("end of "+filepath.Base(log), log)
	}
	for i, step := range c.steps {
		prefix := filepath.Join(work, "out", fmt.Sprint(i))
		transcript += "$ " + step + "\n"
		notes += tail("stderr of `"+step+"`", prefix+".err")
		code, err := os.ReadFile(prefix + ".rc")
		if err != nil {
			return transcript + "[did not finish]\n", notes, false
		}
		printed, err := os.ReadFile(prefix + ".out")
		testenv.Check(t, err)
		transcript += normalise(step, string(printed))
		if code := strings.TrimSpace(string(code)); code != "0" {
			transcript += "[exit " + code + "]\n"
		}
	}
	return transcript, notes, true
}

func tail(title, path string) string {
	text, _ := os.ReadFile(path)
	if len(text) == 0 {
		return ""
	}
	return fmt.Sprintf("%s:\n%s\n", title, text[max(0, len(text)-1500):])
}
