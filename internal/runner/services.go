package runner

import (
	"context"
	"errors"
	"log/slog"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/dispatch"
	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/grains"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/roster"
	"github.com/brine-cm/brine/internal/value"
)

// Services are the parts of a master that runners, orchestrations and reactors use.
type Services struct {
	Config     *config.Master
	Ledger     *ledger.Ledger
	Sealer     identity.Sealer
	Roster     *roster.Roster
	Files      *fileserver.Server
	Dispatcher *dispatch.Dispatcher
	// Modules are the execution functions and states, which the master can run on itself.
	Modules *decl.Registry
	Log     *slog.Logger

	runners *Runners // set by New
}

// LocalEnv returns the Env of a job on the master's own machine, in which the registry's functions can be called.
func (s *Services) LocalEnv(jid string, registry *decl.Registry) (_ *decl.Env, release func(), _ error) {
	return s.envWith(python.Modules, jid, registry)
}

// envWith is LocalEnv for a registry whose functions the tree's own of one kind add to.
func (s *Services) envWith(functions python.Kind, jid string, registry *decl.Registry) (_ *decl.Env, release func(), _ error) {
	roots, err := s.Files.Local(context.Background()) // its wait for a first fetch is bounded
	if err != nil {
		return nil, nil, err
	}
	env := decl.NewEnv(decl.Services{
		Config: &s.Config.Minion, Registry: registry, Node: self{s}, Master: self{s}, Files: roots, Log: s.Log, JID: jid,
		Runners: s.Roster.Runners, Mine: s.Roster.Mine(),
	})
	detach := s.Roster.Python.Attach(context.Background(), env, functions)
	return env, func() { detach(); roots.Close() }, nil
}

// self is the master, seen as the minion that its own jobs run on.
type self struct{ *Services }

func (s self) Grains(ctx context.Context) (*value.Map, error) {
	return grains.Collect(ctx, host.Open().Reader, &s.Config.Minion)
}

func (s self) Pillar(ctx context.Context) (*value.Map, error) {
	return s.CompilePillar(ctx, decl.PillarRequest{})
}

func (s self) CompilePillar(ctx context.Context, request decl.PillarRequest) (*value.Map, error) {
	own, err := s.Grains(ctx)
	if err != nil {
		return nil, err
	}
	return s.Roster.CompilePillar(ctx, s.Config.ID, own, request)
}

// Refresh has nothing to do, because the master keeps no grains or pillar of its own.
func (self) Refresh(context.Context, decl.Refreshable) error { return nil }

func (s self) SendEvent(ctx context.Context, tag string, data *value.Map) error {
	if tag == "" {
		return errors.New("an event needs a tag")
	}
	return s.Ledger.AddEvent(ctx, s.Config.Secrets.Hide(tag), s.Config.Secrets.HideMap(data))
}
