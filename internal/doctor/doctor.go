// Package doctor examines a master or a minion, and says how to fix what it finds. It changes nothing.
package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/identity"
)

const (
	// patience bounds each question to another process.
	patience = 5 * time.Second
	// Past these, a difference between two clocks is a warning and a failure.
	skewWarning, skewFailure = time.Second, 30 * time.Second
	// Below these, free space is a warning and a failure.
	spaceWarning, spaceFailure = 1 << 30, 64 << 20
	maxNames                   = 5
)

// Level is how bad a finding is.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Failure Level = "failure"
)

// Finding is the outcome of one check. Only one that is OK has no Fix.
type Finding struct {
	Check   string
	Level   Level
	Summary string
	Fix     string
}

type exam struct{ findings []Finding }

func (e *exam) ok(check, format string, args ...any) { e.note(OK, check, "", format, args...) }

func (e *exam) note(level Level, check, fix, format string, args ...any) {
	e.findings = append(e.findings, Finding{check, level, fmt.Sprintf(format, args...), fix})
}

// Unloadable is the one finding about a configuration that cannot be read.
func Unloadable(err error) []Finding {
	fix := "correct the file; the daemon cannot start with it"
	if errors.Is(err, fs.ErrPermission) {
		fix = "run this as the user that the daemon runs as"
	}
	return []Finding{{"config", Failure, err.Error(), fix}}
}

func (e *exam) config(c *config.Minion) {
	before := len(e.findings)
	for _, warning := range c.Warnings {
		if _, needless := errors.AsType[config.Needless](warning); !needless {
			e.note(Warning, "config", "correct or remove the setting, unless a template reads it", "%v", warning)
		}
	}
	if len(e.findings) == before {
		e.ok("config", "%s has no faults", c.Dir)
	}
}

// privateKey returns the fingerprint of the key in a file, or "" after noting why there is none.
func (e *exam) privateKey(path string, absent Finding) string {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		e.findings = append(e.findings, absent)
		return ""
	}
	key, err := identity.ReadKey(path)
	if errors.Is(err, fs.ErrPermission) {
		e.note(Failure, "keys", "run this as the user that the daemon runs as", "%v", err)
		return ""
	} else if err != nil {
		e.note(Failure, "keys", "put the file back from a backup", "%v", err)
		return ""
	}
	fingerprint := identity.Fingerprint(identity.Public(key))
	if info.Mode().Perm()&0o077 != 0 {
		e.note(Failure, "keys", "chmod 600 "+path, "%s has the mode %04o, which opens it to other users", path, info.Mode().Perm())
	} else {
		e.ok("keys", "%s has the fingerprint %s", path, fingerprint)
	}
	if dir, err := os.Stat(filepath.Dir(path)); err == nil && dir.Mode().Perm()&0o002 != 0 {
		e.note(Failure, "keys", "chmod o-w "+filepath.Dir(path), "every user can replace the keys in %s", filepath.Dir(path))
	}
	return fingerprint
}

// disk looks once at each file system that the daemon writes to.
func (e *exam) disk(c *config.Minion) {
	seen := map[syscall.Fsid]bool{}
	for _, dir := range []string{c.DataDir, c.CacheDir} {
		var stat syscall.Statfs_t
		existing, err := dir, syscall.Statfs(dir, &stat)
		for errors.Is(err, fs.ErrNotExist) && existing != filepath.Dir(existing) {
			existing = filepath.Dir(existing)
			err = syscall.Statfs(existing, &stat)
		}
		const writable = 2 // W_OK
		if err == nil {
			err = syscall.Access(existing, writable)
		}
		if err != nil {
			e.note(Failure, "disk", "run this as the daemon's user, and let that user write there", "%s cannot be written: %v", dir, err)
		} else if !seen[stat.Fsid] {
			seen[stat.Fsid] = true
			e.space(dir, stat.Bavail*uint64(stat.Bsize), stat.Files > 0 && stat.Ffree == 0)
		}
	}
}

func (e *exam) space(dir string, free uint64, noInodes bool) {
	const fix, summary = "free some space there, or move data_dir and cachedir", "%s has %d MiB free"
	switch {
	case noInodes:
		e.note(Failure, "disk", "delete files there, or move data_dir and cachedir", "%s has no free inodes", dir)
	case free < spaceFailure:
		e.note(Failure, "disk", fix, summary, dir, free>>20)
	case free < spaceWarning:
		e.note(Warning, "disk", fix, summary, dir, free>>20)
	default:
		e.ok("disk", summary, dir, free>>20)
	}
}

// clock compares a time that was read elsewhere between asked and answered. A slow answer is not taken for skew.
func (e *exam) clock(other string, asked, theirs, answered time.Time) {
	skew, way := asked.Sub(theirs), "ahead of"
	if behind := theirs.Sub(answered); behind > skew {
		skew, way = behind, "behind"
	}
	level := Warning
	if skew <= skewWarning {
		e.ok("clock", "it is within %v of %s", skewWarning, other)
		return
	} else if skew > skewFailure {
		level = Failure
	}
	e.note(level, "clock", "synchronise both machines, as with: timedatectl set-ntp true", "it is %v %s %s", skew.Round(100*time.Millisecond), way, other)
}

// some lists the first few names.
func some(names []string) string {
	if len(names) > maxNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
	}
	return strings.Join(names, ", ")
}
