package decl

import (
	"context"
	"fmt"
	"reflect"

	"github.com/brine-cm/brine/internal/value"
)

// Foreign describes a function or a state that a tree supplies, and that binds its own arguments.
type Foreign struct {
	// Doc is its whole manual, as its author wrote it.
	Name, Doc string
	Params    []Param
}

// Function returns it as an execution function, which may change anything.
func (f Foreign) Function(output string, run func(context.Context, Writer, value.Args) (Result, error)) *Function {
	return &Function{Name: f.Name, Doc: f.Doc, Traits: Traits{Output: output}, Writes: true, Foreign: true, args: f.args(), run: run}
}

// State returns it as a state. It runs in a dry run too, and is trusted to change nothing then.
func (f Foreign) State(canWatch bool, run func(context.Context, Writer, StateCall) Outcome) *StateFunction {
	return &StateFunction{Name: f.Name, Doc: f.Doc, CanWatch: canWatch, Foreign: true, args: f.args(), foreign: run}
}

// args returns the struct that a built-in function would declare for the same arguments.
func (f Foreign) args() reflect.Type {
	fields := make([]reflect.StructField, len(f.Params))
	for i, p := range f.Params {
		kind, name, tags := reflect.TypeFor[value.Value](), p.Name, ""
		switch {
		case p.Name == "*":
			kind = reflect.TypeFor[[]value.Value]()
		case p.Name == "**":
			kind = reflect.TypeFor[*value.Map]()
		case p.Required:
			name += ",required"
		case p.Default != nil:
			text, _ := value.JSON(p.Default, value.JSONOptions{Fallback: value.StrFallback}) // it is only for the manual
			tags = fmt.Sprintf(" default:%q", text)
		}
		fields[i] = reflect.StructField{Name: fmt.Sprint("Arg", i), Type: kind, Tag: reflect.StructTag(fmt.Sprintf("arg:%q%s", name, tags))}
	}
	return reflect.StructOf(fields)
}
