package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/gitfs"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
)

type updateArgs struct {
	backendArgs
	Remotes words `arg:"remotes" doc:"The names or URLs of the git remotes to fetch; by default all."`
}

type gitPillarArgs struct {
	Branch string `arg:"branch" doc:"Fetch only the remotes with this branch."`
	Repo   string `arg:"repo" doc:"Fetch only the remotes with this URL or name."`
}

func (s *Services) gitPillarModule() decl.Module {
	return decl.Module{Name: "git_pillar", Defs: []decl.Def{&decl.Query[gitPillarArgs, decl.Result]{
		Name: "git_pillar.update", Run: s.updateGitPillar,
		Doc: "Fetch the git pillar's remotes now. Each gives True for new commits, None for none, or False if it failed.",
	}}}
}

func isCalled(r *config.GitRemote, name string) bool {
	return name == r.Name || name == r.URL || name == r.Address()
}

func (s *Services) updateGitPillar(ctx context.Context, _ decl.Reader, a gitPillarArgs) (result decl.Result, _ error) {
	outcomes := s.Roster.Git.Update(ctx, func(r *config.GitRemote) bool {
		return (a.Branch == "" || a.Branch == r.Branch) && (a.Repo == "" || isCalled(r, a.Repo))
	})
	if len(outcomes) == 0 {
		return result, errors.New("no git remote in ext_pillar matches")
	}
	fetched := value.NewMap()
	for _, o := range outcomes {
		switch name := o.Remote.String(); {
		case o.Err != nil:
			fetched.Set(name, value.Bool(false))
			result.Retcode = job.RetcodeError
		case fetched.Get(name) != nil: // another entry for the same branch has more to say
		case o.Changed:
			fetched.Set(name, value.Bool(true))
		default:
			fetched.Set(name, nil)
		}
	}
	result.Value = fetched
	return result, nil
}

func (s *Services) updateFiles(ctx context.Context, _ decl.Reader, a updateArgs) (bool, error) {
	var faults error
	if slices.Contains(a.Backend.among(s.Config), "gitfs") {
		outcomes := s.Files.Git.Update(ctx, func(r *config.GitRemote) bool {
			return len(a.Remotes) == 0 || slices.ContainsFunc(a.Remotes, func(name string) bool { return isCalled(r, name) })
		})
		if len(outcomes) == 0 && len(a.Remotes) > 0 {
			return false, errors.New("remotes names nothing in gitfs_remotes")
		}
		for _, o := range outcomes {
			faults = errors.Join(faults, o.Err)
		}
	}
	if faults == nil {
		_, faults = s.Files.Current(ctx)
	}
	return faults == nil, faults
}

// AnnounceFetches fires an event for each fetch of gitfs that brings something, and with fileserver_events for every other too.
func (s *Services) AnnounceFetches(ctx context.Context) {
	s.Files.Git.Listen(func(o gitfs.Outcome) {
		if !o.Changed && !s.Config.FileserverEvents {
			return
		}
		data := value.MapOf("changed", o.Changed, "backend", "gitfs", "remote", o.Remote.String())
		if o.Err != nil {
			data.Set("error", value.String(o.Err.Error()))
		}
		if err := s.Ledger.AddEvent(ctx, "salt/fileserver/gitfs/update", data); err != nil && ctx.Err() == nil {
			s.Log.Error("cannot record a fetch's event", "error", err)
		}
	})
}

func (s *Services) clearCache(ctx context.Context, _ decl.Reader, a backendArgs) (value.Value, error) {
	if !slices.Contains(a.Backend.among(s.Config), "gitfs") {
		return value.String("No cache was cleared"), nil
	}
	if err := s.Files.Git.ClearCache(ctx); err != nil {
		return nil, fmt.Errorf("clearing the cache of gitfs: %w", err)
	}
	return value.MapOf("cleared", []string{"The gitfs fileserver cache was successfully cleared"}), nil
}
