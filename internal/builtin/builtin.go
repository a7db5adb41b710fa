// Package builtin lists every module that is compiled into Brine.
package builtin

import (
	"github.com/brine-cm/brine/internal/decl"
)

// Registry returns all built-in functions and states.
func Registry() *decl.Registry {
	return decl.NewRegistry(Modules()...)
}

// Modules lists the built-in modules.
func Modules() []decl.Module {
	return []decl.Module{
		// In alphabetical order.
	}
}
