package returner

import (
	"fmt"
	"math"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// storable replaces what PostgreSQL's text cannot hold.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// asJSON writes any decoded value as JSON that a jsonb column takes.
func asJSON(v value.Value) (string, error) {
	text, err := value.JSON(jsonable(v), value.JSONOptions{EnsureASCII: true})
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return text, nil
}

func jsonable(v value.Value) value.Value {
	switch v := v.(type) {
	case nil, value.Bool, value.Int, value.BigInt:
		return v
	case value.Float:
		if !math.IsNaN(float64(v)) && !math.IsInf(float64(v), 0) {
			return v
		}
	case value.Bytes:
		return value.String(storable(string(v)))
	case *value.Set:
		return jsonable(value.ListOf(v.Members.Keys()...))
	case *value.List, *value.Tuple:
		items, _ := value.Items(v)
		list := value.ListOf()
		for _, item := range items {
			list.Append(jsonable(item))
		}
		return list
	case *value.Map:
		m := value.NewMap()
		for key, item := range v.All() {
			if _, isTuple := key.(*value.Tuple); isTuple {
				key = value.String(value.Str(key))
			}
			m.SetKey(jsonable(key), jsonable(item))
		}
		return m
	}
	return value.String(storable(value.Str(v)))
}
