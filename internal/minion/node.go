package minion

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/gitfs"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// node is the minion as one master sees it: each master has its own pillar and files for it.
type node struct {
	*agent
	link *link // nil on a masterless minion
	// resident says that this is the daemon, whose pillar is the one that the master targets by.
	resident bool

	refreshing sync.Mutex
	pillar     atomic.Pointer[value.Map]
}

func (n *node) master() string {
	if n.link == nil {
		return ""
	}
	return n.link.name
}

// Pillar serves decl.Node.
func (n *node) Pillar(ctx context.Context) (*value.Map, error) {
	if loaded := n.pillar.Load(); loaded != nil {
		return loaded, nil
	}
	return n.refreshPillar(ctx)
}

// refreshPillar takes turns, so that an older pillar never replaces a newer one.
func (n *node) refreshPillar(ctx context.Context) (*value.Map, error) {
	n.refreshing.Lock()
	defer n.refreshing.Unlock()
	fresh, err := n.compile(ctx, decl.PillarRequest{}, &wire.PillarRequest{Refresh: n.resident})
	if err == nil {
		n.pillar.Store(fresh)
		n.pillarChanged()
	}
	return fresh, err
}

// CompilePillar serves decl.Node.
func (n *node) CompilePillar(ctx context.Context, r decl.PillarRequest) (*value.Map, error) {
	return n.compile(ctx, r, &wire.PillarRequest{})
}

// compile completes the message that it sends to a master.
func (n *node) compile(ctx context.Context, r decl.PillarRequest, message *wire.PillarRequest) (*value.Map, error) {
	c := n.config
	if n.link == nil {
		roots, err := gitfs.Serve(c.PillarRoots, c, n.gitPillar.Fresh(ctx))
		if err != nil {
			return nil, err
		}
		defer roots.Close()
		roots.Escapes = &n.escapes
		env := decl.NewEnv(decl.Services{Config: c, Registry: n.registry, Node: n, Files: roots, Log: n.log, Mine: mine{n}})
		defer n.python.Attach(ctx, env, python.Modules)()
		return pillar.Compile(context.WithValue(ctx, compilingKey{}, true), env, r, pillar.Options{External: &n.external})
	}
	grains, err := n.Grains(ctx)
	if err != nil {
		return nil, err
	}
	r.SaltEnv = cmp.Or(r.SaltEnv, c.SaltEnv)
	if r.PillarEnv = cmp.Or(r.PillarEnv, c.PillarEnv); r.PillarEnv == "" && c.PillarEnvFromSaltEnv {
		r.PillarEnv = r.SaltEnv
	}
	return n.link.pillar(ctx, grains, r, message)
}

// Refresh serves decl.Node.
func (n *node) Refresh(ctx context.Context, what decl.Refreshable) error {
	if !n.resident {
		n.pillar.Store(nil)
		if what == decl.RefreshGrains {
			if _, err := n.reloadGrains(ctx); err != nil {
				return err
			}
		}
	}
	return n.notify(ctx, request{Refresh: what})
}
