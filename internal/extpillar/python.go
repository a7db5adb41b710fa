package extpillar

import (
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/value"
)

// Python is the Source for the tree's own modules in _pillar.
func Python(ctx context.Context, q pillar.Query) (*value.Map, error) {
	function := q.Name + ".ext_pillar"
	if !python.MaySupply(q.Env.Config, python.Pillar, function, false) {
		return nil, Unknown(q.Name)
	}
	args := q.Args()
	args.Positional = append([]value.Value{value.String(q.Env.Config.ID), q.Pillar}, args.Positional...)
	returned, err := python.Call(ctx, q.Env, python.Pillar, function, args)
	data, ok := returned.(*value.Map)
	if !ok && value.Truthy(returned) {
		return nil, fmt.Errorf("ext_pillar() must return a dictionary, but it returned a %s", value.TypeOf(returned))
	}
	return data, err
}
