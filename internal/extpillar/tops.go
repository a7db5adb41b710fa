package extpillar

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/value"
)

// Tops returns the states that master_tops gives a minion, as lists by environment. It is nil if that is not set.
func Tops(ctx context.Context, c *config.Minion, id string) (tops *value.Map, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.ExternalTimeout,
		fmt.Errorf("it did not finish within %v, which is external_timeout_seconds", c.ExternalTimeout))
	defer cancel()
	for name, command := range c.MasterTops.Fields() {
		if name != "ext_nodes" {
			return nil, c.Errorf("master_tops", "Brine has only ext_nodes, not '%s'", name)
		}
		if tops, err = classify(ctx, value.Str(command), id); err != nil {
			return nil, c.Errorf("master_tops", "ext_nodes: %w", err)
		}
	}
	return tops, nil
}

// classify asks an external node classifier, such as Cobbler's.
func classify(ctx context.Context, command, id string) (*value.Map, error) {
	text, err := output(ctx, command+" %s", id)
	if err != nil {
		return nil, err
	}
	node, err := format(asYAML).mapping(text)
	if err != nil {
		return nil, err
	}
	var names []value.Value
	switch classes := node.Get("classes").(type) {
	case nil:
		return value.NewMap(), nil
	case *value.Map:
		names = classes.Keys()
	case *value.List:
		names = classes.Items
	default:
		return nil, errors.New("classes must be a list or a mapping")
	}
	return value.MapOf(cmp.Or(node.Text("environment"), "base"), value.ListOf(names...)), nil
}
