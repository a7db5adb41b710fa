// Package file holds the states and functions that manage files.
package file

import "github.com/brine-cm/brine/internal/decl"

// Module is Salt's file module.
var Module = decl.Module{Name: "file", Defs: []decl.Def{
	&absentState, &accumulatedState, &appendState, &blockreplaceState, &commentState, &directoryState,
	&hardlinkState, &keyvalueState, &lineState, &managedState, &prependState, &recurseState, &replaceState,
	&symlinkState, &uncommentState,

	&blockreplaceFunction, &commentFunction, &commentLine, &lineFunction, &replaceFunction, &uncommentFunction,
	&contains, &containsGlob, &containsRegex, &grep, &search,
	&deleteBackup, &listBackups, &restoreBackup,
}}
