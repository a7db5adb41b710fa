// Package check finds the faults in a state tree without a master and without running a state.
package check

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/top"
	"github.com/brine-cm/brine/internal/value"
)

// Options say what to check.
type Options struct {
	// SLS names what to compile. Without any, it is what the top file gives the minion.
	SLS []string
	// Grains are those of the minion to compile for.
	Grains *value.Map
	// PillarRoots may be nil, for no pillar but Pillar.Override.
	PillarRoots decl.Files
	Pillar      decl.PillarRequest
	// Steps are the states of orchestrations. A minion has none of them, but a tree may hold them.
	Steps decl.Module
}

type checker struct {
	Options
	Report
	services decl.Services
	steps    *decl.Registry
	pillar   *value.Map
	reported map[[2]string]bool
}

// Tree checks the syntax of every template, and then the states for one minion. Of env it
// uses the configuration, the registry and the file roots. The error is for a check that could not be made.
func Tree(ctx context.Context, env *decl.Env, o Options) (Report, error) {
	c := &checker{Options: o, steps: decl.NewRegistry(o.Steps), pillar: value.CopyMap(o.Pillar.Override), reported: map[[2]string]bool{}}
	outline, err := python.Outline(ctx, env)
	if err != nil {
		return Report{}, err
	}
	c.services = decl.Services{
		Config: env.Config, Registry: env.Registry.Extended(outline), Files: env.Files,
		Node: node{c}, Guard: c.guard, Log: slog.New(warningLog{c}),
	}
	if o.PillarRoots != nil {
		if err := c.checkPillar(ctx); err != nil {
			return Report{}, err
		}
	}
	env = decl.NewEnv(c.services)
	if err := c.checkFiles(ctx, env); err != nil {
		return Report{}, err
	}
	c.checkStates(ctx, env)
	slices.Sort(c.Skipped)
	slices.SortFunc(c.Lacking, func(a, b Gap) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return c.Report, ctx.Err()
}

func (c *checker) checkPillar(ctx context.Context) error {
	services := c.services
	services.Files = c.PillarRoots
	if err := c.checkFiles(ctx, decl.NewEnv(services)); err != nil {
		return err
	}
	compiled, err := pillar.Compile(ctx, decl.NewEnv(services), c.Pillar, pillar.Options{})
	if err != nil {
		return err
	}
	for _, message := range pillar.Errors(compiled) {
		// A fault of syntax is known already, and with its place.
		if !slices.ContainsFunc(c.Errors, func(f Finding) bool { return strings.Contains(message, f.text) }) {
			c.fail(errors.New("pillar: " + message))
		}
	}
	c.pillar = compiled
	return nil
}

func (c *checker) checkStates(ctx context.Context, env *decl.Env) {
	refs, err := c.wanted(ctx, env)
	if c.fail(err); len(refs) == 0 {
		return
	}
	high, err := compile.Load(ctx, env, refs)
	c.fail(err)
	// What a broken file declares is unknown, so references to it would be false alarms.
	whole := err == nil && !slices.Contains(c.Skipped, python.Renderer)
	g, err := high.Graph(env.Config.DisabledRequisites)
	if whole {
		c.fail(err)
		for _, d := range g.Dangling {
			c.fail(d.Err())
		}
	}
	_, err = g.Schedule(nil)
	c.fail(err)
	c.States = len(g.States)
	for _, s := range g.States {
		c.checkState(ctx, env, s)
	}
}

func (c *checker) wanted(ctx context.Context, env *decl.Env) (refs []top.Ref, err error) {
	for _, name := range c.SLS {
		refs = append(refs, top.Ref{SaltEnv: env.SaltEnv, SLS: name})
	}
	if len(refs) == 0 {
		refs, err = top.NewTree(env).States(ctx, env.Config.StateTop, env.Config.SaltEnv)
	}
	if len(refs) == 0 && err == nil {
		c.warn(errors.New("no top file gives '" + env.Config.ID + "' any states, so only syntax was checked; name SLS files or another id"))
	}
	return refs, err
}

func (c *checker) isNew(kind, text string) bool {
	key := [2]string{kind, text}
	repeated := c.reported[key]
	c.reported[key] = true
	return !repeated
}

func (c *checker) add(list *[]Finding, err error) {
	f := findingOf(err)
	if c.isNew(diag.Position{File: f.File, Line: f.Line}.String(), f.Message) {
		*list = append(*list, f)
	}
}

func (c *checker) warn(err error) { c.add(&c.Warnings, err) }

// fail records an error, or each of a compile.Errors, or nothing for nil.
func (c *checker) fail(err error) {
	if faults, ok := errors.AsType[compile.Errors](err); ok {
		for _, fault := range faults {
			c.fail(fault)
		}
	} else if err != nil {
		c.add(&c.Errors, err)
		if unsupported, ok := errors.AsType[*render.UnsupportedError](err); ok {
			f := findingOf(err)
			c.lack("renderer", unsupported.Name, diag.Position{File: f.File, Line: f.Line})
		}
	}
}

func (c *checker) lack(kind, name string, at diag.Position) {
	if c.isNew("lacking "+kind, name) {
		c.Lacking = append(c.Lacking, Gap{kind, name, at.File, at.Line})
	}
}
