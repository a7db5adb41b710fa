package autoapply

import (
	"context"
	"errors"

	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/ledger"
)

// glance takes snapshots without waiting for a large file. Until its hash is ready, it is as it was in a view.
func (c *Controller) glance(ctx context.Context, since ledger.View) (snapshots, error) {
	states, err1 := c.Files.Glance(ctx, since.Files, nil)
	pillar, err2 := c.pillar.Glance(ctx, since.Pillar, nil)
	return snapshots{states, pillar}, errors.Join(err1, err2)
}

// triggered reports whether the roots hold a trigger. It neither reads nor stores the files that cannot be one.
func (c *Controller) triggered(ctx context.Context, s settings, since ledger.View) (bool, error) {
	inert := func(server *fileserver.Server) func(saltenv, name string) bool {
		return func(saltenv, name string) bool {
			_, triggers := s.causeOf(server.Roots(), files.Difference{SaltEnv: saltenv, Path: name})
			return !triggers && (server.Git.Empty() || s.ignoresInGit(name))
		}
	}
	states, err1 := c.Files.Glance(ctx, since.Files, inert(c.Files))
	pillar, err2 := c.pillar.Glance(ctx, since.Pillar, inert(c.pillar))
	if err := errors.Join(err1, err2); err != nil {
		return false, err
	}
	return len(c.fileCauses(s, since, snapshots{states, pillar})) > 0, nil
}

// wakeWhenHashed makes the loop look again once a large file is ready.
func (c *Controller) wakeWhenHashed() {
	wake := func() { c.debounce.arm(); c.nudge() }
	c.Files.OnHashed(wake)
	c.pillar.OnHashed(wake)
}
