package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

// A page's step is an sh block. A text block after it is its output, in which a line of "..." stands for any lines.
var pageStep = regexp.MustCompile("(?s)(<!-- The test repeats[^\n]*\n)?```sh\n(.*?)```\n(?:\n```text\n(.*?)```\n)?")

func TestGettingStarted(t *testing.T) {
	const page = "getting-started.md"
	if _, err := os.Stat(page); err != nil {
		t.Chdir("../../docs") // of a clone in /tmp, the sandbox shows only the working folder
	}
	text := string(testenv.Must(os.ReadFile(page))(t))
	testenv.InSandbox(t, func() {
		for _, left := range []string{"/usr/local/bin/brine", "/var/lib/brine", "/var/cache/brine"} {
			testenv.Check(t, os.RemoveAll(left))
		}
		testenv.Check(t, os.Symlink(testenv.Must(os.Executable())(t), "/usr/local/bin/brine"))
		steps := pageStep.FindAllStringSubmatch(text, -1)
		if len(steps) == 0 || strings.Count(text, "```") != 2*len(steps)+2*strings.Count(text, "```\n\n```text") {
			t.Fatal("the page has a block that is neither a step nor its output")
		}
		for _, step := range steps {
			follow(t, step[2], step[3], step[1] != "")
		}
		testenv.Eventually(t, "the daemons have stopped", func() bool {
			return exec.Command("brine", "ready", "master").Run() != nil && exec.Command("brine", "ready", "minion").Run() != nil
		})
	})
}

func follow(t *testing.T, commands, shown string, repeat bool) {
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(shown), `\.\.\.`+"\n", `(?:.*\n)*`) + "$")
	testenv.Eventually(t, "this gives its output:\n"+commands, func() bool {
		var complaints strings.Builder
		shell := exec.CommandContext(t.Context(), "bash", "-ec", commands)
		shell.Dir, shell.Stderr = "/", &complaints
		output, err := shell.Output()
		matches := shown == "" || pattern.Match(output)
		if err != nil || !matches && !repeat {
			t.Fatalf("%s\nended with %v, and printed:\n%s%s\nThe page shows:\n%s", commands, err, output, &complaints, shown)
		}
		return matches
	})
}

// The reference is written from a master that is only half built, and so could miss a module.
func TestReferenceHasEveryRunner(t *testing.T) {
	f := startFleet(t)
	listing := testenv.Must(value.ParseJSON(f.succeeds(f.Master, "run", "doc.runner", "--out=json").text))(t).(*value.Map)
	if !listing.Has("jobs.active") {
		t.Fatalf("got %s", value.Repr(listing))
	}
	for name := range listing.Fields() {
		module, _, _ := strings.Cut(name, ".")
		if page, _ := os.ReadFile("../../docs/reference/runners/" + module + ".md"); !strings.Contains(string(page), "## `"+name+"`") {
			t.Errorf("the reference lacks the runner %s; add its module to masterEntries in internal/reference", name)
		}
	}
}
