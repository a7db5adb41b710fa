// Package builtin lists every module that is compiled into Brine.
package builtin

import (
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/cmd"
	"github.com/brine-cm/brine/internal/mod/config"
	"github.com/brine-cm/brine/internal/mod/grains"
	"github.com/brine-cm/brine/internal/mod/pillar"
	"github.com/brine-cm/brine/internal/mod/state"
	"github.com/brine-cm/brine/internal/mod/test"
)

// Registry returns all built-in functions and states.
func Registry() *decl.Registry {
	return decl.NewRegistry(Modules()...)
}

// Modules lists the built-in modules.
func Modules() []decl.Module {
	return []decl.Module{
		// In alphabetical order.
		cmd.Module,
		config.Module,
		grains.Module,
		pillar.Module,
		state.Module,
		test.Module,
	}
}
