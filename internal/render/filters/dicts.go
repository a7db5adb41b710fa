package filters

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/jmespath"
	"github.com/brine-cm/brine/internal/value"
)

func dictFilters() []filter {
	path := []param{required("keys"), required("value"), optional("delimiter", ":"), optional("ordered_dict", false)}
	return []filter{
		def("traverse", traverse, required("key"), optional("default", nil), optional("delimiter", ":")),
		def("set_dict_key_value", atPath(func(c *call, _ value.Value) value.Value { return c.arg("value") }), path...),
		def("update_dict_key_value", atPath(updated), path...),
		def("append_dict_key_value", atPath(func(c *call, old value.Value) value.Value { return c.extended(old, c.arg("value")) }), path...),
		def("extend_dict_key_value", atPath(func(c *call, old value.Value) value.Value { return c.extended(old, c.items(c.arg("value"))...) }), path...),
		def("compare_dicts", compareDicts, optional("new", nil)),
		def("mysql_to_dict", mysqlToDict, required("key")),
		def("json_query", func(c *call) (value.Value, error) {
			return jmespath.Search(c.text(c.arg("expr")), c.data(c.subject))
		}, required("expr")),
	}
}

func traverse(c *call) (value.Value, error) {
	data, found := c.defined(c.subject), true
	if steps, isList := value.Items(c.arg("key")); isList {
		for i := 0; i < len(steps) && found; i++ {
			data, found = value.Traverse(data, c.str(steps[i]), "\x00")
		}
	} else {
		data, found = value.Traverse(data, c.str(c.arg("key")), c.text(c.arg("delimiter")))
	}
	if !found {
		return c.arg("default"), nil
	}
	return data, nil
}

// atPath makes a filter that changes the value at a path in place, making dicts on the way.
func atPath(change func(c *call, old value.Value) value.Value) func(*call) (value.Value, error) {
	return func(c *call) (value.Value, error) {
		parent := c.mapping(c.subject)
		keys := strings.Split(c.text(c.arg("keys")), c.text(c.arg("delimiter")))
		if c.err != nil || len(keys) == 0 {
			return nil, errors.New("the path is empty")
		}
		for _, key := range keys[:len(keys)-1] {
			if parent.Map(key) == nil {
				parent.Set(key, &value.Map{Ordered: c.flag("ordered_dict")})
			}
			parent = parent.Map(key)
		}
		last := keys[len(keys)-1]
		parent.Set(last, change(c, parent.Get(last)))
		return c.subject, nil
	}
}

func updated(c *call, old value.Value) value.Value {
	m := &value.Map{Ordered: c.flag("ordered_dict")}
	if old != nil {
		m = c.mapping(old)
	}
	m.Update(c.mapping(c.arg("value")))
	return m
}

func (c *call) extended(old value.Value, items ...value.Value) value.Value {
	if old == nil {
		old = value.ListOf()
	}
	list, ok := old.(*value.List)
	if !ok {
		c.mismatch("a list at the last key", old)
		return old
	}
	if c.check(bounded(len(list.Items) + len(items))); c.err == nil {
		list.Append(items...)
	}
	return list
}

func compareDicts(c *call) (value.Value, error) {
	before, after := c.mapping(c.subject), c.mapping(c.arg("new"))
	changes := value.NewMap()
	for _, key := range slices.Concat(before.Keys(), after.Keys()) {
		old, hadKey := before.LookupKey(key)
		now, hasKey := after.LookupKey(key)
		switch {
		case !hadKey:
			changes.SetKey(key, value.MapOf("old", "", "new", now))
		case !hasKey:
			changes.SetKey(key, value.MapOf("new", "", "old", old))
		case !value.Equal(old, now):
			changes.SetKey(key, value.MapOf("old", old, "new", now))
		}
	}
	return changes, nil
}

// mysqlToDict reads the lines of a table that the mysql client printed, and indexes its rows by one column.
func mysqlToDict(c *call) (value.Value, error) {
	var columns []string
	table := value.NewMap()
	for _, item := range c.items(c.subject) {
		line := strings.TrimSpace(c.text(item))
		if !strings.HasPrefix(line, "|") {
			continue
		}
		cells := strings.Split(strings.Trim(line, "|"), "|")
		if columns == nil {
			columns = cells
			continue
		}
		row := value.NewMap()
		for i, cell := range cells[:min(len(cells), len(columns))] {
			v, isNumber := number(cell)
			if !isNumber {
				v = value.String(strings.TrimSpace(cell))
			}
			row.Set(strings.TrimSpace(columns[i]), v)
		}
		key, ok := row.Lookup(c.text(c.arg("key")))
		if !ok {
			return nil, fmt.Errorf("the table has no column %s", value.Repr(c.arg("key")))
		}
		table.SetKey(key, row)
	}
	return table, nil
}
