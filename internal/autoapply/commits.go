package autoapply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/gitfs"
	"github.com/brine-cm/brine/internal/ledger"
)

// Git needs no poller of its own: its commits are in the snapshots, whose differences make a revision.
// The position of its source is the heads that the last revision had, and serves only to name the new ones.

func (c *Controller) gitSource(server *fileserver.Server) string {
	if server == c.pillar {
		return "git pillar"
	}
	return "gitfs"
}

func (c *Controller) wakeOnCommits() {
	for _, server := range []*fileserver.Server{c.Files, c.pillar} {
		if !server.Git.Empty() {
			server.Git.Listen(func(fetch gitfs.Outcome) {
				if fetch.Changed {
					c.debounce.prolong()
					c.nudge()
				}
			})
		}
	}
}

// passCommits moves the positions on to a revision's snapshots.
func (c *Controller) passCommits(ctx context.Context, now snapshots) (err error) {
	for server, snapshot := range map[*fileserver.Server]*fileserver.Snapshot{c.Files: now.files, c.pillar: now.pillar} {
		if !server.Git.Empty() {
			position, encodeErr := json.Marshal(snapshot.Heads)
			err = errors.Join(err, encodeErr, c.Ledger.AddCauses(ctx, c.gitSource(server), position))
		}
	}
	return err
}

// move is a head that differs from the last revision's. A new one has no from, and one that is gone has no to.
type move struct{ from, to gitfs.Head }

// movesOf lists the moves in each environment. Without a position, every head counts as new.
func (c *Controller) movesOf(server *fileserver.Server, now *fileserver.Snapshot) map[string][]move {
	var earlier []gitfs.Head
	if position, err := c.Ledger.SourcePosition(c.gitSource(server)); err != nil || json.Unmarshal(position, &earlier) != nil {
		earlier = nil
	}
	pairs := map[[2]string]move{}
	for _, head := range earlier {
		pairs[[2]string{head.SaltEnv, head.Key}] = move{from: head}
	}
	for _, head := range now.Heads {
		key := [2]string{head.SaltEnv, head.Key}
		pairs[key] = move{pairs[key].from, head}
	}
	moves := map[string][]move{}
	for key, m := range pairs {
		if m.from.Dir != m.to.Dir {
			moves[key[0]] = append(moves[key[0]], m)
		}
	}
	return moves
}

// touches reports whether the move may have changed a path. Checkouts share the files that are the same.
func (m move) touches(path string) bool {
	var found [2]os.FileInfo
	for i, dir := range []string{m.from.Dir, m.to.Dir} {
		if dir == "" {
			continue
		}
		if _, err := os.Stat(dir); err != nil {
			return true // the checkout has expired
		}
		found[i], _ = os.Stat(filepath.Join(dir, path))
	}
	return (found[0] != nil || found[1] != nil) && !os.SameFile(found[0], found[1])
}

func (m move) cause() ledger.Cause {
	if m.to.Dir == "" {
		return ledger.Cause{Kind: ledger.CauseCommit, Subject: fmt.Sprintf("%s of %s is no longer served", m.from.Ref, m.from.Remote)}
	}
	return ledger.Cause{Kind: ledger.CauseCommit, Subject: "commit " + m.to.String()}
}

// commitsBehind returns the causes in git of one difference.
func commitsBehind(moves map[string][]move, d files.Difference) (causes []ledger.Cause) {
	for _, m := range moves[d.SaltEnv] {
		if m.touches(d.Path) {
			causes = append(causes, m.cause())
		}
	}
	return causes
}

// ignoresInGit tries the globs on a path in a commit, which has no folder that they could name.
func (s settings) ignoresInGit(path string) bool {
	const root = "/git:"
	return s.ignores(root, root+"/"+path)
}

// gitFaults are the remotes that cannot be fetched.
func (c *Controller) gitFaults() []gitfs.Outcome {
	return slices.Concat(c.Files.Git.Faults(), c.pillar.Git.Faults())
}
