package slsutil

import (
	"context"
	"errors"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

type rendererArgs struct {
	Address   string     `arg:"path" doc:"The file's address: salt://, http(s):// or a local path."`
	Text      string     `arg:"string" doc:"The text to render, in place of a file."`
	Pipe      string     `arg:"default_renderer" default:"jinja|yaml" doc:"The renderers, unless a #! line names others."`
	Variables *value.Map `arg:"**" doc:"Variables for the template; saltenv also selects the environment."`
}

var renderer = decl.Query[rendererArgs, value.Value]{
	Name: "slsutil.renderer", Doc: "Run a file or a text through renderers, and return the result.",
	Traits: decl.Traits{Tracked: true, Place: decl.InChild},
	Run: func(ctx context.Context, h decl.Reader, a rendererArgs) (value.Value, error) {
		src, err := a.source(ctx, h)
		if err != nil {
			return nil, err
		}
		document, err := render.Pipe(ctx, h.Env, a.Pipe, src, a.Variables)
		if err != nil {
			return nil, err
		}
		return document.Value, nil
	},
}

func (a rendererArgs) source(ctx context.Context, h decl.Reader) (render.Source, error) {
	src := render.Source{SaltEnv: a.Variables.Text("saltenv"), Text: a.Text}
	if (a.Address == "") == (a.Text == "") {
		return src, errors.New("give either path or string")
	}
	if a.Address == "" {
		return src, nil
	}
	at, err := source.Parse(h, a.Address, src.SaltEnv)
	if err != nil {
		return src, err
	}
	if at.Kind != source.Salt {
		h.Reads.Add(decl.ReadOpaque, "slsutil.renderer")
	}
	content, err := source.Read(ctx, h, a.Address, source.Options{SaltEnv: src.SaltEnv})
	return render.Source{SaltEnv: at.SaltEnv, Path: at.Path, Text: string(content)}, err
}
