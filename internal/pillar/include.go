package pillar

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/top"
	"github.com/brine-cm/brine/internal/value"
)

type include struct {
	top.Ref
	key      string     // the path to nest the data under, with colons
	defaults *value.Map // variables for its template
}

// takeIncludes removes the include key from data, and returns what it asks for.
// As in Salt, defaults hold for later and nested includes until others replace them.
func takeIncludes(doc *render.Document, data *value.Map, src render.Source, defaults *value.Map) (includes []include, err error) {
	at := doc.KeyAt(data, "include")
	given, ok := data.Delete("include")
	if !ok {
		return nil, nil
	}
	list, ok := given.(*value.List)
	if !ok {
		return nil, diag.Errorf(at, "include must be a list, but it is a %s", value.TypeOf(given))
	}
	for i, item := range list.Items {
		in := include{Ref: top.Ref{SaltEnv: src.SaltEnv, At: doc.ItemAt(list, i)}}
		if detailed, ok := item.(*value.Map); ok {
			if detailed.Len() != 1 {
				return nil, diag.Errorf(in.At, "an include must name one SLS; indent key and defaults further than its name")
			}
			item = detailed.Keys()[0]
			options := detailed.Map(value.Str(item))
			in.key, defaults = options.Text("key"), cmp.Or(options.Map("defaults"), defaults)
		}
		if in.SLS, err = top.Absolute(strings.ReplaceAll(value.Str(item), "/", "."), src); err != nil {
			return nil, &diag.Error{At: in.At, Cause: err}
		}
		in.defaults = defaults
		includes = append(includes, in)
	}
	return includes, nil
}

func (in include) nest(data *value.Map) *value.Map {
	if in.key == "" || data.Len() == 0 {
		return data
	}
	for _, key := range slices.Backward(strings.Split(in.key, ":")) {
		data = value.MapOf(key, data)
	}
	return data
}
