// Package file holds the states and functions that manage files.
package file

import (
	"slices"

	"github.com/brine-cm/brine/internal/decl"
)

// Module returns Salt's file module.
func Module() decl.Module {
	states := []decl.Def{
		&absentState, &accumulatedState, &appendState, &blockreplaceState, &cachedState, &commentState, &copyState,
		&decodeState, &directoryState, &existsState, &hardlinkState, &keyvalueState, &lineState, &managedState,
		&missingState, &mknodState, &notCachedState, &patchState, &prependState, &prunedState, &recurseState,
		&renameState, &replaceState, &serializeState, &symlinkState, &tidiedState, &touchState, &uncommentState,
	}
	functions := []decl.Def{
		&blockreplaceFunction, &commentFunction, &commentLine, &lineFunction, &patchFunction, &replaceFunction, &uncommentFunction,
		&contains, &containsGlob, &containsRegex, &find, &grep, &search,
		&copyFunction, &mknodFunction, &moveFunction, &renameFunction, &rmdir, &touchFunction,
		&deleteBackup, &listBackups, &restoreBackup,
	}
	return decl.Module{Name: "file", Defs: slices.Concat(
		states, functions, nameFunctions(), ownerFunctions(), readFunctions(), statFunctions(), writeFunctions())}
}
