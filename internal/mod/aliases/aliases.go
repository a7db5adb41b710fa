// Package aliases is Salt's aliases module and its alias states.
package aliases

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/config"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the module's functions and states.
var Module = decl.Module{Name: "aliases", Defs: []decl.Def{&listAliases, &getTarget, &hasTarget, &setTarget, &rmAlias, &present, &absent}}

// file is the aliases file as it was read.
type file struct {
	path string
	table
}

func load(ctx context.Context, h decl.Reader) (file, error) {
	configured, err := config.Option(ctx, h.Env, "aliases.file")
	if err != nil {
		return file{}, err
	}
	path := cmp.Or(configured, "/etc/aliases")
	content, err := h.ReadGuarded(path)
	if host.IsAbsent(err) {
		err = nil
	}
	return file{path, parse(string(content))}, err
}

// update changes the file as it is now, and has the mail server rebuild its database if there is one.
func update(ctx context.Context, w decl.Writer, change func(table) (table, error)) error {
	defer w.TakeTurn("aliases")()
	f, err := load(ctx, w.Reader())
	if err != nil {
		return err
	}
	changed, err := change(f.table)
	if err != nil || slices.Equal(changed, f.table) {
		return err
	}
	self := w.Identity()
	if err := w.WriteGuarded(f.path, changed.String(), host.Fresh{Owner: self, Perm: 0o644, DirOwner: self, DirPerm: 0o755}); err != nil {
		return err
	}
	if program, missing := w.LookPath("newaliases"); missing == nil {
		exit, err := w.Run(ctx, host.Command{Args: []string{program}})
		if err = cmp.Or(err, exit.Failure("newaliases")); err != nil {
			w.Log.Warn("the aliases were saved, but their database was not rebuilt", "error", err)
		}
	}
	return nil
}

func setting(name, target string) func(table) (table, error) {
	return func(t table) (table, error) {
		changed, err := t.with(name, target)
		if t.target(name) == target {
			return t, err
		}
		return changed, err
	}
}

func removing(name string) func(table) (table, error) {
	return func(t table) (table, error) { return t.without(name), nil }
}

// target is one address, or a list of them.
type target struct{ text, shown string }

func (t *target) Parse(v value.Value) error {
	var addresses []string
	for _, address := range value.Listed(v) {
		addresses = append(addresses, strings.TrimSpace(value.Str(address)))
	}
	*t = target{strings.Join(addresses, ", "), value.Str(v)}
	return nil
}

var listAliases = decl.Query[decl.NoArgs, *value.Map]{
	Name: "aliases.list_aliases",
	Doc:  "Return each mail alias with its target.",
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) {
		f, err := load(ctx, h)
		targets := value.NewMap()
		for _, e := range f.table {
			if e.name != "" && !targets.Has(e.name) {
				targets.Set(e.name, value.String(e.target))
			}
		}
		return targets, err
	},
}

type aliasArgs struct {
	Alias string `arg:"alias,required" doc:"The alias."`
}

type targetArgs struct {
	aliasArgs
	Target target `arg:"target,required" doc:"The address, or a list of them."`
}

var getTarget = decl.Query[aliasArgs, string]{
	Name: "aliases.get_target",
	Doc:  "Return an alias's target, or an empty text.",
	Run: func(ctx context.Context, h decl.Reader, a aliasArgs) (string, error) {
		f, err := load(ctx, h)
		return f.target(a.Alias), err
	},
}

var hasTarget = decl.Query[targetArgs, bool]{
	Name: "aliases.has_target",
	Doc:  "Report whether an alias has exactly this target.",
	Run: func(ctx context.Context, h decl.Reader, a targetArgs) (bool, error) {
		f, err := load(ctx, h)
		return a.Target.text != "" && f.target(a.Alias) == a.Target.text, err
	},
}

var setTarget = decl.Action[targetArgs, bool]{
	Name: "aliases.set_target",
	Doc:  "Add an alias, or replace its target.",
	Run: func(ctx context.Context, w decl.Writer, a targetArgs) (bool, error) {
		return true, update(ctx, w, setting(a.Alias, a.Target.text))
	},
}

var rmAlias = decl.Action[aliasArgs, bool]{
	Name: "aliases.rm_alias",
	Doc:  "Remove an alias.",
	Run: func(ctx context.Context, w decl.Writer, a aliasArgs) (bool, error) {
		return true, update(ctx, w, removing(a.Alias))
	},
}
