package render

import (
	"cmp"
	"context"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/value"
)

func renderPython(ctx context.Context, r *rendering, d *Document, text string) (err error) {
	if d.Value, err = r.runPython(ctx, text, r.slsVariables(ctx)); err == nil && d.Value == nil {
		d.Value = value.NewMap()
	}
	return err
}

// pythonText renders a managed file's template.
func (r *rendering) pythonText(ctx context.Context) (string, error) {
	made, err := r.runPython(ctx, r.src.Text, value.MapOf("context", r.vars.Clone()))
	switch made := made.(type) {
	case value.String:
		return string(made), nil
	case value.Bytes:
		return string(made), nil
	}
	if err != nil {
		return "", err
	}
	return "", diag.Errorf(diag.Position{File: r.src.Path}, "run() must return text, but it returned a %s", value.TypeOf(made))
}

func (r *rendering) runPython(ctx context.Context, text string, variables *value.Map) (value.Value, error) {
	variables.Update(r.vars)
	return python.Render(ctx, r.env.In(r.src.SaltEnv), cmp.Or(r.src.Path, "(text)"), text, variables)
}
