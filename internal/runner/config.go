package runner

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type configArgs struct {
	Key       string      `arg:"key,required" doc:"The setting, or a path into it."`
	Default   value.Value `arg:"default" default:"\"\"" doc:"What to return if it is not set."`
	Delimiter string      `arg:"delimiter" default:":" doc:"What separates the parts of the path."`
}

func configModule() decl.Module {
	return decl.Module{Name: "config", Defs: []decl.Def{
		&decl.Query[configArgs, value.Value]{
			Name: "config.get", Doc: "Return one of the master's settings.",
			Run: func(_ context.Context, h decl.Reader, a configArgs) (value.Value, error) {
				if setting, ok := value.Traverse(h.Opts(), a.Key, a.Delimiter); ok {
					return setting, nil
				}
				return a.Default, nil
			},
		},
	}}
}
