// Package event is Salt's event module: adding events to the master's log.
package event

import (
	"context"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/environ"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the event functions and states.
var Module = decl.Module{Name: "event", Defs: []decl.Def{&send, &fireMaster, &fire, &sendState, &waitState}}

// extras are what an event carries beside its own data.
type extras struct {
	Preload    *value.Map  `arg:"preload,unsupported" doc:"Keys to put beside the event's data, which only a master may set in Brine."`
	WithEnv    value.Value `arg:"with_env" default:"false" doc:"Add the environment variables as environ: all of them, or those in a list."`
	WithGrains value.Value `arg:"with_grains" default:"false" doc:"Add the grains: all of them, or those in a list."`
	WithPillar value.Value `arg:"with_pillar" default:"false" doc:"Add the pillar: all of it, or the top-level keys in a list."`
	WithOpts   bool        `arg:"with_env_opts" default:"false" doc:"Add saltenv and pillarenv."`
}

type sendArgs struct {
	Tag  string     `arg:"tag,required" doc:"The event's tag."`
	Data *value.Map `arg:"data" doc:"The event's data."`
	extras
	More *value.Map `arg:"**" doc:"More keys of the data."`
}

var send = decl.Action[sendArgs, bool]{
	Name:   "event.send",
	Doc:    "Add an event to the master's log, and return once it is stored. Without a master, return False.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run:    func(ctx context.Context, w decl.Writer, a sendArgs) (bool, error) { return a.send(ctx, w) },
}

func (a sendArgs) send(ctx context.Context, w decl.Writer) (bool, error) {
	if w.Master == nil {
		w.Log.Warn("there is no master to send the event to", "tag", a.Tag)
		return false, nil
	}
	data, err := a.gather(ctx, w.Reader())
	if err != nil {
		return false, err
	}
	data.Update(a.More)
	data.Update(a.Data)
	return true, w.Master.SendEvent(ctx, a.Tag, data)
}

func (e extras) gather(ctx context.Context, h decl.Reader) (*value.Map, error) {
	data := value.NewMap()
	for _, part := range []struct {
		key    string
		wanted value.Value
		load   func(context.Context) (*value.Map, error)
	}{
		{"environ", e.WithEnv, func(context.Context) (*value.Map, error) { return environ.All(h), nil }},
		{"grains", e.WithGrains, h.Grains},
		{"pillar", e.WithPillar, h.Pillar},
	} {
		if !value.Truthy(part.wanted) {
			continue
		}
		all, err := part.load(ctx)
		if err != nil {
			return nil, err
		}
		data.Set(part.key, pick(all, part.wanted))
	}
	if e.WithOpts {
		data.Update(value.MapOf("saltenv", h.Opts().Get("saltenv"), "pillarenv", h.Opts().Get("pillarenv")))
	}
	return data, nil
}

// pick takes everything only for True, so that one name given without a list does not send every secret.
func pick(all *value.Map, wanted value.Value) *value.Map {
	if wanted == value.Bool(true) {
		return all
	}
	picked, names := value.NewMap(), value.Texts(wanted)
	for name, v := range all.Fields() {
		if slices.Contains(names, name) {
			picked.Set(name, v)
		}
	}
	return picked
}

type fireArgs struct {
	Data *value.Map `arg:"data,required" doc:"The event's data."`
	Tag  string     `arg:"tag,required" doc:"The event's tag."`
}

type fireMasterArgs struct {
	fireArgs
	Preload *value.Map `arg:"preload,unsupported" doc:"Keys to put beside the event's data, which only a master may set in Brine."`
}

var fireMaster = decl.Action[fireMasterArgs, bool]{
	Name:   "event.fire_master",
	Doc:    "Do as event.send does, with the data first.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, a fireMasterArgs) (bool, error) {
		return sendArgs{Tag: a.Tag, Data: a.Data}.send(ctx, w)
	},
}

var fire = decl.Action[fireArgs, bool]{
	Name:   "event.fire",
	Doc:    "Fire an event on the minion itself. Only the tags pillar_refresh, grains_refresh and module_refresh have a listener there.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, a fireArgs) (bool, error) {
		switch a.Tag {
		case "pillar_refresh":
			return true, w.Node.Refresh(ctx, decl.RefreshPillar)
		case "grains_refresh", "module_refresh":
			return true, w.Node.Refresh(ctx, decl.RefreshGrains)
		}
		w.Log.Warn("nothing on a minion listens for this event; event.send reaches the master", "tag", a.Tag)
		return true, nil
	},
}
