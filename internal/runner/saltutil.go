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
	SaltEnvs  []string    `arg:"saltenv" default:"base" doc:"The environments to look in, as a list or with commas."`
	Whitelist value.Value `arg:"extmod_whitelist" doc:"Has no effect, because nothing is synced."`
	Blacklist value.Value `arg:"extmod_blacklist" doc:"Has no effect, because nothing is synced."`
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
	return &decl.Query[syncArgs, value.Value]{
		Name: "saltutil.sync_" + name, Doc: "Sync nothing: Python extensions are not supported, and any in the tree cause a warning.",
		Run: func(ctx context.Context, h decl.Reader, a syncArgs) (value.Value, error) {
			if _, err := saltutil.WarnOfExtensions(ctx, h.Env, kinds, a.SaltEnvs); err != nil || len(kinds) == 1 {
				return value.ListOf(), err
			}
			synced := value.NewMap()
			for _, kind := range kinds {
				synced.Set(kind, value.ListOf())
			}
			return synced, nil
		},
	}
}
