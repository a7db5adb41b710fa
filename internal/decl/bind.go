package decl

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// Parser is an argument type that reads itself. Parse is not called for None.
type Parser interface{ Parse(value.Value) error }

// Names is an argument that is given as a list, or as one text with commas.
type Names []string

// Parse implements Parser.
func (n *Names) Parse(v value.Value) error {
	*n = value.CommaList(v)
	return nil
}

// Opt is an argument whose absence, None and zero value all differ.
type Opt[T any] struct {
	Value T
	Given bool // it was given, perhaps as None
	Set   bool // it was given, and not as None
}

// Some returns an Opt that is set.
func Some[T any](v T) Opt[T] { return Opt[T]{v, true, true} }

// Or returns the value if it is set, and otherwise fallback.
func (o Opt[T]) Or(fallback T) T {
	if o.Set {
		return o.Value
	}
	return fallback
}

func (o *Opt[T]) accept(v value.Value) error {
	o.Given, o.Set = true, v != nil
	return convert(reflect.ValueOf(&o.Value).Elem(), v)
}

// Bind fills an argument struct as Python would. An unknown name is an error unless A has a "**" field.
func Bind[A any](given value.Args) (A, error) {
	var args A
	s := signatureOf(reflect.TypeFor[A]())
	unknown, err := s.bind(reflect.ValueOf(&args).Elem(), given)
	if err == nil && len(unknown) > 0 && s.extra == nil {
		err = fmt.Errorf("unexpected keyword argument '%s'%s", unknown[0], diag.DidYouMean(unknown[0], s.names()))
	}
	return args, err
}

// Describe lists the arguments that Bind takes for A.
func Describe[A any]() []Param { return signatureOf(reflect.TypeFor[A]()).params }

// bind returns the names that no field has.
func (s *signature) bind(args reflect.Value, given value.Args) (unknown []string, err error) {
	filled := make([]bool, len(s.params))
	count := min(len(given.Positional), s.positional)
	for i, v := range given.Positional[:count] {
		filled[i] = true
		if err := s.params[i].set(args, v); err != nil {
			return nil, err
		}
	}
	if s.rest != nil {
		if err := s.rest.set(args, value.ListOf(given.Positional[count:]...)); err != nil {
			return nil, err
		}
	} else if count < len(given.Positional) {
		return nil, fmt.Errorf("takes at most %d positional arguments, but %d were given", count, len(given.Positional))
	}
	extra := value.NewMap()
	for name, v := range given.Named.Fields() {
		i, known := s.byName[name]
		switch {
		case !known:
			unknown = append(unknown, name)
			extra.Set(name, v)
			continue
		case i < count:
			return nil, fmt.Errorf("got multiple values for argument '%s'", name)
		}
		filled[i] = true
		if err := s.params[i].set(args, v); err != nil {
			return nil, err
		}
	}
	if s.extra != nil {
		args.FieldByIndex(s.extra.index).Set(reflect.ValueOf(extra))
	}
	return unknown, s.fillDefaults(args, filled)
}

func (s *signature) fillDefaults(args reflect.Value, filled []bool) error {
	for i := range s.params {
		switch p := &s.params[i]; {
		case filled[i]:
		case p.Required:
			return fmt.Errorf("missing required argument '%s'", p.Name)
		case p.Default != nil:
			if err := p.set(args, value.Copy(p.Default)); err != nil {
				return err
			}
		}
	}
	return nil
}

func convert(field reflect.Value, v value.Value) error {
	target := field.Addr().Interface()
	if opt, ok := target.(interface{ accept(value.Value) error }); ok {
		return opt.accept(v)
	}
	if v == nil {
		field.SetZero()
		return nil
	}
	switch target := target.(type) {
	case Parser:
		return target.Parse(v)
	case *value.Value:
		*target = v
		return nil
	case **value.Map:
		m, ok := v.(*value.Map)
		if !ok {
			return mismatch("a mapping", v)
		}
		*target = m
		return nil
	}
	switch field.Kind() {
	case reflect.String:
		return convertText(field, v)
	case reflect.Bool:
		field.SetBool(value.Truthy(v))
		return nil
	case reflect.Int, reflect.Int64, reflect.Float64:
		return convertNumber(field, v)
	case reflect.Slice:
		return convertList(field, v)
	}
	panic(fmt.Sprintf("decl: an argument cannot be a %s", field.Type()))
}

func convertText(field reflect.Value, v value.Value) error {
	switch v := v.(type) {
	case *value.Map, *value.List, *value.Tuple, *value.Set:
		return mismatch("text", v)
	case value.Bytes:
		field.SetString(string(v))
	default:
		field.SetString(value.Str(v))
	}
	return nil
}

func convertNumber(field reflect.Value, v value.Value) error {
	if b, ok := v.(value.Bool); ok {
		v = b.Int()
	}
	text := strings.TrimSpace(value.Str(v))
	if field.CanFloat() {
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return mismatch("a number", v)
		}
		field.SetFloat(f)
		return nil
	}
	n, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 64)
	if err != nil {
		return mismatch("a whole number", v)
	}
	field.SetInt(n)
	return nil
}

func convertList(field reflect.Value, v value.Value) error {
	items := value.Listed(v)
	field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
	for i, item := range items {
		if err := convert(field.Index(i), item); err != nil {
			return err
		}
	}
	return nil
}

// mismatch names only the type that was given, because the value may be a secret.
func mismatch(wanted string, got value.Value) error {
	return fmt.Errorf("must be %s, but it is of type %s", wanted, value.TypeOf(got))
}
