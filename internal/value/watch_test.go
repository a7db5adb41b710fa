package value

import (
	"fmt"
	"slices"
	"testing"
)

func TestWatchMissesNoRead(t *testing.T) {
	for name, c := range map[string]struct {
		read func(*Map)
		want string
	}{
		"a leaf":             {func(m *Map) { m.Map("a").Get("x") }, "[a x] true"},
		"a nested map":       {func(m *Map) { m.Get("a") }, "[a] false"},
		"a miss":             {func(m *Map) { m.Has("absent") }, "[absent] true"},
		"a list":             {func(m *Map) { m.Get("list") }, "[list] true"},
		"a map's other path": {func(m *Map) { m.Get("again") }, "[again] true"},
		"the length":         {func(m *Map) { m.Map("a").Len() }, "[a] true"},
		"the truth":          {func(m *Map) { Truthy(m.Get("a")) }, "[a] true"},
		"the text":           {func(m *Map) { Repr(m.Get("a")) }, "[a] true"},
		"a comparison":       {func(m *Map) { Equal(MapOf("x", 1), m.Get("a")) }, "[a] true"},
		"a clone":            {func(m *Map) { m.Clone() }, "[] true"},
		"a copy":             {func(m *Map) { Copy(m) }, "[] true"},
		"a merge":            {func(m *Map) { NewMap().Update(m) }, "[] true"},
	} {
		inner := MapOf("x", 1)
		m := MapOf("a", inner, "again", inner, "list", ListOf())
		var reads []string
		m.Watch(func(path []string, whole bool) { reads = append(reads, fmt.Sprint(path, whole)) })
		if c.read(m); !slices.Contains(reads, c.want) || c.want != "[] true" && slices.Contains(reads, "[] true") {
			t.Errorf("%s: read %q, want %q", name, reads, c.want)
		}
	}
}
