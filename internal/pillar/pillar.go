// Package pillar compiles a minion's pillar from the pillar roots and the external sources.
package pillar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/top"
	"github.com/brine-cm/brine/internal/value"
)

// ErrorsKey is where a pillar lists the files that failed.
const ErrorsKey = "_errors"

const maxIncludeDepth = 200

// Options are what differs between the places where pillar is compiled.
type Options struct {
	// SafeErrors makes the listed errors quote nothing from files or sources. The whole error is logged.
	SafeErrors bool
	// External reads ext_pillar. If it is nil, that setting is passed over.
	External External
}

// Compile returns the pillar of the minion env.Config.ID, from the roots in
// env.Files and the external sources. What fails is listed under ErrorsKey.
func Compile(ctx context.Context, env *decl.Env, req decl.PillarRequest, o Options) (*value.Map, error) {
	strategy, err := value.ParseStrategy(env.Config.PillarMergingStrategy)
	if err != nil {
		return nil, env.Config.Errorf("pillar_source_merging_strategy", "%w", err)
	}
	saltenv, pillarenv := cmp.Or(req.SaltEnv, env.Config.SaltEnv), cmp.Or(req.PillarEnv, env.Config.PillarEnv)
	if req.PillarEnv == "" && env.Config.PillarEnvFromSaltEnv {
		pillarenv = cmp.Or(saltenv, pillarenv)
	}
	for key, setting := range map[string]string{"saltenv": saltenv, "pillarenv": pillarenv} {
		if setting != "" {
			env.Opts().Set(key, value.String(setting))
		}
	}
	if strategy == value.MergeNone {
		pillarenv = cmp.Or(pillarenv, saltenv, "base")
	}
	if files.IsGitPillarEnv(pillarenv) {
		return nil, fmt.Errorf("'%s' cannot be the name of a pillar environment", pillarenv)
	}
	req.SaltEnv, req.PillarEnv = saltenv, pillarenv
	c := newCompiler(env, req, o, strategy)
	var pillar *value.Map
	if env.Config.ExtPillarFirst {
		pillar = value.NewMap()
		c.addExternal(ctx, pillar)
		c.merge(c.visible, pillar)
		c.merge(pillar, c.compile(ctx, pillarenv))
	} else {
		pillar = c.compile(ctx, pillarenv)
		c.addExternal(ctx, pillar)
	}
	c.merge(pillar, req.Override)
	c.decrypt(ctx, pillar)
	if len(c.failures) > 0 {
		pillar.Set(ErrorsKey, value.Strings(c.failures))
	}
	return pillar, ctx.Err()
}

type compiler struct {
	Options
	env      *decl.Env
	request  decl.PillarRequest
	tree     *top.Tree
	strategy value.Strategy
	failures []string
	// visible is the pillar that templates see. As in Salt, it holds what earlier files gave only on a masterless minion.
	visible *value.Map
	done    map[rendering]*value.Map
	// active holds the own keys of the files whose includes are being read, which is what a cycle gets.
	active map[string]*value.Map
}

func newCompiler(env *decl.Env, req decl.PillarRequest, o Options, strategy value.Strategy) *compiler {
	c := &compiler{
		Options: o, env: env, request: req, tree: top.NewTree(env), strategy: strategy,
		visible: value.CopyMap(req.Override), done: map[rendering]*value.Map{}, active: map[string]*value.Map{},
	}
	env.SetPillar(c.visible)
	return c
}

type rendering struct {
	saltenv, sls string
	defaults     *value.Map
}

func (c *compiler) compile(ctx context.Context, pillarenv string) *value.Map {
	pillar := value.NewMap()
	refs, err := c.tree.Pillar(ctx, pillarenv)
	if err != nil {
		c.fail("Rendering Primary Top file failed", err)
	}
	seen := map[[2]string]bool{}
	for _, ref := range refs {
		if key := [2]string{ref.SaltEnv, ref.SLS}; !seen[key] {
			seen[key] = true
			for _, ref := range c.expand(ctx, ref) {
				data := c.load(ctx, ref, nil)
				c.merge(pillar, data)
				if c.env.Config.Masterless() {
					c.merge(c.visible, data)
					c.merge(c.visible, c.request.Override)
				}
			}
		}
	}
	return pillar
}

func (c *compiler) expand(ctx context.Context, ref top.Ref) []top.Ref {
	refs, err := c.tree.Expand(ctx, ref)
	if err != nil {
		c.failSLS(ref, err)
	}
	return refs
}

// merge changes into in place, so that many files cost no more than their sizes.
func (c *compiler) merge(into, over *value.Map) {
	switch c.strategy {
	case value.MergeOverwrite, value.MergeAggregate:
		into.Update(unshared(over))
	case value.MergeList:
		into.Update(value.Merge(into, over, value.MergeOptions{Strategy: c.strategy}))
	default:
		into.UpdateDeep(unshared(over), c.env.Config.PillarMergeLists)
	}
}

// unshared copies m so that merging into one use of a YAML anchor leaves the others alone.
func unshared(m *value.Map) *value.Map {
	clone := m.Clone()
	for key, v := range m.All() {
		if inner, ok := v.(*value.Map); ok {
			clone.SetKey(key, unshared(inner))
		} else {
			clone.SetKey(key, value.Copy(v))
		}
	}
	return clone
}

// load returns a file's data with what it includes, or nil if it failed.
func (c *compiler) load(ctx context.Context, ref top.Ref, defaults *value.Map) *value.Map {
	if own, ok := c.active[ref.SLS]; ok {
		return own
	}
	key := rendering{ref.SaltEnv, ref.SLS, defaults}
	data, ok := c.done[key]
	if ok {
		return data
	}
	src, err := c.tree.Source(ctx, ref)
	switch {
	case errors.Is(err, fs.ErrNotExist) && ref.Optional:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		c.missing(ctx, ref)
	case err != nil:
		c.failSLS(ref, err)
	default:
		if data, err = c.render(ctx, src, defaults); err != nil {
			c.failSLS(ref, err)
		}
	}
	c.done[key] = data
	return data
}

func (c *compiler) render(ctx context.Context, src render.Source, defaults *value.Map) (*value.Map, error) {
	doc, err := render.Data(ctx, c.env.In(src.SaltEnv), src, defaults)
	if err != nil || !value.Truthy(doc.Value) {
		return nil, err
	}
	own, ok := doc.Value.(*value.Map)
	if !ok {
		return nil, diag.Errorf(diag.Position{File: src.Path, Line: 1}, "SLS '%s' does not render to a dictionary, but to a %s", src.SLS, value.TypeOf(doc.Value))
	}
	includes, err := takeIncludes(doc, own, src, defaults)
	if err != nil || len(includes) == 0 {
		return own, err
	}
	if len(c.active) >= maxIncludeDepth {
		return nil, diag.Errorf(includes[0].At, "includes are nested more than %d deep", maxIncludeDepth)
	}
	c.active[src.SLS] = own
	defer delete(c.active, src.SLS)
	return c.withIncludes(ctx, own, includes), nil
}

func (c *compiler) withIncludes(ctx context.Context, own *value.Map, includes []include) *value.Map {
	merged := value.NewMap()
	if c.env.Config.PillarIncludesOverrideSLS {
		c.merge(merged, own)
	}
	for _, in := range includes {
		for _, ref := range c.expand(ctx, in.Ref) {
			c.merge(merged, in.nest(c.load(ctx, ref, in.defaults)))
		}
	}
	if !c.env.Config.PillarIncludesOverrideSLS {
		c.merge(merged, own)
	}
	return merged
}

func (c *compiler) missing(ctx context.Context, ref top.Ref) {
	message := fmt.Sprintf("Specified SLS '%s' in environment '%s' is not available on the salt master (named at %s)", ref.SLS, ref.SaltEnv, ref.At)
	if c.SafeErrors { // a hint could name another minion's file
		c.env.Log.Error(message, "minion", c.env.Config.ID)
	} else {
		message += c.tree.Hint(ctx, ref)
	}
	c.failures = append(c.failures, message)
}

func (c *compiler) failSLS(ref top.Ref, err error) {
	c.fail(fmt.Sprintf("Rendering SLS '%s' failed", ref.SLS), err)
}

func (c *compiler) fail(what string, err error) {
	message := fmt.Sprintf("%s: %v", what, err)
	if c.SafeErrors {
		c.env.Log.Error(message, "minion", c.env.Config.ID)
		message = what + ". Please see master log for details."
		if fault, ok := errors.AsType[*diag.Error](err); ok && fault.At.File != "" {
			message += fmt.Sprintf(" The fault is at %s.", fault.At)
		}
	}
	c.failures = append(c.failures, c.env.Config.Secrets.Hide(message))
}

// Errors returns the failures that a compiled pillar lists.
func Errors(pillar *value.Map) (messages []string) {
	listed, _ := value.Items(pillar.Get(ErrorsKey))
	for _, message := range listed {
		messages = append(messages, value.Str(message))
	}
	return messages
}
