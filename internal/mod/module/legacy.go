package module

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// planLegacy plans the form in which name is the function, and its arguments stand beside it.
func planLegacy(h decl.Reader, a runArgs) (decl.Plan, error) {
	f, err := h.Registry.Function(a.Name)
	if err != nil {
		return decl.Plan{}, fmt.Errorf("Module function %w", err)
	}
	args, ignored, err := legacyArgs(f.Params(), a.Given)
	plan := decl.Steps(decl.Step{
		Would: "Module function " + a.Name + " is set to execute", Did: "Module function " + a.Name + " executed",
		Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
			result, err := a.call(ctx, w, a.Name, args)
			if err != nil {
				return fmt.Errorf("Module function %s failed: %w", a.Name, err)
			}
			if result.Value != nil {
				report.Changes = value.MapOf("ret", result.Value)
			}
			if failed(result.Value) {
				return fmt.Errorf("Module function %s executed", a.Name)
			}
			return nil
		},
	})
	if ignored != nil {
		h.Log.Warn("module.run ignores arguments that its function lacks", "at", h.State.At, "function", a.Name, "arguments", ignored)
	}
	return plan, err
}

// legacyArgs picks the function's arguments from the state's. Its other positional
// arguments are listed under args, and its other named ones under kwargs.
func legacyArgs(params []decl.Param, given *value.Map) (args value.Args, ignored []string, err error) {
	declares := func(name string) bool {
		return slices.ContainsFunc(params, func(p decl.Param) bool { return p.Name == name || slices.Contains(p.Aliases, name) })
	}
	args.Named = value.NewMap()
	for name, v := range given.Fields() {
		switch bare := strings.TrimPrefix(name, "m_"); {
		case declares(name):
			args.Named.Set(name, v)
		case declares(bare):
			args.Named.Set(bare, v)
		case name == "kwargs":
			more, ok := v.(*value.Map)
			if !ok {
				return args, nil, errors.New("'kwargs' must be a mapping")
			}
			args.Named.Update(more)
		case declares("*") && slices.Contains([]string{"args", "arg", "names", "packages", "paths"}, bare):
			var ok bool
			if args.Positional, ok = value.Items(v); !ok {
				return args, nil, fmt.Errorf("'%s' must be a list", name)
			}
		case declares("**"):
			args.Named.Set(bare, v)
		default:
			ignored = append(ignored, name)
		}
	}
	if args.Positional != nil {
		args.Positional = slices.Concat(takeLeading(params, args.Named), args.Positional)
	}
	return args, ignored, nil
}

// takeLeading removes from named the arguments that come before the function's list of others.
func takeLeading(params []decl.Param, named *value.Map) (leading []value.Value) {
	for _, p := range params {
		v, given := named.Delete(p.Name)
		if p.Name == "*" || !given && p.Required {
			break
		}
		if !given {
			v = p.Default
		}
		leading = append(leading, v)
	}
	return leading
}
