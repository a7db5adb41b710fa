package state

import (
	"context"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/saltutil"
	"github.com/brine-cm/brine/internal/top"
	"github.com/brine-cm/brine/internal/value"
)

// syncedMatches is matches, after syncing the environments that match. New grains or pillar may change what does.
func (s *session) syncedMatches(ctx context.Context, file string) ([]top.Ref, error) {
	refs, err := s.matches(ctx, file)
	if err != nil || len(refs) == 0 || !s.syncs || !s.env.Config.AutoloadModules {
		return refs, err
	}
	changed, err := s.sync(ctx, saltutil.Loaded(s.env.Config), saltutil.SaltEnvsOf(refs))
	if err != nil || !changed {
		return refs, err
	}
	if _, err := s.compilePillar(ctx); err != nil {
		return nil, err
	}
	return s.matches(ctx, file)
}

// syncKinds acts on sync_mods.
func (s *session) syncKinds(ctx context.Context, given value.Value) error {
	if !value.Truthy(given) {
		return nil
	}
	kinds := saltutil.Loaded(s.env.Config)
	if wanted := value.CommaList(given); given != value.Bool(true) && !slices.Contains(wanted, "all") {
		kinds = slices.DeleteFunc(kinds, func(kind string) bool { return !slices.Contains(wanted, kind) })
	}
	_, err := s.sync(ctx, kinds, []string{s.env.SaltEnv})
	return err
}

// sync reports whether anything changed, in which case the grains have been collected anew.
func (s *session) sync(ctx context.Context, kinds, saltenvs []string) (changed bool, _ error) {
	changed, err := saltutil.SyncQuietly(ctx, s.env, kinds, saltenvs)
	if err != nil || !changed {
		return false, err
	}
	s.env.SetGrains(nil)
	return true, s.env.Node.Refresh(ctx, decl.RefreshGrains)
}
