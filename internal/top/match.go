package top

import (
	"cmp"
	"context"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
)

// States returns what the state top files give this minion, in order. file is
// the top file's path. If saltenv is set, only that environment counts.
func (t *Tree) States(ctx context.Context, file, saltenv string) ([]Ref, error) {
	c := t.env.Config
	if !slices.Contains([]string{"merge", "merge_all", "same"}, c.TopMergingStrategy) {
		return nil, c.Errorf("top_file_merging_strategy", "must be merge, merge_all or same")
	}
	envs, tops, err := t.loadAll(ctx, file, cmp.Or(saltenv, c.StateTopSaltEnv), c.EnvOrder)
	if err != nil {
		return nil, err
	}
	var sections []section
	switch {
	case c.TopMergingStrategy == "merge_all":
		sections = combine(envs, tops, func(old, later rule) rule {
			later.refs = append(old.refs, later.refs...)
			return later
		})
	case c.TopMergingStrategy == "same":
		sections = ownSections(envs, tops, c.DefaultTop)
	case len(envs) == 1:
		sections = combine(envs, tops, laterWins)
	default:
		sections = baseFirst(envs, tops)
	}
	refs, err := t.match(ctx, sections, saltenv)
	if err != nil {
		return nil, err
	}
	return t.withMasterTops(ctx, refs)
}

// Classifier is a decl.Node that master_tops may give states to.
type Classifier interface {
	// MasterTops maps environments to lists of SLS names. It is nil if master_tops is not set.
	MasterTops(context.Context) (*value.Map, error)
}

func (t *Tree) withMasterTops(ctx context.Context, listed []Ref) ([]Ref, error) {
	classifier, ok := t.env.Node.(Classifier)
	if !ok {
		return listed, nil
	}
	tops, err := classifier.MasterTops(ctx)
	if err != nil || tops == nil {
		return listed, err
	}
	t.env.Reads.Add(decl.ReadOpaque, "master_tops")
	var classified []Ref
	for saltenv, names := range tops.Fields() {
		for _, name := range value.Texts(names) {
			classified = append(classified, Ref{SaltEnv: saltenv, SLS: name, At: diag.Position{File: "master_tops"}})
		}
	}
	if t.env.Config.MasterTopsFirst {
		return union(classified, listed), nil
	}
	return union(listed, classified), nil
}

func union(first, second []Ref) []Ref {
	return append(first, slices.DeleteFunc(second, func(ref Ref) bool {
		return slices.ContainsFunc(first, func(other Ref) bool { return other.SaltEnv == ref.SaltEnv && other.SLS == ref.SLS })
	})...)
}

// Pillar returns what the pillar top files give this minion, in order. If
// pillarenv is set, only that environment counts.
func (t *Tree) Pillar(ctx context.Context, pillarenv string) ([]Ref, error) {
	sections, err := t.pillarSections(ctx, pillarenv)
	if err != nil {
		return nil, err
	}
	return t.match(ctx, sections, pillarenv)
}

// PillarTop returns the pillar's top files, rendered and merged, with every target as it is written.
func (t *Tree) PillarTop(ctx context.Context, pillarenv string) (*value.Map, error) {
	sections, err := t.pillarSections(ctx, pillarenv)
	merged := value.NewMap()
	for _, s := range sections {
		targets := value.NewMap()
		for _, r := range s.rules {
			targets.SetKey(r.target, r.written)
		}
		merged.Set(s.saltenv, targets)
	}
	return merged, err
}

func (t *Tree) pillarSections(ctx context.Context, pillarenv string) ([]section, error) {
	envs, tops, err := t.loadAll(ctx, t.env.Config.StateTop, pillarenv, nil)
	if err != nil {
		return nil, err
	}
	sections := combine(envs, tops, laterWins)
	for _, s := range sections {
		slices.SortStableFunc(s.rules, func(a, b rule) int { return cmp.Compare(a.order, b.order) })
	}
	return sections, nil
}

// loadAll reads the top file of each environment that counts.
func (t *Tree) loadAll(ctx context.Context, file, only string, order []string) (envs []string, tops map[string][]section, err error) {
	envs, err = t.envs(ctx, only, order)
	tops = map[string][]section{}
	for i := 0; i < len(envs) && err == nil; i++ {
		tops[envs[i]], err = t.load(ctx, envs[i], file)
	}
	return envs, tops, err
}

// envs lists the environments whose top files are read.
func (t *Tree) envs(ctx context.Context, only string, order []string) ([]string, error) {
	if only != "" {
		return []string{only}, nil
	}
	envs, err := t.env.SaltEnvs(ctx)
	if len(order) > 0 {
		envs = slices.DeleteFunc(slices.Clone(order), func(env string) bool { return !slices.Contains(envs, env) })
	}
	return envs, err
}

func (t *Tree) match(ctx context.Context, sections []section, only string) (refs []Ref, err error) {
	minion := target.Minion{ID: t.env.Config.ID}
	if minion.Grains, err = t.env.Grains(ctx); err != nil {
		return nil, err
	}
	if minion.Pillar, err = t.env.Pillar(ctx); err != nil {
		return nil, err
	}
	if only != "" {
		sections = about(only, sections)
	}
	for _, s := range sections {
		refs = append(refs, t.matching(s.rules, minion)...)
	}
	return refs, nil
}

func (t *Tree) matching(rules []rule, minion target.Minion) (refs []Ref) {
	for _, r := range rules {
		parsed, err := target.Parse(r.target, r.kind, target.Options{Nodegroups: t.env.Config.Nodegroups})
		if err != nil {
			t.env.Log.Warn(diag.Errorf(r.at, "this target matches nothing: %w", err).Error())
		} else if t.matches(parsed, minion) {
			refs = append(append(refs, r.refs...), t.matching(r.nested, minion)...)
		}
	}
	return refs
}
