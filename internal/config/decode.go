package config

import (
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/secret"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// decode fills the tagged fields of settings from Opts, and adds their defaults to Opts.
func (m *Minion) decode(settings any) error {
	m.Secrets = &secret.Set{}
	for tag, field := range taggedFields(reflect.ValueOf(settings).Elem()) {
		key, option, _ := strings.Cut(tag.Get("opt"), ",")
		v := m.Opts.Get(key)
		if v == nil {
			v = defaultValue(tag.Get("default"))
		}
		if path, ok := v.(value.String); ok && option == "path" {
			v = value.String(underRoot(m.RootDir, string(path)))
		}
		m.Opts.Set(key, v)
		if v == nil {
			continue
		}
		if err := decodeField(field.Addr().Interface(), v); err != nil {
			return m.Errorf(key, "%w", err)
		}
	}
	return nil
}

// taggedFields yields the settings of a struct, and of those that it embeds.
func taggedFields(settings reflect.Value) iter.Seq2[reflect.StructTag, reflect.Value] {
	return func(yield func(reflect.StructTag, reflect.Value) bool) {
		for field, v := range settings.Fields() {
			if field.Anonymous {
				for tag, v := range taggedFields(v) {
					if !yield(tag, v) {
						return
					}
				}
			} else if strings.HasPrefix(string(field.Tag), "opt:") && !yield(field.Tag, v) {
				return
			}
		}
	}
}

func defaultValue(text string) value.Value {
	v, err := yaml.Load(text)
	if err != nil {
		panic(err)
	}
	return v
}

func underRoot(root, path string) string {
	root = filepath.Clean(root)
	if strings.Contains(path, "://") || path == "/dev/null" || strings.HasPrefix(path, root+"/") {
		return path
	}
	return filepath.Join(root, path)
}

func decodeField(field any, v value.Value) (err error) {
	switch field := field.(type) {
	case *value.Value:
		*field = v
	case *[]value.Value:
		var ok bool
		if *field, ok = value.Items(v); !ok {
			return fmt.Errorf("must be a list, not a %s", v.Type())
		}
	case *string:
		*field, err = text(v)
	case *[]string:
		*field, err = texts(v)
	case *bool:
		// Strict, because the quoted text "False" must never switch on something like auto_accept.
		if !value.Equal(v, value.Bool(true)) && !value.Equal(v, value.Bool(false)) {
			return fmt.Errorf("must be True or False, not %s", value.Repr(v))
		}
		*field = value.Truthy(v)
	case *int:
		if *field, err = strconv.Atoi(value.Str(v)); err != nil || *field < 0 {
			return fmt.Errorf("must be a whole number that is not negative, not %s", value.Repr(v))
		}
	case *float64:
		if *field, err = strconv.ParseFloat(value.Str(v), 64); err != nil || !(*field >= 0 && *field <= 1e8) {
			return fmt.Errorf("must be a number from 0 to 100000000, not %s", value.Repr(v))
		}
	case *time.Duration:
		*field, err = Seconds(v)
	case **value.Map:
		*field, err = mapping(v)
	case *[]Root:
		*field, err = roots(v)
	default:
		panic(fmt.Sprintf("config: a setting cannot be a %T", field))
	}
	return err
}

// Seconds reads a number of seconds.
func Seconds(v value.Value) (time.Duration, error) {
	const century = 100 * 365 * 24 * 3600
	seconds, err := strconv.ParseFloat(value.Str(v), 64)
	if inRange := seconds >= 0 && seconds <= century; err != nil || !inRange {
		return 0, fmt.Errorf("must be a number of seconds, not %s", value.Repr(v))
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

func text(v value.Value) (string, error) {
	switch v.(type) {
	case *value.Map, *value.List:
		return "", fmt.Errorf("must be text, not a %s", v.Type())
	}
	return value.Str(v), nil
}

func texts(v value.Value) (all []string, err error) {
	items, isList := value.Items(v)
	if !isList && value.Truthy(v) {
		items = []value.Value{v}
	}
	all = make([]string, len(items))
	for i, item := range items {
		if all[i], err = text(item); err != nil {
			return nil, errors.New("must be text or a list of texts")
		}
	}
	return all, nil
}

// mapping also takes a list of mappings, which Salt allows for settings such as nodegroups.
func mapping(v value.Value) (*value.Map, error) {
	items, isList := value.Items(v)
	if !isList {
		items = []value.Value{v}
	}
	merged := value.NewMap()
	for _, item := range items {
		m, ok := item.(*value.Map)
		if !ok {
			return nil, fmt.Errorf("must be a mapping, not a %s", value.TypeOf(v))
		}
		merged.Update(m)
	}
	return merged, nil
}

func roots(v value.Value) (all []Root, err error) {
	envs, ok := v.(*value.Map)
	if !ok {
		return nil, errors.New("must map each environment to a list of folders, as in {base: [/srv/salt]}")
	}
	for env, listed := range envs.Fields() {
		patterns, err := texts(listed)
		if err != nil {
			return nil, fmt.Errorf("%s %w", env, err)
		}
		root := Root{Env: env}
		for _, pattern := range patterns {
			dirs := []string{pattern}
			if strings.ContainsAny(pattern, "*?[") {
				dirs, _ = filepath.Glob(pattern)
			}
			root.Dirs = append(root.Dirs, dirs...)
		}
		all = append(all, root)
	}
	return all, nil
}
