package roster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/readset"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/top"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	// pillarBudget bounds the bytes of the kept compiles. Past it, all are forgotten.
	pillarBudget = 32 << 20
	// maxVariants bounds the compiles that are tried for a minion which has none of its own.
	maxVariants = 64
	// About what a compile takes for each thing that it read.
	inputOverhead = 200
)

// Served is a pillar as a minion is sent it. It must not be changed.
type Served struct {
	Packed []byte
	// Secrets are as from CompilePillarFrom.
	Secrets []string
	Failed  bool
}

// ServePillar is CompilePillarFrom, but reuses a compile if all that it read is still the same.
func (r *Roster) ServePillar(ctx context.Context, snapshot decl.Files, id string, grains *value.Map, request decl.PillarRequest) (served Served, _ error) {
	err := r.withRoots(ctx, id, grains, func(roots decl.Files) (err error) {
		from := sources{cmp.Or(snapshot, roots), r.mineInPillar(id, grains)}
		key := pillarKey{id, request.SaltEnv, request.PillarEnv, strings.Join(python.Names(&r.config.Minion, python.Modules), " ")}
		mayKeep := request.Override.Len() == 0
		for _, kept := range r.pillars.candidates(key) {
			if mayKeep && kept.holdsFor(ctx, id, grains, from) {
				served = kept.Served
				return nil
			}
		}
		env, release := r.envFor(ctx, id, grains, from.files)
		defer release()
		watch := watchCompile(env, from)
		compiled, err := r.compile(ctx, env, request)
		if err != nil {
			return err
		}
		served = Served{Secrets: render.Secrets(env).In(compiled), Failed: compiled.Has(pillar.ErrorsKey)}
		if served.Packed, err = wire.Pack(compiled); err == nil && mayKeep {
			if kept := watch.conclude(ctx, served, grains); kept != nil {
				r.pillars.keep(key, kept)
			}
		}
		return err
	})
	return served, err
}

// keptPillar is a compile with all that it read.
type keptPillar struct {
	Served
	// owner is the one minion that it is for, or "" if it never saw the id.
	owner    string
	verdicts top.Verdicts
	grains   map[decl.Read]readset.Digest
	probes   []probe
}

func (k *keptPillar) holdsFor(ctx context.Context, id string, grains *value.Map, from sources) bool {
	if k.owner != "" && k.owner != id {
		return false
	}
	for read, was := range k.grains {
		if digestGrain(grains, read) != was {
			return false
		}
	}
	return k.verdicts.HoldFor(target.Minion{ID: id, Grains: grains, Pillar: value.NewMap()}) &&
		!slices.ContainsFunc(k.probes, func(p probe) bool { return p.ask(ctx, from) != p.told })
}

func digestGrain(grains *value.Map, read decl.Read) readset.Digest {
	if read.Key == "" && read.Kind == decl.ReadGrain {
		return readset.DigestOf(grains) // with the pid, which a template may have printed
	}
	return readset.Data{Grains: grains}.Digest(read)
}

// compileWatch learns what one compile depends on.
type compileWatch struct {
	env      *decl.Env
	recorder *recorder
	sawID    bool
}

// These modules reach the id only through the options and the grains, which are watched. Any other is taken to have read it.
const blindToID = " config defaults grains hashutil match pillar slsutil "

func watchCompile(env *decl.Env, from sources) *compileWatch {
	w := &compileWatch{env: env, recorder: &recorder{from: from, probes: map[probeKey]probe{}}}
	env.Files, env.Mine, env.Reads = w.recorder, w.recorder, &decl.ReadSet{}
	env.Guard = func(f *decl.Function, _ value.Args) (decl.Result, bool, error) {
		module, _, _ := strings.Cut(f.Name, ".")
		w.sawID = w.sawID || !strings.Contains(blindToID, " "+module+" ")
		if !f.Tracked { // also a call that no template made, such as to the keyring
			env.Reads.Add(decl.ReadOpaque, f.Name)
		}
		return decl.Result{}, false, nil
	}
	env.Opts().Watch(func(path []string, _ bool) {
		if len(path) == 0 || path[0] == "grains" {
			env.Reads.Add(decl.ReadGrain)
		}
		w.sawID = w.sawID || len(path) > 0 && path[0] == "id"
	})
	return w
}

// conclude returns nil if the compile cannot be reused.
func (w *compileWatch) conclude(ctx context.Context, served Served, grains *value.Map) *keptPillar {
	if served.Failed || w.recorder.unsteady || !render.Secrets(w.env).IsEmpty() {
		return nil
	}
	kept := &keptPillar{Served: served, grains: map[decl.Read]readset.Digest{}, probes: slices.Collect(maps.Values(w.recorder.probes))}
	for _, read := range w.env.Reads.Take() {
		switch read.Kind {
		case decl.ReadOpaque:
			return nil
		case decl.ReadGrain, decl.ReadGrainShape:
			kept.grains[read] = digestGrain(grains, read)
			w.sawID = w.sawID || read.Key == "" || read.Key == "id"
		}
	}
	// The top file's targets can be tried on another minion only if no template changed what they saw.
	seenGrains, err1 := w.env.Grains(ctx)
	seenPillar, err2 := w.env.Pillar(ctx)
	if w.sawID || err1 != nil || err2 != nil || seenPillar.Len() > 0 || !value.Equal(seenGrains, grains) {
		kept.owner = w.env.Config.ID
	} else {
		kept.verdicts = top.VerdictsOf(w.env)
	}
	return kept
}

// pillarKey also has the names of the master's Python modules, because one may replace a built-in function.
type pillarKey struct{ minion, saltenv, pillarenv, modules string }

func (k pillarKey) forAnyone() pillarKey {
	k.minion = ""
	return k
}

// pillarCache holds each minion's last compile, and the newest of those that may serve any minion. Its lists are never changed.
type pillarCache struct {
	mu   sync.Mutex
	size int
	kept map[pillarKey][]*keptPillar
}

func (c *pillarCache) candidates(key pillarKey) []*keptPillar {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Concat(c.kept[key], c.kept[key.forAnyone()])
}

func (c *pillarCache) keep(key pillarKey, kept *keptPillar) {
	size := len(kept.Packed) + len(key.minion) + len(key.saltenv) + len(key.pillarenv) + len(key.modules) +
		inputOverhead*(2+len(kept.verdicts)+len(kept.probes))
	for read := range kept.grains {
		size += inputOverhead + len(read.Key)
	}
	if size > pillarBudget/8 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size += size; c.size > pillarBudget || c.kept == nil {
		c.size, c.kept = size, map[pillarKey][]*keptPillar{}
	}
	if c.kept[key] = []*keptPillar{kept}; kept.owner == "" {
		older := c.kept[key.forAnyone()]
		c.kept[key.forAnyone()] = append([]*keptPillar{kept}, older[:min(len(older), maxVariants-1)]...)
	}
}
