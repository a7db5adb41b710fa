package compile

import "github.com/brine-cm/brine/internal/value"

// expand makes a state of each declaration, or of each of its names. Their Low still lacks "fun".
func expand(blocks []*block, faults *Errors) (states []*State) {
	for _, b := range blocks {
		for _, d := range b.declarations {
			if d.function == "" {
				continue
			}
			names := d.names()
			if len(names) == 0 {
				states = append(states, newState(b, d, nil))
			}
			for i, entry := range names {
				states = append(states, newState(b, d, entry.arguments(i+1, faults)))
			}
		}
	}
	return states
}

type namesEntry argument

// names returns the distinct entries of the names argument.
func (d *declaration) names() (entries []namesEntry) {
	var seen value.Map
	for _, arg := range d.args {
		if arg.name != "names" {
			continue
		}
		for _, item := range value.Listed(arg.value) {
			if _, repeated := seen.LookupKey(item); !repeated {
				seen.SetKey(item, nil)
				entries = append(entries, namesEntry{value: item, at: arg.at})
			}
		}
	}
	return entries
}

func (e namesEntry) arguments(place int, faults *Errors) []argument {
	args := []argument{{"name", e.value, e.at}}
	if detailed, ok := e.value.(*value.Map); ok && detailed.Len() > 0 {
		args[0].value = detailed.Keys()[0]
		own, _ := detailed.LookupKey(args[0].value)
		for _, item := range value.Listed(own) {
			m, ok := item.(*value.Map)
			if !ok {
				faults.addf(e.at, "the arguments of '%s' in names must each be '- name: value'", value.Str(args[0].value))
			}
			args = (&file{errors: faults}).parseArguments(args, m, e.at)
		}
	}
	return append(args, argument{"name_order", value.Int(place), e.at})
}

func newState(b *block, d *declaration, own []argument) *State {
	low := value.MapWithRoom(len(d.args)+len(own)+4, "state", d.module, "name", b.id)
	if b.sls != "" {
		low.Set("__sls__", value.String(b.sls))
		low.Set("__env__", value.String(b.saltenv))
	}
	low.Set("__id__", value.String(b.id))
	for _, arg := range d.args {
		switch _, isText := arg.value.(value.String); {
		case arg.name == "names" || arg.name == "state":
		case arg.name == "name" && !isText: // as in Salt, the ID then stands
			low.Set("name", value.String(b.id))
		default:
			low.Set(arg.name, arg.value)
		}
	}
	for _, arg := range own {
		low.Set(arg.name, arg.value)
	}
	return &State{
		ID: b.id, SLS: b.sls, SaltEnv: b.saltenv, Module: d.module, Function: d.function, Name: value.Str(low.Get("name")),
		At: d.at, Low: low, declaration: d, own: own,
	}
}
