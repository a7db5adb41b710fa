package grains

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// plan is the plan whose one step saves the edit.
func (e edit) plan(step decl.Step) decl.Plan {
	step.Do = func(ctx context.Context, w decl.Writer, _ *decl.Report) error { return e.save(ctx, w) }
	return decl.Steps(step)
}

type nameArg struct {
	Name string `arg:"name,required" doc:"The path to the grain."`
}

type existsArgs struct {
	nameArg
	delimiterArg
}

var exists = decl.State[existsArgs]{
	Name: "grains.exists",
	Doc:  "Fail unless a grain exists.",
	Plan: func(ctx context.Context, h decl.Reader, a existsArgs) (decl.Plan, error) {
		grains, err := h.Grains(ctx)
		if _, found := value.Traverse(grains, a.Name, a.Delimiter); err == nil && !found {
			err = errors.New("Grain does not exist")
		}
		return decl.Satisfied("Grain exists"), err
	},
}

type presentArgs struct {
	nameArg
	Value value.Value `arg:"value,required" doc:"What the grain is to be."`
	delimiterArg
	forceArg
}

var present = decl.State[presentArgs]{
	Name: "grains.present",
	Doc:  "Ensure that a grain has a value.",
	Plan: func(ctx context.Context, h decl.Reader, a presentArgs) (decl.Plan, error) {
		wanted := assignment{path: a.Name, delimiter: a.Delimiter, value: a.Value, force: a.Force}
		grains, err := h.Grains(ctx)
		if err != nil || wanted.settled(grains) {
			return decl.Satisfied("Grain is already set"), err
		}
		e, err := wanted.careful(grains)
		name := withColons(a.Name, a.Delimiter)
		step := decl.Step{
			Would: "Grain " + name + " is set to be added", Forecast: value.MapOf("new", name),
			Did: fmt.Sprintf("Set grain %s to %s", name, value.Str(a.Value)), Changes: e.values,
		}
		if _, found := value.Traverse(grains, a.Name, a.Delimiter); found {
			step.Would, step.Forecast = "Grain "+name+" is set to be changed", value.MapOf("changed", value.MapOf(name, a.Value))
		}
		return e.plan(step), err
	},
}

// withColons writes a path as results show it.
func withColons(path, delimiter string) string {
	if delimiter == "" {
		return path
	}
	return strings.ReplaceAll(path, delimiter, ":")
}

type absentArgs struct {
	nameArg
	Destructive bool `arg:"destructive" default:"false" doc:"Remove the key, and do not just set it to None."`
	delimiterArg
	forceArg
}

var absent = decl.State[absentArgs]{
	Name: "grains.absent",
	Doc:  "Ensure that a grain has no value.",
	Plan: func(ctx context.Context, h decl.Reader, a absentArgs) (decl.Plan, error) {
		wanted := assignment{path: a.Name, delimiter: a.Delimiter, force: a.Force, destructive: a.Destructive}
		name := withColons(a.Name, a.Delimiter)
		grains, err := h.Grains(ctx)
		if _, found := value.Traverse(grains, a.Name, a.Delimiter); !found {
			return decl.Satisfied("Grain %s does not exist", name), err
		}
		if wanted.settled(grains) {
			return decl.Satisfied("Grain is already set"), nil
		}
		e, err := wanted.careful(grains)
		if a.Destructive {
			return e.plan(decl.Step{
				Would: "Grain " + name + " is set to be deleted", Did: "Grain " + name + " was deleted",
				Changes: value.MapOf("deleted", name),
			}), err
		}
		return e.plan(decl.Step{
			Would: "Value for grain " + name + " is set to be deleted (None)", Did: "Value for grain " + name + " was set to None",
			Changes: value.MapOf("grain", name, "value", nil),
		}), err
	},
}

type appendedArgs struct {
	nameArg
	Value   value.Value `arg:"value,required" doc:"The item that the list is to hold."`
	Convert bool        `arg:"convert" default:"false" doc:"Turn a grain that is not a list into one."`
	delimiterArg
}

var appended = decl.State[appendedArgs]{
	Name: "grains.append",
	Doc:  "Ensure that a list grain, which must exist, holds an item.",
	Plan: func(ctx context.Context, h decl.Reader, a appendedArgs) (decl.Plan, error) {
		grains, err := h.Grains(ctx)
		if err != nil {
			return decl.Plan{}, err
		}
		name, item := withColons(a.Name, a.Delimiter), value.Str(a.Value)
		list, isList := findList(grains, a.Name, a.Delimiter, a.Convert)
		missing := list.lacking(several(a.Value))
		switch {
		case !list.exists:
			return decl.Plan{}, decl.Missing("Grain %s does not exist", name)
		case !isList:
			return decl.Plan{}, notAListError(name)
		case len(missing) == 0:
			return decl.Satisfied("Value %s is already in the list for grain %s", item, name), nil
		}
		would := fmt.Sprintf("Value %s in grain %s is set to be added", item, name)
		if _, wasList := findList(grains, a.Name, a.Delimiter, false); !wasList {
			would = fmt.Sprintf("Grain %s is set to be converted to list and value %s will be added", name, item)
		}
		e, err := list.replace(grains, list.with(missing))
		return e.plan(decl.Step{
			Would: would, Did: fmt.Sprintf("Value %s was added to grain %s", item, name), Changes: value.MapOf("added", a.Value),
		}), err
	},
}

func notAListError(name string) error { return fmt.Errorf("Grain %s is not a valid list", name) }

func (l listGrain) lacking(wanted []value.Value) []value.Value {
	return slices.DeleteFunc(slices.Clone(wanted), func(item value.Value) bool { return value.Contains(l.items, item) })
}

type listArgs struct {
	nameArg
	Value value.Value `arg:"value,required" doc:"An item, or a list of them."`
	delimiterArg
}

// find takes a grain that is None or empty text for an empty list, as grains.absent leaves one.
func (a listArgs) find(grains *value.Map) (listGrain, error) {
	list, isList := findList(grains, a.Name, a.Delimiter, false)
	if !isList && slices.ContainsFunc(list.items, value.Truthy) {
		return list, notAListError(withColons(a.Name, a.Delimiter))
	}
	if !isList {
		list.items = nil
	}
	return list, nil
}

var listPresent = decl.State[listArgs]{
	Name: "grains.list_present",
	Doc:  "Ensure that a list grain holds some items, creating it if need be.",
	Plan: func(ctx context.Context, h decl.Reader, a listArgs) (decl.Plan, error) {
		grains, err := h.Grains(ctx)
		if err != nil {
			return decl.Plan{}, err
		}
		name, item := withColons(a.Name, a.Delimiter), value.Str(a.Value)
		list, err := a.find(grains)
		missing := list.lacking(several(a.Value))
		if err != nil || len(missing) == 0 {
			return decl.Satisfied("Value %s is already in grain %s", item, name), err
		}
		e, err := list.replace(grains, list.with(missing))
		step := decl.Step{
			Would: fmt.Sprintf("Value %s is set to be appended to grain %s", item, name), Forecast: value.MapOf("new", list.items),
			Did: fmt.Sprintf("Append value %s to grain %s", item, name), Changes: value.MapOf("new", e.values),
		}
		if len(list.items) == 0 {
			step.Would, step.Forecast = "Grain "+name+" is set to be added", value.MapOf("new", "")
		}
		return e.plan(step), err
	},
}

var listAbsent = decl.State[listArgs]{
	Name: "grains.list_absent",
	Doc:  "Ensure that a list grain lacks some items.",
	Plan: func(ctx context.Context, h decl.Reader, a listArgs) (decl.Plan, error) {
		grains, err := h.Grains(ctx)
		if err != nil {
			return decl.Plan{}, err
		}
		name, unwanted := withColons(a.Name, a.Delimiter), several(a.Value)
		list, err := a.find(grains)
		if err != nil || len(list.items) == 0 {
			return decl.Satisfied("Grain %s does not exist", name), err
		}
		var would, did []string
		deleted := value.ListOf()
		for _, item := range unwanted {
			if text := value.Str(item); value.Contains(list.items, item) {
				deleted.Append(item)
				would = append(would, fmt.Sprintf("Value %s in grain %s is set to be deleted", text, name))
				did = append(did, fmt.Sprintf("Value %s was deleted from grain %s", text, name))
			} else {
				gone := fmt.Sprintf("Value %s is absent from grain %s", text, name)
				would, did = append(would, gone), append(did, gone)
			}
		}
		if len(deleted.Items) == 0 {
			return decl.Plan{Comment: strings.Join(did, "\n")}, nil
		}
		e, err := list.replace(grains, listGrain{items: unwanted}.lacking(list.items))
		return e.plan(decl.Step{
			Would: strings.Join(would, "\n"), Did: strings.Join(did, "\n"), Changes: value.MapOf("deleted", deleted),
		}), err
	},
}
