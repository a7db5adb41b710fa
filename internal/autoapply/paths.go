package autoapply

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/ledger"
)

// A revision names at most this many files.
const maxFileCauses = 100

// isLitter picks out git's data, and the files that editors keep beside the one being edited.
func isLitter(name string) bool {
	return slices.ContainsFunc([]string{".git", ".*.sw?", "*~", ".#*", "#*#", "4913", "*___jb_*___", ".*.kate-swp", ".DS_Store"},
		func(pattern string) bool { return glob.Match(pattern, name) })
}

func within(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// ignores reports whether a path below a root never triggers. A glob may match it or
// a folder above it: whole, from the root on, or by name.
func (s settings) ignores(root, path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		forms := []string{path, path + "/"}
		if below, ok := strings.CutPrefix(path, root+"/"); ok {
			if isLitter(filepath.Base(path)) {
				return true
			}
			forms = append(forms, below, below+"/", filepath.Base(path))
		}
		for _, pattern := range s.Ignore {
			if slices.ContainsFunc(forms, func(form string) bool { return glob.Match(pattern, form) }) {
				return true
			}
		}
	}
	return false
}

// triggers reports whether a change at a path wakes the loop, with the tag of the innermost watched folder that holds it.
func (s settings) triggers(root, path string) (tag string, ok bool) {
	innermost := ""
	for folder := range s.Watch.Fields() {
		if clean := filepath.Clean(folder); within(clean, path) && len(clean) > len(innermost) {
			innermost, tag = clean, s.Watch.Text(folder)
		}
	}
	return tag, (innermost != "" || s.Watch.Len() == 0) && !s.ignores(root, path)
}

// fileCauses lists the changes in the roots since a view that count as triggers.
func (c *Controller) fileCauses(s settings, since ledger.View, now snapshots) []ledger.Cause {
	return slices.Concat(c.causesIn(s, c.Files, since.Files, now.files), c.causesIn(s, c.pillar, since.Pillar, now.pillar))
}

func (c *Controller) causesIn(s settings, server *fileserver.Server, since string, now *fileserver.Snapshot) (causes []ledger.Cause) {
	old, err := server.Snapshot(since)
	if err != nil {
		return []ledger.Cause{{Kind: ledger.CauseFile, Subject: "the roots, whose last snapshot is gone"}}
	}
	moves, commits := c.movesOf(server, now), map[string]ledger.Cause{}
	for _, difference := range files.Diff(old.Manifest, now.Manifest) {
		behind := commitsBehind(moves, difference)
		if len(behind) == 0 {
			if cause, ok := s.causeOf(server.Roots(), difference); ok {
				causes = append(causes, cause)
			} else if !slices.ContainsFunc(server.Roots(), func(root config.Root) bool { return root.Env == difference.SaltEnv }) && !server.Git.Empty() {
				behind = []ledger.Cause{{Kind: ledger.CauseCommit, Subject: "what is served from git"}} // as after a change of settings
			}
		}
		for _, cause := range behind {
			if !s.ignoresInGit(difference.Path) {
				commits[cause.Subject] = cause
			}
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(commits)) {
		causes = append(causes, commits[subject])
	}
	return causes
}

// causeOf finds the folder that an entry is served from. One that is gone may have been in any.
func (s settings) causeOf(roots []config.Root, d files.Difference) (cause ledger.Cause, triggers bool) {
	i := slices.IndexFunc(roots, func(root config.Root) bool { return root.Env == d.SaltEnv })
	if i < 0 {
		return ledger.Cause{Kind: ledger.CauseFile, Subject: "the list of environments"}, d.Path == ""
	}
	machine := host.Open()
	for _, dir := range roots[i].Dirs {
		path := filepath.Join(dir, d.Path)
		tag, ok := s.triggers(filepath.Clean(dir), path)
		if info, err := machine.Stat(path); err == nil {
			return ledger.Cause{Kind: ledger.CauseFile, Subject: path, App: tag, At: info.Changed}, ok
		}
		if ok && !triggers && machine.Exists(dir) {
			cause, triggers = ledger.Cause{Kind: ledger.CauseFile, Subject: path, App: tag}, true
		}
	}
	return cause, triggers
}

// abridge keeps a revision's record short when a whole tree was replaced.
func abridge(causes []ledger.Cause) []ledger.Cause {
	count := 0
	kept := slices.DeleteFunc(slices.Clone(causes), func(cause ledger.Cause) bool {
		if cause.Kind == ledger.CauseFile {
			count++
		}
		return cause.Kind == ledger.CauseFile && count > maxFileCauses
	})
	if count > maxFileCauses {
		kept = append(kept, ledger.Cause{Kind: ledger.CauseFile, Subject: fmt.Sprintf("and %d more", count-maxFileCauses)})
	}
	return kept
}
