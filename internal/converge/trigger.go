package converge

import (
	"cmp"
	"maps"

	"github.com/brine-cm/brine/internal/compile"
)

// trigger is a reaction that the state with this tag owes.
type trigger struct {
	tag  string
	kind compile.Kind // Watch, OnChanges or Listen
}

// triggers holds true for those that are owed, and false for those that were paid.
type triggers map[trigger]bool

func (t triggers) owedBy(tag string) bool {
	return t[trigger{tag, compile.Watch}] || t[trigger{tag, compile.OnChanges}] || t[trigger{tag, compile.Listen}]
}

// watchersOf returns the reactions that a change of each state calls for.
func (r *Run) watchersOf(g *compile.Graph) map[int][]trigger {
	reacts := map[compile.Kind]compile.Kind{
		compile.Watch: compile.Watch, compile.WatchAny: compile.Watch, compile.Listen: compile.Listen,
		compile.OnChanges: compile.OnChanges, compile.OnChangesAny: compile.OnChanges,
	}
	watchers := map[int][]trigger{}
	edges(g, func(state, target int, kind compile.Kind) {
		if reaction, ok := reacts[kind]; ok {
			watchers[target] = append(watchers[target], trigger{r.tag(g.States[state]), reaction})
		}
	})
	return watchers
}

// possible returns every trigger that a requisite of the graph could fire.
func (c *comparison) possible() triggers {
	all := triggers{}
	for _, fired := range c.watchers {
		for _, one := range fired {
			all[one] = true
		}
	}
	return all
}

// owed returns the triggers that earlier runs left, with those of any state that died before it could say what it changed.
func (c *comparison) owed() triggers {
	if c.watchers == nil {
		return triggers{}
	}
	owed := maps.Clone(c.baseline.triggers)
	for state, fired := range c.watchers {
		if c.baseline.entries[c.tag(c.graph.States[state])].GetCutShort() {
			for _, one := range fired {
				owed[one] = true
			}
		}
	}
	if len(c.baseline.triggers) > 0 {
		maps.Copy(owed, c.inherited())
	}
	return owed
}

// inherited passes a trigger on by its ID when a state's name, function or kind
// of requisite is edited. That is how a reaction that failed is usually mended.
func (c *comparison) inherited() triggers {
	heirs, orphanTags, orphanIDs := c.possible(), map[string]bool{}, map[string]bool{}
	for one := range c.baseline.triggers {
		if !heirs[one] {
			id, _ := splitTag(one.tag)
			orphanTags[one.tag], orphanIDs[id] = true, true
		}
	}
	maps.DeleteFunc(heirs, func(one trigger, _ bool) bool {
		id, _ := splitTag(one.tag)
		return !orphanTags[one.tag] && (!orphanIDs[id] || c.baseline.entries[one.tag] != nil)
	})
	return heirs
}

func (rec *recorder) isOwed(s *compile.State, kind compile.Kind) bool {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	return rec.owed[trigger{rec.tag(s), kind}]
}

// fire journals the reactions that a state's change calls for.
func (rec *recorder) fire(state int) {
	for _, one := range rec.watchers[state] {
		rec.owed[one] = true
		rec.faults = cmp.Or(rec.faults, rec.log.add(string(one.kind), one.tag))
	}
	if len(rec.watchers[state]) > 0 {
		rec.faults = cmp.Or(rec.faults, rec.log.sync())
	}
}

// pay journals that a state has reacted, so that it does not again if the run dies: the reaction may be a reboot.
func (rec *recorder) pay(tag string, kinds ...compile.Kind) {
	for _, kind := range kinds {
		if one := (trigger{tag, kind}); rec.owed[one] {
			rec.owed[one] = false
			rec.faults = cmp.Or(rec.faults, rec.log.add(paid+string(kind), tag), rec.log.sync())
		}
	}
}
