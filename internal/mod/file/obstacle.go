package file

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-cm/brine/internal/host"
)

// obstacleArgs say what becomes of something else that is at a state's path.
type obstacleArgs struct {
	Force      bool     `arg:"force" doc:"Remove whatever is in the way."`
	BackupName optional `arg:"backupname" doc:"Rename whatever is in the way to this path, or to this name beside it."`
}

func kindOf(e entry) string {
	switch {
	case e.IsSymlink():
		return "Symlink"
	case e.IsDir():
		return "Directory"
	case e.IsRegular():
		return "File"
	}
	return "File system entry"
}

// backupPath returns where an obstacle is moved to, or "" if it is removed. It fails if neither is allowed.
func (a obstacleArgs) backupPath(h host.Reader, obstacle entry, wanted string) (string, error) {
	path := string(a.BackupName)
	switch {
	case path == "" && !a.Force:
		return "", fmt.Errorf("%s exists where the %s %s should be: set force or backupname", kindOf(obstacle), wanted, obstacle.path)
	case path == "":
		return "", nil
	case !strings.Contains(path, "/"):
		path = filepath.Join(filepath.Dir(obstacle.path), path)
	case !filepath.IsAbs(path):
		return "", fmt.Errorf("Backupname must be an absolute path or a file name: %s", path)
	}
	if within(path, obstacle.path) {
		return "", fmt.Errorf("Backupname %s would replace %s itself", path, obstacle.path)
	}
	taken, err := look(h, path)
	if taken.exists && !a.Force {
		return "", fmt.Errorf("File exists where the backup target %s should go", path)
	}
	return path, err
}
