package compile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// Kind is a kind of requisite, named as in an SLS file.
type Kind string

const (
	Require      Kind = "require"
	RequireAny   Kind = "require_any"
	Watch        Kind = "watch"
	WatchAny     Kind = "watch_any"
	Prereq       Kind = "prereq"
	OnFail       Kind = "onfail"
	OnFailAny    Kind = "onfail_any"
	OnFailAll    Kind = "onfail_all"
	OnChanges    Kind = "onchanges"
	OnChangesAny Kind = "onchanges_any"
	// Prerequired leads from the target of a Prereq back to the state that runs before it.
	Prerequired Kind = "prerequired"
	// Listen and ListenIn do not order states. They are kept in Graph.Listeners.
	Listen   Kind = "listen"
	ListenIn Kind = "listen_in"
)

// orderingKinds lists the kinds in the order that their targets run.
func orderingKinds() [11]Kind {
	return [...]Kind{Require, RequireAny, Watch, WatchAny, Prereq, OnFail, OnFailAny, OnFailAll, OnChanges, OnChangesAny, Prerequired}
}

// isForward reports whether an argument is a requisite on the state that has it.
func isForward(name string) bool {
	kinds := orderingKinds()
	return Kind(name) == Listen || slices.Contains(kinds[:], Kind(name))
}

// otherRequisites lists the requisites that are not forward.
func otherRequisites() [8]string {
	return [...]string{"require_in", "watch_in", "prereq_in", "onfail_in", "onchanges_in", "listen_in", "use", "use_in"}
}

// IsRequisite reports whether an argument names other states.
func IsRequisite(name string) bool {
	others := otherRequisites()
	return slices.Contains(others[:], name) || isForward(name)
}

// A Reference names states: by module and ID or name, by "id" for any module, or by "sls".
type Reference struct{ Module, Name string }

func (r Reference) String() string { return r.Module + ": " + r.Name }

// A Requisite is one reference of a state, resolved.
type Requisite struct {
	Kind Kind
	Reference
	At diag.Position
	// Targets are indexes into Graph.States, and none if the reference dangles. Requisites share them.
	Targets []int
}

// references reads a requisite's value. It skips what verify refuses.
func references(v value.Value) (refs []Reference) {
	for _, item := range value.Listed(v) {
		m, isMap := item.(*value.Map)
		if !isMap && item != nil {
			refs = append(refs, Reference{"id", value.Str(item)})
		}
		for module, name := range m.Fields() {
			module, _, _ = strings.Cut(module, ".")
			refs = append(refs, Reference{module, value.Str(name)})
		}
	}
	return refs
}

// verify checks the shape of the arguments that the compiler reads.
func (a argument) verify() error {
	items, isList := value.Items(a.value)
	strict := slices.Contains([]Kind{Require, Watch, Prereq, OnChanges}, Kind(a.name))
	switch {
	case (strict || a.name == "names") && !isList:
		return fmt.Errorf("'%s' needs to be formed as a list, but it is a %s", a.name, value.TypeOf(a.value))
	case !IsRequisite(a.name):
		return nil
	}
	for _, item := range items {
		m, isMap := item.(*value.Map)
		if !isMap && (!value.Hashable(item) || strict && item == nil) {
			return errors.New("a requisite must be 'MODULE: ID' or an ID, but this is a " + value.TypeOf(item))
		}
		for module, name := range m.Fields() {
			if short, _, dotted := strings.Cut(module, "."); dotted && (strict || strings.HasSuffix(a.name, "_in") && a.name != "listen_in") {
				return fmt.Errorf("Invalid requisite type '%s': it must not name a function; did you mean '%s'?", module, short)
			}
			if !value.Hashable(name) {
				return fmt.Errorf("Illegal requisite: '%s' must be followed by one ID or name, not by a %s", module, value.TypeOf(name))
			}
		}
	}
	return nil
}
