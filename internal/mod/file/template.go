package file

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

// contextArgs are the variables that a state gives its template.
type contextArgs struct {
	Context  *value.Map `arg:"context" doc:"Variables for the template."`
	Defaults *value.Map `arg:"defaults" doc:"Variables for the template, unless context has them."`
}

// over returns the variables laid over base. They are copies, because a template may change them.
func (c contextArgs) over(engine optional, base *value.Map) *value.Map {
	vars := value.MapWithRoom(base.Len() + c.Defaults.Len() + c.Context.Len() + 2)
	vars.Update(base)
	vars.Update(c.Defaults)
	vars.Update(c.Context)
	if engine == "py" {
		vars.Set("context", c.over("", nil))
	}
	vars.Detach()
	return vars
}

// readSource returns the text at address, rendered by engine unless that is "".
func readSource(ctx context.Context, h decl.Reader, address string, o source.Options, engine optional, vars *value.Map) (string, error) {
	a, err := source.Parse(h, address, o.SaltEnv)
	if err != nil {
		return "", err
	}
	if a.Kind != source.HTTP {
		o.Hash = "" // source_hash is only for downloads
	}
	text, err := source.Read(ctx, h, address, o)
	if err != nil || engine == "" {
		return string(text), err
	}
	template := render.Source{SaltEnv: a.SaltEnv, Path: a.String(), Text: string(text)}
	if a.Kind == source.Salt {
		template.Path = a.Path
	}
	if !vars.Has("source") {
		vars.Set("source", value.String(a.String()))
	}
	return render.Text(ctx, h.Env, string(engine), template, vars)
}

func renderText(ctx context.Context, h decl.Reader, text string, engine optional, vars *value.Map) (string, error) {
	return render.Text(ctx, h.Env, string(engine), render.Source{SaltEnv: h.SaltEnv, Text: text}, vars)
}
