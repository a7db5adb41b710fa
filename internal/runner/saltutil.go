package runner

import (
	"context"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/saltutil"
	"github.com/brine-cm/brine/internal/value"
)

// The kinds of Python extension that a Salt master loads.
const extensionKinds = `clouds modules states grains renderers returners output proxymodules runners wheel engines
	thorium queues pillar utils sdb cache fileserver tops tokens serializers executors roster`

type syncArgs struct {
	SaltEnvs []string `arg:"saltenv" default:"base" doc:"The environments to look in, as a list or with commas."`
	saltutil.Filter
}

func saltutilModule() decl.Module {
	kinds := strings.Fields(extensionKinds)
	defs := []decl.Def{syncing("all", kinds...)}
	for _, kind := range kinds {
		defs = append(defs, syncing(strings.Replace(kind, "tokens", "eauth_tokens", 1), kind))
	}
	return decl.Module{Name: "saltutil", Defs: defs}
}

func syncing(name string, kinds ...string) decl.Def {
	return &decl.Action[syncArgs, value.Value]{
		Name: "saltutil.sync_" + name, Doc: "Copy the tree's Python extensions to where the master loads them, and list those that changed.",
		Run: func(ctx context.Context, w decl.Writer, a syncArgs) (value.Value, error) {
			synced, err := saltutil.Sync(ctx, w.Env, kinds, a.SaltEnvs, a.Filter)
			if len(kinds) == 1 {
				return synced.Get(kinds[0]), err
			}
			return synced, err
		},
	}
}
