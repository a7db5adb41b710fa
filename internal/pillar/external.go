package pillar

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// External reads the sources that the ext_pillar setting names.
type External interface {
	// Load returns what one source has for the minion, which may be nil. The caller does not change it.
	Load(context.Context, Query) (*value.Map, error)
}

// Query asks one entry of ext_pillar for the data of the minion Env.Config.ID.
type Query struct {
	// Name is the entry's key, and Settings is its value. Settings must not be changed.
	Name     string
	Settings value.Value
	Env      *decl.Env
	// Request has the environments that are in force, whether they were asked for or configured.
	Request decl.PillarRequest
	// Pillar is what has been compiled so far. It must not be changed.
	Pillar *value.Map

	compiler *compiler
}

// Args reads the settings as Salt does: a map is named arguments, a list is positional ones, and anything else is the only one.
func (q Query) Args() value.Args {
	switch settings := q.Settings.(type) {
	case *value.Map:
		return value.Args{Named: value.CopyMap(settings)}
	case *value.List:
		return value.Positional(value.Listed(value.Copy(settings))...)
	}
	return value.Positional(q.Settings)
}

// CompileTree compiles another tree of pillar files, with its own top files. If pillarenv
// is set, only that environment counts. Files that fail become errors of the whole pillar.
func (q Query) CompileTree(ctx context.Context, roots decl.Files, pillarenv string) *value.Map {
	env := q.Env.Fork()
	env.Files = roots
	inner := newCompiler(env, q.Request, q.compiler.Options, q.compiler.strategy)
	data := inner.compile(ctx, pillarenv)
	q.compiler.failures = append(q.compiler.failures, inner.failures...)
	return data
}

// Merge merges over into a map as pillar_source_merging_strategy says.
func (q Query) Merge(into, over *value.Map) { q.compiler.merge(into, over) }

// addExternal merges each external source into pillar, in order.
func (c *compiler) addExternal(ctx context.Context, pillar *value.Map) {
	config := c.env.Config
	if c.External == nil || len(config.ExtPillar) == 0 {
		return
	}
	c.merge(pillar, c.request.Override)
	for _, item := range config.ExtPillar {
		entry, ok := item.(*value.Map)
		if !ok {
			c.fail(`The "ext_pillar" option is malformed`, config.Errorf("ext_pillar", "each entry must map a source's name to its settings"))
			return
		}
		for name, settings := range entry.Fields() {
			if slices.Contains(config.ExcludeExtPillar, name) {
				continue
			}
			data, err := c.loadExternal(ctx, Query{name, settings, c.env, c.request, pillar, c})
			if err != nil {
				c.fail("Failed to load ext_pillar "+name, err)
			}
			c.merge(pillar, data)
		}
	}
}

func (c *compiler) loadExternal(ctx context.Context, q Query) (*value.Map, error) {
	if q.Name != "git" { // whose commits are among the pillar roots
		c.env.Reads.Add(decl.ReadOpaque, "ext_pillar "+q.Name)
	}
	limit := c.env.Config.ExternalTimeout
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	data, err := c.External.Load(ctx, q)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fmt.Errorf("it did not finish within %v, which is external_timeout_seconds: %w", limit, err)
	} else if err != nil {
		return nil, err
	}
	// A source may report its own failures as Salt's do.
	if data.Has(ErrorsKey) {
		c.failures = append(c.failures, Errors(data)...)
	}
	return data, nil
}
