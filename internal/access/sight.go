package access

import (
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/value"
)

// Sight returns what a grant's holder may see, as the minions are now.
func (g *Gate) Sight(by Grant) (*runner.Sight, error) {
	var targets []string
	for _, r := range by.Rules {
		if !strings.HasPrefix(r.target, "@") && len(r.calls) > 0 {
			targets = append(targets, r.target)
		}
	}
	covers, err := g.coverage(targets)
	return &runner.Sight{
		User: by.User, Everyone: slices.Contains(targets, ""), Minion: covers,
		Function: func(name string) bool { return by.Rules.allowOnMaster(name, value.Args{}) },
	}, err
}

// ShowsEvent reports whether an event is for a guest's eyes, and takes out of its data the minions that are not.
func ShowsEvent(s *runner.Sight, tag string, data *value.Map) bool {
	switch area := strings.SplitN(tag+"//", "/", 3); {
	case area[0] == "salt" && (area[1] == "run" || area[1] == "wheel"):
		return s.SeesRun(data.Text("user"), data.Text("fun"))
	case s.Everyone:
		return true
	case tag == "salt/auth" || tag == "salt/key":
		return s.Sees(data.Text("id")) || s.MayCall("wheel.key.list_all")
	case data.Has("id"): // which the master has set, if the event is a minion's
		return s.Sees(data.Text("id"))
	case area[0] == "salt" && area[1] == "job":
		seen := slices.DeleteFunc(slices.Clone(value.Listed(data.Get("minions"))), func(id value.Value) bool { return !s.Sees(value.Str(id)) })
		data.Update(value.MapOf("minions", value.ListOf(seen...), "missing", value.ListOf()))
		return len(seen) > 0
	}
	return false
}
