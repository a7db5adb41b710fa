package returner

import (
	"context"
	"errors"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/value"
)

type pythonReturner struct {
	env  *decl.Env
	name string
}

func (p pythonReturner) call(ctx context.Context, function string, args ...value.Value) error {
	_, err := python.Call(ctx, p.env, python.Returners, p.name+"."+function, value.Positional(args...))
	return err
}

// offer is call for a function that the module need not have. With a hint, it is the module that did not load.
func (p pythonReturner) offer(ctx context.Context, function string, args ...value.Value) error {
	err := p.call(ctx, function, args...)
	if unknown, ok := errors.AsType[*decl.UnknownError](err); ok && unknown.Name == p.name+"."+function && unknown.Hint == "" {
		return nil
	}
	return err
}

func (p pythonReturner) SaveLoad(ctx context.Context, load *value.Map, minions []string) error {
	jid := load.Get("jid")
	if minions == nil {
		return p.offer(ctx, "save_load", jid, load)
	}
	if err := p.offer(ctx, "save_load", jid, load, value.Strings(minions)); err != nil {
		return err
	}
	return p.offer(ctx, "save_minions", jid, value.Strings(minions))
}

func (p pythonReturner) Return(ctx context.Context, ret *value.Map) error {
	return p.call(ctx, "returner", ret)
}

func (p pythonReturner) Events(ctx context.Context, events []*value.Map) error {
	list := value.ListOf()
	for _, event := range events {
		list.Append(event)
	}
	return p.call(ctx, "event_return", list)
}

func (pythonReturner) Close() {}
