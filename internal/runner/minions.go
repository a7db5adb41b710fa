package runner

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

func (s *Services) minionsModule() decl.Module {
	return decl.Module{Name: "minions", Defs: []decl.Def{
		&decl.Query[decl.NoArgs, value.Value]{
			Name: "minions.connected", Doc: "List the minions that are connected.",
			Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) (value.Value, error) {
				return s.present(ctx, h, presenceArgs{})
			},
		},
	}}
}
