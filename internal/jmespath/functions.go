package jmespath

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

// expression is an argument written &expr.
type expression struct{ node }

func (*expression) Type() string { return "expression" }

// signatures gives each function's parameter types. "any" is any type, and "..." repeats the one before.
var signatures = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"abs": "number", "ceil": "number", "floor": "number", "sum": "array", "avg": "array",
		"contains": "array|string any", "starts_with": "string string", "ends_with": "string string", "join": "string array",
		"length": "string|array|object", "reverse": "string|array", "keys": "object", "values": "object", "merge": "object ...",
		"map": "expression array", "sort": "array", "min": "array", "max": "array",
		"sort_by": "array expression", "min_by": "array expression", "max_by": "array expression",
		"not_null": "any ...", "type": "any", "to_array": "any", "to_string": "any", "to_number": "any",
	}
})

func (s *search) checkArguments(name string, args []value.Value) bool {
	signature, known := signatures()[name]
	signature, repeats := strings.CutSuffix(signature, " ...")
	params := strings.Fields(signature)
	switch {
	case !known:
		s.fail("there is no function %s()", name)
	case len(args) < len(params) || len(args) > len(params) && !repeats:
		s.fail("%s() takes %d arguments, not %d", name, len(params), len(args))
	default:
		for i, arg := range args {
			s.expect(name, params[min(i, len(params)-1)], arg)
		}
	}
	return s.err == nil
}

func (s *search) expect(function, types string, values ...value.Value) bool {
	for _, v := range values {
		if types != "any" && !slices.Contains(strings.Split(types, "|"), typeOf(v)) {
			s.fail("%s() needs %s, not %s", function, types, typeOf(v))
		}
	}
	return s.spend(len(values))
}

func (s *search) call(name string, args []value.Value) value.Value {
	if !s.checkArguments(name, args) {
		return nil
	}
	first := args[0]
	switch name {
	case "abs", "ceil", "floor", "sum", "avg":
		return s.arithmetic(name, first)
	case "sort", "min", "max":
		return s.order(name, first.(*value.List).Items, first.(*value.List).Items)
	case "sort_by", "min_by", "max_by":
		return s.order(strings.TrimSuffix(name, "_by"), first.(*value.List).Items, s.apply(args[1], first).Items)
	case "map":
		return s.apply(first, args[1])
	case "keys":
		return value.ListOf(first.(*value.Map).Keys()...)
	case "values":
		return values(first.(*value.Map))
	case "merge":
		merged := value.NewMap()
		for _, arg := range args {
			merged.Update(arg.(*value.Map))
		}
		return merged
	case "not_null":
		return args[max(0, slices.IndexFunc(args, func(arg value.Value) bool { return arg != nil }))]
	case "type", "to_array", "to_string", "to_number":
		return s.convert(name, first)
	}
	return s.onSequence(name, first, args[len(args)-1])
}

func (s *search) apply(expr, list value.Value) *value.List {
	results := value.ListOf()
	for _, item := range list.(*value.List).Items {
		results.Append(s.eval(expr.(*expression).node, item))
	}
	return results
}

func toFloat(number value.Value) float64 {
	f, _ := strconv.ParseFloat(value.Str(number), 64)
	return f
}

// whole returns f as an integer, if it can be one.
func whole(f float64) value.Value {
	if math.Abs(f) < math.MaxInt64 {
		return value.Int(f)
	}
	return value.Float(f)
}

func (s *search) arithmetic(name string, v value.Value) value.Value {
	f, isFloat := v.(value.Float)
	switch {
	case name == "sum", name == "avg":
		return s.total(name, v.(*value.List).Items)
	case name == "abs":
		number, _ := value.ParseJSON(strings.TrimPrefix(value.Str(v), "-"))
		return number
	case !isFloat:
		return v
	case name == "ceil":
		return whole(math.Ceil(float64(f)))
	}
	return whole(math.Floor(float64(f)))
}

func (s *search) total(name string, numbers []value.Value) value.Value {
	if !s.expect(name, "number", numbers...) || name == "avg" && len(numbers) == 0 {
		return nil
	}
	sum, wholeSum, allWhole := 0.0, value.Int(0), true
	for _, number := range numbers {
		n, isInt := number.(value.Int)
		sum, wholeSum, allWhole = sum+toFloat(number), wholeSum+n, allWhole && isInt
	}
	switch {
	case name == "avg":
		return value.Float(sum / float64(len(numbers)))
	case allWhole && math.Abs(sum) < math.MaxInt64:
		return wholeSum
	}
	return value.Float(sum)
}

// order sorts items by their keys, or picks the first of the least or greatest.
func (s *search) order(name string, items, keys []value.Value) value.Value {
	if len(keys) > 0 && (!s.expect(name, "number|string", keys[0]) || !s.expect(name, typeOf(keys[0]), keys...)) {
		return nil
	}
	indexes := make([]int, len(items))
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortStableFunc(indexes, func(i, j int) int {
		if name == "max" {
			i, j = j, i
		}
		order, _ := value.Compare(keys[i], keys[j])
		return order
	})
	sorted := value.ListOf()
	for _, i := range indexes {
		if name != "sort" {
			return items[i]
		}
		sorted.Append(items[i])
	}
	if name != "sort" {
		return nil
	}
	return sorted
}

func (s *search) convert(name string, v value.Value) value.Value {
	switch kind := typeOf(v); {
	case name == "type":
		return value.String(kind)
	case name == "to_"+kind:
		return v
	case name == "to_array":
		return value.ListOf(v)
	case name == "to_string":
		text, err := value.JSON(v, value.JSONOptions{ItemSeparator: ",", KeySeparator: ":", EnsureASCII: true, Fallback: value.StrFallback})
		if err != nil || !s.spend(len(text)) {
			return s.fail("to_string(): %w", err)
		}
		return value.String(text)
	case kind == "string":
		if n, err := strconv.ParseInt(value.Str(v), 10, 64); err == nil {
			return value.Int(n)
		}
		if f, err := strconv.ParseFloat(value.Str(v), 64); err == nil {
			return value.Float(f)
		}
	}
	return nil
}

func (s *search) onSequence(name string, first, last value.Value) value.Value {
	text, isText := first.(value.String)
	items, _ := value.Items(first)
	switch {
	case name == "join":
		return s.join(string(text), last.(*value.List).Items)
	case name == "starts_with":
		return value.Bool(strings.HasPrefix(string(text), value.Str(last)))
	case name == "ends_with":
		return value.Bool(strings.HasSuffix(string(text), value.Str(last)))
	case name == "contains" && isText:
		return value.Bool(typeOf(last) == "string" && strings.Contains(string(text), value.Str(last)))
	case name == "contains":
		return value.Bool(value.Contains(items, last))
	case name == "length":
		m, _ := first.(*value.Map)
		return value.Int(utf8.RuneCountInString(string(text)) + len(items) + m.Len())
	case isText:
		letters := []rune(text)
		slices.Reverse(letters)
		return value.String(letters)
	}
	items = slices.Clone(items)
	slices.Reverse(items)
	return value.ListOf(items...)
}

func (s *search) join(separator string, items []value.Value) value.Value {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = value.Str(item)
		if !s.expect("join", "string", item) || !s.spend(len(texts[i])+len(separator)) {
			return nil
		}
	}
	return value.String(strings.Join(texts, separator))
}
