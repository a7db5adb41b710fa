package autosign

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/pyre"
)

// listsID reports whether a line of the file is the id, a glob for it, or a regular expression for all of it.
func listsID(c *config.Master, path, id string) (bool, error) {
	if path == "" {
		return false, nil
	}
	lines, faults := readLines(c, path)
	for _, line := range lines {
		if line == id || glob.Match(line, id) {
			return true, faults
		}
		// Many a glob is no regular expression.
		if re, err := pyre.Compile(line, 0); err == nil {
			match, err := re.FullMatch(id)
			if faults = errors.Join(faults, err); match != nil {
				return true, faults
			}
		}
	}
	return false, faults
}

// readLines leaves out comments and empty lines. A file that is not there has none.
func readLines(c *config.Master, path string) (lines []string, _ error) {
	if err := checkAccess(c, path); err != nil {
		return nil, ignoreMissing(err)
	}
	text, err := os.ReadFile(path)
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return lines, err
}

// checkAccess refuses a file that others could have written to.
func checkAccess(c *config.Master, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	forbidden := os.FileMode(0o022)
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && c.PermissivePKIAccess && inGroup(int(stat.Gid)) {
		forbidden = 0o002
	}
	if info.Mode()&forbidden != 0 {
		return fmt.Errorf("%s is not trusted, because others than its owner may write to it; run chmod go-w on it", path)
	}
	return nil
}

func inGroup(gid int) bool {
	groups, _ := os.Getgroups() // without them only the primary group counts
	return gid == os.Getegid() || slices.Contains(groups, gid)
}
