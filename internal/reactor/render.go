package reactor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/value"
)

// reaction is one declaration in a reactor file, such as local.state.apply with its arguments.
type reaction struct {
	at       diag.Position
	id       string
	function string
	args     *value.Map
}

func (r reaction) explain(err error) error { return diag.Errorf(r.at, "%s: %w", r.id, err) }

// render returns what is sound in the files that a name or glob stands for, and what is not.
func (r *Reactors) render(ctx context.Context, name, tag string, data *value.Map) (reactions []reaction, failures error) {
	env, release, err := r.runners.LocalEnv("", r.runners.Modules)
	if err != nil {
		return nil, err
	}
	defer release()
	// As in Salt, a reactor has no pillar, and so does not pay for compiling one.
	env.SetPillar(value.NewMap())
	sources, failures := load(ctx, env, name)
	for _, source := range sources {
		doc, err := render.Data(ctx, env.In(source.SaltEnv), source, value.MapOf("tag", tag, "data", value.CopyMap(data)))
		if err == nil {
			var parsed []reaction
			parsed, err = parse(doc, source.Path)
			reactions = append(reactions, parsed...)
		}
		failures = errors.Join(failures, err)
	}
	return reactions, failures
}

func load(ctx context.Context, env *decl.Env, name string) (sources []render.Source, _ error) {
	if address, ok := strings.CutPrefix(name, "salt://"); ok {
		path, saltenv, _ := strings.Cut(address, "?saltenv=")
		text, err := env.Roots(saltenv).Read(ctx, path)
		if err != nil {
			return nil, err
		}
		return []render.Source{{SaltEnv: env.In(saltenv).SaltEnv, Path: path, SLS: path, Text: string(text)}}, nil
	}
	paths, err := filepath.Glob(name)
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s: %w", name, cmp.Or(err, os.ErrNotExist))
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return sources, err
		}
		sources = append(sources, render.Source{SaltEnv: env.SaltEnv, Path: path, SLS: path, Text: string(text)})
	}
	return sources, nil
}

func parse(doc *render.Document, path string) (reactions []reaction, failures error) {
	declared, ok := doc.Value.(*value.Map)
	if !ok && doc.Value != nil {
		return nil, diag.Errorf(diag.Position{File: path}, "a reactor file maps IDs to reactions, but this one holds a %s", doc.Value.Type())
	}
	for id, body := range declared.Fields() {
		at := doc.KeyAt(declared, id)
		functions, ok := body.(*value.Map)
		if name, bare := body.(value.String); bare {
			functions = value.MapOf(string(name), nil)
		} else if !ok {
			failures = errors.Join(failures, diag.Errorf(at, "%s: a reaction is 'local.FUNCTION: [ARGUMENT, ...]', or the same with runner, wheel or caller", id))
		}
		for function, listed := range functions.Fields() {
			one := reaction{at, id, function, value.NewMap()}
			for _, item := range value.Listed(listed) {
				if named, ok := item.(*value.Map); ok {
					one.args.Update(named)
				} else {
					one.function += "." + value.Str(item) // the form "local: [cmd.run, ...]"
				}
			}
			reactions = append(reactions, one)
		}
	}
	return reactions, failures
}
