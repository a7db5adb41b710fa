// Package environ is Salt's environ module: the environment that the minion passes to its commands.
package environ

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the environ functions and state.
var Module = decl.Module{Name: "environ", Defs: []decl.Def{&get, &item, &items, &hasValue, &setval, &setenv, &setenvState}}

func lookup(h decl.Reader, name string, fallback value.Value) value.Value {
	if text, ok := h.Getenv(name); ok {
		return value.String(text)
	}
	return fallback
}

type getArgs struct {
	Key     string      `arg:"key,required" doc:"The name of the variable."`
	Default value.Value `arg:"default" default:"" doc:"What to return if it is not set."`
}

var get = decl.Query[getArgs, value.Value]{
	Name: "environ.get", Doc: "Return an environment variable.",
	Run: func(_ context.Context, h decl.Reader, a getArgs) (value.Value, error) {
		return lookup(h, a.Key, a.Default), nil
	},
}

type itemArgs struct {
	Keys    []string    `arg:"keys,required" doc:"The names of the variables."`
	Default value.Value `arg:"default" default:"" doc:"The value of one that is not set."`
}

var item = decl.Query[itemArgs, *value.Map]{
	Name: "environ.item", Doc: "Return a mapping of the given environment variables to their values.",
	Run: func(_ context.Context, h decl.Reader, a itemArgs) (*value.Map, error) {
		found := value.NewMap()
		for _, name := range a.Keys {
			found.Set(name, lookup(h, name, a.Default))
		}
		return found, nil
	},
}

// All returns the environment of this process.
func All(h decl.Reader) *value.Map {
	variables := value.NewMap()
	for _, variable := range h.Environ() {
		name, text, _ := strings.Cut(variable, "=")
		variables.Set(name, value.String(text))
	}
	return variables
}

var items = decl.Query[decl.NoArgs, *value.Map]{
	Name: "environ.items", Doc: "Return the whole environment.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) { return All(h), nil },
}

type hasValueArgs struct {
	Key   string           `arg:"key,required" doc:"The name of the variable."`
	Value decl.Opt[string] `arg:"value" doc:"A value that it must have."`
}

var hasValue = decl.Query[hasValueArgs, bool]{
	Name: "environ.has_value", Doc: "Report whether an environment variable is set.",
	Run: func(_ context.Context, h decl.Reader, a hasValueArgs) (bool, error) {
		text, ok := h.Getenv(a.Key)
		return ok && text == a.Value.Or(text), nil
	},
}

type settings struct {
	FalseUnsets  bool        `arg:"false_unsets" default:"false" doc:"False unsets a variable, and does not make it empty."`
	ClearAll     bool        `arg:"clear_all" default:"false" doc:"Take every variable that is not given for False."`
	UpdateMinion bool        `arg:"update_minion" default:"false" doc:"Only warns in a state run, whose process is not the minion's."`
	Permanent    value.Value `arg:"permanent" doc:"For Windows."`
}

// resolve returns what each variable is to be: text, or None to unset it.
func (s settings) resolve(h decl.Reader, given *value.Map) (*value.Map, error) {
	var cleared value.Value = value.String("")
	if s.FalseUnsets {
		cleared = nil
	}
	wanted := value.NewMap()
	if s.ClearAll {
		for name := range All(h).Fields() {
			wanted.Set(name, cleared)
		}
	}
	for name, v := range given.Fields() {
		if v == value.Bool(false) {
			v = cleared
		} else if _, isText := v.(value.String); !isText {
			return nil, fmt.Errorf("the value of %s must be text or False, but it is of type %s", name, value.TypeOf(v))
		}
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return nil, fmt.Errorf("%q cannot be the name of a variable", name)
		}
		wanted.Set(name, v)
	}
	return wanted, nil
}

func apply(w decl.Writer, variables *value.Map) error {
	var errs []error
	for name, v := range variables.Fields() {
		if v == nil {
			errs = append(errs, w.Unsetenv(name))
		} else {
			errs = append(errs, w.Setenv(name, value.Str(v)))
		}
	}
	return errors.Join(errs...)
}

type setenvArgs struct {
	Variables *value.Map `arg:"environ,required" doc:"The names and their values, which are text or False."`
	settings
}

func set(_ context.Context, w decl.Writer, a setenvArgs) (*value.Map, error) {
	wanted, err := a.resolve(w.Reader(), a.Variables)
	if err != nil {
		return nil, err
	}
	return wanted, apply(w, wanted)
}

var setenv = decl.Action[setenvArgs, *value.Map]{
	Name: "environ.setenv", Doc: "Set environment variables, and return their new values.",
	Traits: decl.Traits{Place: decl.InDaemon}, Run: set,
}

type setvalArgs struct {
	Key         string      `arg:"key,required" doc:"The name of the variable."`
	Value       value.Value `arg:"val,required" doc:"Its value, which is text or False."`
	FalseUnsets bool        `arg:"false_unsets" default:"false" doc:"False unsets the variable, and does not make it empty."`
	Permanent   value.Value `arg:"permanent" doc:"For Windows."`
}

var setval = decl.Action[setvalArgs, value.Value]{
	Name: "environ.setval", Doc: "Set one environment variable, and return its new value.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, a setvalArgs) (value.Value, error) {
		now, err := set(ctx, w, setenvArgs{value.MapOf(a.Key, a.Value), settings{FalseUnsets: a.FalseUnsets}})
		return now.Get(a.Key), err
	},
}

type stateArgs struct {
	Name  string      `arg:"name,required" doc:"The name of the variable, unless value is a mapping."`
	Value value.Value `arg:"value,required" doc:"Text or False, or a mapping of names to those."`
	settings
}

var setenvState = decl.State[stateArgs]{
	Name: "environ.setenv", Doc: "Ensure that the rest of the run has these environment variables.",
	Plan: func(_ context.Context, h decl.Reader, a stateArgs) (decl.Plan, error) {
		given, isMap := a.Value.(*value.Map)
		if !isMap {
			given = value.MapOf(a.Name, a.Value)
		}
		wanted, err := a.resolve(h, given)
		changes := value.NewMap()
		for name, v := range wanted.Fields() {
			if lookup(h, name, nil) != v {
				changes.Set(name, v)
			}
		}
		plan := decl.Plan{
			Comment:    "Environ values were already set with the correct values",
			DryComment: "Environ values are already set with the correct values",
		}
		if a.UpdateMinion {
			plan.Extra = value.MapOf("warnings", []string{"update_minion is not supported: the variables last until this run ends."})
		}
		if changes.Len() > 0 {
			plan.Steps = []decl.Step{{
				Would: "Environ values will be changed", Did: "Environ values were set", Changes: changes,
				Expect: decl.Succeeded, // as in Salt: the machine itself does not change
				Do:     func(_ context.Context, w decl.Writer, _ *decl.Report) error { return apply(w, changes) },
			}}
		}
		return plan, err
	},
}
