package reference

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

var (
	fenced   = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	inline   = regexp.MustCompile("`[^`\n]*`|\\\\.")
	target   = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInURL = regexp.MustCompile(`[^\pL\d_ -]`)
)

// hasAnchor follows GitHub's rule for a heading's anchor.
func hasAnchor(markdown, anchor string) bool {
	for _, found := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(markdown, ""), -1) {
		if strings.ReplaceAll(notInURL.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestLinksResolve(t *testing.T) {
	t.Chdir("../..")
	pages := map[string]string{"README.md": string(testenv.Must(os.ReadFile("README.md"))(t))}
	for path, markdown := range markdownIn(t, "docs") {
		pages["docs/"+path] = markdown
	}
	indexed := map[string]bool{"docs/README.md": true}
	for path, markdown := range pages {
		for _, found := range target.FindAllStringSubmatch(inline.ReplaceAllString(fenced.ReplaceAllString(markdown, ""), ""), -1) {
			if strings.Contains(found[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(found[1], "#")
			if file == "" {
				file = filepath.Base(path)
			}
			file = filepath.Join(filepath.Dir(path), file)
			indexed[file] = indexed[file] || path == "docs/README.md"
			if _, err := os.Stat(file); err != nil {
				t.Errorf("%s links to %s, which is not there", path, found[1])
			} else if anchor != "" && !hasAnchor(pages[file], anchor) {
				t.Errorf("%s links to %s, but that page has no such heading", path, found[1])
			}
		}
	}
	for path := range pages {
		if filepath.Dir(path) == "docs" && !indexed[path] {
			t.Errorf("docs/README.md does not list %s", path)
		}
	}
}
