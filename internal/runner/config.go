package runner

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/secret"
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

// settingsModule is the wheel's config module.
func (s *Services) settingsModule() decl.Module {
	return decl.Module{Name: "config", Defs: []decl.Def{
		&decl.Query[decl.NoArgs, *value.Map]{
			Name: "config.values", Doc: "Return the master's settings, also those that it does not know, with secrets masked.",
			Run: func(context.Context, decl.Reader, decl.NoArgs) (*value.Map, error) {
				shown := s.Config.Secrets.HideMap(maskSettings(s.Config.Opts))
				shown.Set("ledger", value.String(secret.Mask))
				if s.Config.Ledger == "sqlite" {
					shown.Set("ledger", value.String(s.Config.Ledger))
				}
				return shown, nil
			},
		},
	}}
}
