package reference

import (
	"flag"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
)

var update = flag.Bool("update", false, "write the pages in docs/reference")

// markdownIn reads the pages below dir, by their paths from there.
func markdownIn(t *testing.T, dir string) map[string]string {
	pages, tree := map[string]string{}, os.DirFS(dir)
	testenv.Check(t, fs.WalkDir(tree, ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			pages[path] = string(testenv.Must(fs.ReadFile(tree, path))(t))
		}
		return err
	}))
	return pages
}

func TestPagesAreCurrent(t *testing.T) {
	const dir = "../../docs/reference"
	want, err := Pages(t.Context())
	if err != nil {
		t.Error(err)
	}
	if *update && want != nil {
		testenv.Check(t, os.RemoveAll(dir))
		decltest.WriteTree(t, dir, want)
	}
	got := markdownIn(t, dir)
	for path, text := range want {
		if got[path] != text {
			t.Errorf("docs/reference/%s is stale; run: %s", path, Command)
		}
		delete(got, path)
	}
	for path := range got {
		t.Errorf("docs/reference/%s describes nothing; run: %s", path, Command)
	}
}

func TestMarkupStaysText(t *testing.T) {
	got := table([]string{"A", "B"}, [][]string{{code("a|`b`"), text("a|b <c> *.sls __env__ a_b\n[d](e) \\d")}})
	if want := "| `` a\\|`b` `` | " + `a\|b \<c\> \*.sls \_\_env\_\_ a_b \[d\](e) \\d |`; !strings.HasSuffix(got, want) {
		t.Errorf("got\n%s\nwant the row\n%s", got, want)
	}
}

func TestMissingDocsAreNamed(t *testing.T) {
	b := &book{}
	b.addModule(&page{}, []entry{{name: "a.b", declared: "a.b", params: []decl.Param{{Name: "c"}, {Name: "d", Unsupported: true}}}})
	if len(b.faults) != 2 {
		t.Fatalf("got %v", b.faults)
	}
	testenv.WantError(t, b.faults[0], "a.b has no doc")
	testenv.WantError(t, b.faults[1], "the argument c of a.b")
}
