package decl

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/value"
)

// Param describes one argument. The Name of the catch-alls is "*" or "**".
type Param struct {
	Name, Doc             string
	Aliases               []string
	Required, Unsupported bool
	Default               value.Value
	index                 []int
}

type signature struct {
	params      []Param
	byName      map[string]int
	positional  int // how many of params may be given by position
	rest, extra *Param
	warnExtra   bool
}

// signatures caches the tags of each argument type, which are read on first use.
var signatures sync.Map

func signatureOf(args reflect.Type) *signature {
	if known, ok := signatures.Load(args); ok {
		return known.(*signature)
	}
	s := &signature{byName: map[string]int{}}
	for _, field := range reflect.VisibleFields(args) {
		if tag, ok := field.Tag.Lookup("arg"); ok {
			s.add(field, strings.Split(tag, ","))
		}
	}
	signatures.Store(args, s)
	return s
}

func (s *signature) add(field reflect.StructField, tag []string) {
	p := Param{
		Name: tag[0], Doc: field.Tag.Get("doc"), Default: defaultOf(field), index: field.Index,
		Required: slices.Contains(tag[1:], "required"), Unsupported: slices.Contains(tag[1:], "unsupported"),
	}
	for _, option := range tag[1:] {
		if alias, ok := strings.CutPrefix(option, "alias="); ok {
			p.Aliases = append(p.Aliases, alias)
		}
	}
	switch p.Name {
	case "*":
		s.rest = &p
	case "**":
		s.extra, s.warnExtra = &p, slices.Contains(tag[1:], "warn")
	default:
		for _, name := range append([]string{p.Name}, p.Aliases...) {
			s.byName[name] = len(s.params)
		}
		if s.rest == nil && s.extra == nil {
			s.positional++
		}
	}
	s.params = append(s.params, p)
}

func defaultOf(field reflect.StructField) value.Value {
	text, ok := field.Tag.Lookup("default")
	if !ok {
		return nil
	}
	if field.Type.Kind() == reflect.String {
		return value.String(text)
	}
	parsed, err := value.ParseJSON(text)
	if err != nil {
		return value.String(text)
	}
	return parsed
}

func (s *signature) names() []string {
	var names []string
	for _, p := range s.params {
		if !strings.HasPrefix(p.Name, "*") {
			names = append(names, p.Name)
		}
	}
	return names
}

func (p Param) set(args reflect.Value, v value.Value) error {
	if p.Unsupported && value.Truthy(v) && !value.Equal(v, p.Default) {
		return fmt.Errorf("the argument '%s' is not supported by Brine", p.Name)
	}
	if err := convert(args.FieldByIndex(p.index), v); err != nil {
		return fmt.Errorf("argument '%s': %w", p.Name, err)
	}
	return nil
}
