// Package state holds the functions that compile, show and run states.
package state

import (
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/value"
)

// Module is Salt's state module.
var Module = decl.Module{Name: "state", Defs: []decl.Def{
	&applyStates, &testStates, &highstate, &topFile, &sls, &slsID, &single, &high, &low, &template, &templateText,
	&showHighstate, &showLowstate, &showSLS, &showLowSLS, &showStates, &showTop, &showUsage, &slsExists, &idExists,
	&push, &disable, &enable, &listDisabled, &running,
}}

// Salt's return codes.
const (
	compileFailed = 1
	statesFailed  = 2
	pillarFailed  = 5
)

// options are the arguments of every function that compiles states.
type options struct {
	Test        decl.Opt[bool]  `arg:"test" doc:"Only report what would change."`
	Exclude     value.Value     `arg:"exclude" doc:"States to leave out: SLS names separated by commas, or a list of {sls: NAME} and {id: ID}."`
	Queue       value.Value     `arg:"queue" doc:"Wait for other state runs to end, instead of failing."`
	Concurrent  bool            `arg:"concurrent" default:"false" doc:"Run even while another state run does."`
	Pillar      pillar.Argument `arg:"pillar" doc:"Data to merge over the pillar, for this call."`
	SaltEnv     string          `arg:"saltenv" doc:"The environment of the SLS files."`
	PillarEnv   string          `arg:"pillarenv" doc:"The only pillar environment to use."`
	Mock        bool            `arg:"mock" default:"false" doc:"Go through the states without calling them."`
	PillarEnc   string          `arg:"pillar_enc" doc:"The renderer that decrypts pillar."`
	LocalConfig string          `arg:"localconfig,unsupported" doc:"A file of other minion settings."`
	SyncMods    value.Value     `arg:"sync_mods" doc:"The kinds of Python extension to sync first, or all."`
	Cache       bool            `arg:"cache,unsupported" doc:"Reuse the last compiled states."`
	Force       bool            `arg:"force,unsupported" doc:"Run in spite of pillar errors."`
}

// commonArgs also take other named arguments, which Salt passes over.
type commonArgs struct {
	options
	Other *value.Map `arg:"**" doc:"Others are warned about and ignored."`
	// assigned says that the run compiles all that the minion's top file gives it.
	assigned bool
}
