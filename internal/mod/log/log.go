// Package log is Salt's log module: writing to the minion's log from a template.
package log

import (
	"context"
	"log/slog"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the log functions.
var Module = decl.Module{Name: "log", Defs: []decl.Def{&debug, &info, &warning, &failure, &critical}}

const levelCritical = slog.LevelError + 4

type messageArgs struct {
	Message value.Value `arg:"message,required" doc:"What to log."`
}

func (a messageArgs) write(ctx context.Context, h decl.Reader, level slog.Level) (bool, error) {
	// Formulas log large maps at the debug level, so the text is made only if it is wanted.
	if h.Log.Enabled(ctx, level) {
		h.Log.Log(ctx, level, value.Str(a.Message))
	}
	return true, nil
}

var debug = decl.Query[messageArgs, bool]{
	Name: "log.debug", Doc: "Log a message at the debug level.", Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a messageArgs) (bool, error) {
		return a.write(ctx, h, slog.LevelDebug)
	},
}

var info = decl.Query[messageArgs, bool]{
	Name: "log.info", Doc: "Log a message at the info level.", Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a messageArgs) (bool, error) {
		return a.write(ctx, h, slog.LevelInfo)
	},
}

var warning = decl.Query[messageArgs, bool]{
	Name: "log.warning", Doc: "Log a message at the warning level.", Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a messageArgs) (bool, error) {
		return a.write(ctx, h, slog.LevelWarn)
	},
}

var failure = decl.Query[messageArgs, bool]{
	Name: "log.error", Doc: "Log a message at the error level.", Traits: decl.Traits{Tracked: true, Aliases: []string{"log.exception"}},
	Run: func(ctx context.Context, h decl.Reader, a messageArgs) (bool, error) {
		return a.write(ctx, h, slog.LevelError)
	},
}

var critical = decl.Query[messageArgs, bool]{
	Name: "log.critical", Doc: "Log a message at the critical level.", Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a messageArgs) (bool, error) {
		return a.write(ctx, h, levelCritical)
	},
}
