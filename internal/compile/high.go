// Package compile turns SLS files into a graph of states. Load gathers the
// files into a High, which is Salt's high data; High.Graph applies extend and
// exclude, orders the states and resolves their requisites.
package compile

import (
	"errors"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// High holds the declarations of a run, as they were written.
type High struct {
	// Data is what state.show_sls prints.
	Data *value.Map

	blocks   []*block
	byID     map[string]*block
	extends  []*block
	excludes []Exclusion
}

// An Exclusion drops the state with an ID, or those of the SLS files that match a glob.
type Exclusion struct{ ID, SLS string }

// A block is all that is written under one ID.
type block struct {
	id, sls, saltenv string
	path             string // of its SLS; at may be in a macro
	at               diag.Position
	declarations     []*declaration
	body             *value.Map // its part of High.Data
}

// A declaration is one module's part of a block.
type declaration struct {
	module, function string
	at               diag.Position
	args             []argument
}

type argument struct {
	name  string
	value value.Value
	at    diag.Position
}

// Errors are the faults that keep a tree from running.
type Errors []error

func (e Errors) Error() string   { return errors.Join(e...).Error() }
func (e Errors) Unwrap() []error { return e }

func (e *Errors) addf(at diag.Position, format string, args ...any) {
	*e = append(*e, diag.Errorf(at, format, args...))
}

func (e Errors) orNil() error {
	if len(e) == 0 {
		return nil
	}
	return e
}

// Exclude drops more states, as an SLS file's exclude does.
func (h *High) Exclude(exclusions ...Exclusion) { h.excludes = append(h.excludes, exclusions...) }

// ParseExclusions reads a list of SLS names, {sls: NAME} and {id: ID}.
func ParseExclusions(list value.Value) (exclusions []Exclusion, _ error) {
	items, ok := value.Items(list)
	if !ok {
		return nil, errors.New("exclude must be a list")
	}
	for _, item := range items {
		m, _ := item.(*value.Map)
		switch name, isName := item.(value.String); {
		case isName:
			exclusions = append(exclusions, Exclusion{SLS: string(name)})
		case m.Len() == 1 && (m.Has("id") || m.Has("sls")):
			exclusions = append(exclusions, Exclusion{m.Text("id"), m.Text("sls")})
		default:
			return nil, errors.New("each item of exclude must be 'sls: NAME' or 'id: ID'")
		}
	}
	return exclusions, nil
}

func (b *block) declaration(module string) *declaration {
	for _, d := range b.declarations {
		if d.module == module {
			return d
		}
	}
	return nil
}

func (d *declaration) has(name string) bool { return hasArgument(d.args, name) }

func hasArgument(args []argument, name string) bool {
	return slices.ContainsFunc(args, func(a argument) bool { return a.name == name })
}

// isPrivate reports whether a key is Salt's own, or one that a tree hides from the compiler.
func isPrivate(key string) bool { return strings.HasPrefix(key, "__") }
