package render

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/value"
)

// saltVariables are those that every template has.
func (r *rendering) saltVariables(ctx context.Context) (*value.Map, error) {
	salt := &functions{env: r.env}
	variables := value.MapWithRoom(2,
		"salt", salt, "opts", r.env.Opts(), "saltenv", r.src.SaltEnv, "proxy", value.NewMap(),
		"ifelse", salt.function("match.ifelse"),
		"raise", jinja.Func("raise", raise),
		"odict", jinja.Func("odict", orderedDict),
		"show_full_context", jinja.Func("show_full_context", fullContext),
	)
	for _, fact := range []struct {
		name string
		get  func(context.Context) (*value.Map, error)
	}{{"grains", r.env.Grains}, {"pillar", r.env.Pillar}} {
		if r.vars.Has(fact.name) {
			continue
		}
		m, err := fact.get(ctx)
		if err != nil {
			return nil, err
		}
		variables.Set(fact.name, m)
	}
	return variables, nil
}

// templateVariables say where in the roots a template is.
func templateVariables(file string) *value.Map {
	return value.MapOf("tplfile", file, "tpldir", path.Dir(file), "tpldot", strings.ReplaceAll(folder(file), "/", "."))
}

// folder is empty for a file at the top of the roots.
func folder(file string) string {
	dir, _ := path.Split(file)
	return strings.TrimSuffix(dir, "/")
}

// slsVariables are those of a file that is rendered as data.
func (r *rendering) slsVariables(ctx context.Context) *value.Map {
	variables, dir := value.NewMap(), strings.ReplaceAll(r.src.SLS, ".", "/")
	if file, local := r.src.Path, r.src.Path; file != "" {
		if !path.IsAbs(file) {
			if located, err := r.env.Roots(r.src.SaltEnv).Locate(ctx, file); err == nil {
				local = located
			}
		}
		if r.src.SLS == "" || path.IsAbs(file) {
			file = path.Base(file) // Salt derives the folder from the name of the SLS
		}
		variables, dir = templateVariables(file), folder(file)
		variables.Set("tplpath", value.String(local))
	}
	variables.Update(value.MapOf("sls", r.src.SLS, "slspath", dir, "sls_path", strings.ReplaceAll(dir, "/", "_"),
		"slsdotpath", strings.ReplaceAll(dir, "/", "."), "slscolonpath", strings.ReplaceAll(dir, "/", ":")))
	return variables
}

func raise(_ *jinja.Thread, args value.Args) (value.Value, error) {
	bound, err := jinja.Bind("raise", args, jinja.Required("msg"))
	if err != nil {
		return nil, err
	}
	message, err := jinja.Text(bound[0])
	if err != nil {
		return nil, err
	}
	return nil, errors.New(message)
}

func orderedDict(t *jinja.Thread, args value.Args) (value.Value, error) {
	m := &value.Map{Ordered: true}
	update, err := jinja.Attr(m, "update")
	if err == nil {
		_, err = t.Call(update, args)
	}
	if err != nil {
		return nil, fmt.Errorf("odict: %w", err)
	}
	return m, nil
}

func fullContext(t *jinja.Thread, args value.Args) (value.Value, error) {
	_, err := jinja.Bind("show_full_context", args)
	return t.Variables(), err
}
