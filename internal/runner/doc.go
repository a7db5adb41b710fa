package runner

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/sys"
	"github.com/brine-cm/brine/internal/value"
)

type docArgs struct {
	Patterns []string `arg:"*" doc:"Modules, full names or globs; by default all."`
}

func (s *Services) docModule() decl.Module {
	documenting := func(name, doc string, registry func(decl.Reader) *decl.Registry) decl.Def {
		return &decl.Query[docArgs, *value.Map]{
			Name: name, Doc: doc,
			Run: func(_ context.Context, h decl.Reader, a docArgs) (*value.Map, error) {
				return sys.Manual(registry(h), a.Patterns)
			},
		}
	}
	return decl.Module{Name: "doc", Defs: []decl.Def{
		documenting("doc.runner", "Document the runners.", func(h decl.Reader) *decl.Registry { return h.Registry }),
		documenting("doc.wheel", "Document the wheel functions.", func(decl.Reader) *decl.Registry { return decl.NewRegistry(s.wheelModules()...) }),
		documenting("doc.execution", "Document the execution functions.", func(decl.Reader) *decl.Registry { return s.Modules }),
	}}
}
