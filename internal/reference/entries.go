package reference

import (
	"context"
	"errors"
	"log/slog"

	"github.com/brine-cm/brine/internal/autoapply"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/console"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/orch"
	"github.com/brine-cm/brine/internal/returner/feed"
	"github.com/brine-cm/brine/internal/roster"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// entry is a function or a state. It is an alias if it was declared under another name.
type entry struct {
	name, declared, doc string
	params              []decl.Param
	watches             bool
}

// stateEntries and functionEntries look up only names that were listed, which cannot fail.
func stateEntries(registry *decl.Registry) (entries []entry) {
	for _, name := range registry.StateNames() {
		f, _ := registry.State(name)
		entries = append(entries, entry{name, f.Name, f.Doc, f.Params(), f.CanWatch})
	}
	return entries
}

func functionEntries(names []string, find func(string) (*decl.Function, error)) (entries []entry) {
	for _, name := range names {
		f, _ := find(name)
		entries = append(entries, entry{name, f.Name, f.Doc, f.Params(), false})
	}
	return entries
}

// masterEntries asks the runners of a master that has no files and no ledger.
// A test in e2e checks that a real master has no others.
func masterEntries(ctx context.Context) (runners, wheel []entry, _ error) {
	c, err := config.LoadMaster(config.Source{Product: "brine", Dir: "/nonexistent", Overrides: value.MapOf("root_dir", "/nonexistent", "file_roots", value.NewMap())})
	if err != nil {
		return nil, nil, err
	}
	s := &runner.Services{Config: c, Roster: &roster.Roster{}, Files: fileserver.New(c, &ledger.Ledger{}), Log: slog.Default()}
	auto := &autoapply.Controller{}
	r := runner.New(s, orch.Module(s), auto.Module(), console.Module(s, auto), (&feed.Feeds{}).Module())
	runners, err1 := entriesOf(ctx, r, "runner")
	wheel, err2 := entriesOf(ctx, r, "wheel")
	return runners, wheel, errors.Join(err1, err2)
}

func entriesOf(ctx context.Context, r *runner.Runners, kind string) ([]entry, error) {
	job, err := r.NewJob(runner.Requester{}, "runner.doc."+kind, value.Args{})
	if err != nil {
		return nil, err
	}
	reply, err := r.Start(ctx, job, false, "")
	if err != nil {
		return nil, err
	}
	listing, err := wire.Unpack(reply.GetResult().GetValue())
	docs, ok := listing.(*value.Map)
	if !ok {
		return nil, errors.Join(err, errors.New(value.Str(listing)))
	}
	var names []string
	for name := range docs.Fields() {
		names = append(names, name)
	}
	return functionEntries(names, func(name string) (*decl.Function, error) { return r.Find(kind + "." + name) }), nil
}
