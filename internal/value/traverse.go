package value

import (
	"strconv"
	"strings"
)

// Traverse follows a path such as "a:b:0" through maps and lists, as pillar.get
// does. In a list, a step names a key of the first map that has it, or else an
// index. An empty delimiter means ":".
func Traverse(data Value, path, delimiter string) (Value, bool) {
	if delimiter == "" {
		delimiter = ":"
	}
	for step := range strings.SplitSeq(path, delimiter) {
		found := false
		switch container := data.(type) {
		case *Map:
			data, found = stepIntoMap(container, step)
		case *List:
			data, found = stepIntoList(container.Items, step)
		case *Tuple:
			data, found = stepIntoList(container.Items, step)
		}
		if !found {
			return nil, false
		}
	}
	return data, true
}

func stepIntoMap(m *Map, step string) (Value, bool) {
	if v, ok := m.Lookup(step); ok {
		return v, true
	}
	if key, ok := typedKey(step); ok {
		return m.LookupKey(key)
	}
	return nil, false
}

func stepIntoList(items []Value, step string) (Value, bool) {
	var key Value = String(step)
	index, err := strconv.Atoi(strings.TrimSpace(step))
	if err == nil {
		key = Int(index)
	}
	for _, item := range items {
		if m, ok := item.(*Map); ok {
			if v, ok := m.LookupKey(key); ok {
				return v, true
			}
		}
	}
	if index < 0 {
		index += len(items)
	}
	if err != nil || index < 0 || index >= len(items) {
		return nil, false
	}
	return items[index], true
}

// typedKey returns the key that YAML makes of step, if that is not the text itself.
func typedKey(step string) (Value, bool) {
	switch step {
	case "":
		return nil, false
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return Bool(true), true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return Bool(false), true
	case "null", "Null", "NULL", "None", "~":
		return nil, true
	}
	if quote, last := step[0], len(step)-1; (quote == '"' || quote == '\'') && last > 0 && step[last] == quote {
		return String(step[1:last]), true
	}
	if strings.Trim(step, "+-.0123456789") != "" {
		return nil, false
	}
	if n, err := strconv.ParseInt(step, 10, 64); err == nil {
		return Int(n), true
	}
	f, err := strconv.ParseFloat(step, 64)
	return Float(f), err == nil
}
