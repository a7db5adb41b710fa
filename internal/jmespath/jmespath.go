// Package jmespath answers JMESPath queries about users' data. A library parses
// the query. Its evaluator is not used, because it works on Go maps and floats,
// which would shuffle keys from run to run and lose the type of numbers.
package jmespath

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jmespath-community/go-jmespath/pkg/parsing"

	"github.com/brine-cm/brine/internal/value"
)

const (
	maxQuery = 16 << 10
	maxSteps = 10_000_000
)

type node = parsing.ASTNode

// Search returns what query selects from data.
func Search(query string, data value.Value) (value.Value, error) {
	if len(query) > maxQuery {
		return nil, fmt.Errorf("the query is longer than %d bytes", maxQuery)
	}
	root, err := parse(query)
	if err != nil {
		return nil, fmt.Errorf("the query %q is not valid: %w", query, err)
	}
	var s search
	result := s.eval(root, data)
	return result, s.err
}

func parse(query string) (root node, err error) {
	defer func() {
		if recover() != nil { // the parser reads past the end of some unfinished queries
			err = errors.New("it is incomplete")
		}
	}()
	return parsing.NewParser().Parse(query)
}

// search keeps the first error, after which everything evaluates to null.
type search struct {
	steps int
	err   error
}

func (s *search) fail(format string, args ...any) value.Value {
	s.err = cmp.Or(s.err, fmt.Errorf(format, args...))
	return nil
}

func (s *search) spend(steps int) bool {
	if s.steps += steps; s.steps > maxSteps {
		s.fail("the query takes more than %d steps", maxSteps)
	}
	return s.err == nil
}

func (s *search) eval(n node, v value.Value) value.Value {
	if !s.spend(1) {
		return nil
	}
	switch n.NodeType {
	case parsing.ASTIdentity, parsing.ASTCurrentNode:
		return v
	case parsing.ASTLiteral:
		return literal(n.Value)
	case parsing.ASTField:
		m, _ := v.(*value.Map)
		return m.Get(n.Value.(string))
	case parsing.ASTSubexpression, parsing.ASTIndexExpression, parsing.ASTPipe:
		return s.eval(n.Children[1], s.eval(n.Children[0], v))
	case parsing.ASTOrExpression, parsing.ASTAndExpression:
		if left := s.eval(n.Children[0], v); truthy(left) == (n.NodeType == parsing.ASTOrExpression) {
			return left
		}
		return s.eval(n.Children[1], v)
	case parsing.ASTNotExpression:
		return value.Bool(!truthy(s.eval(n.Children[0], v)))
	case parsing.ASTComparator:
		return compare(n.Value.(parsing.TokType), s.eval(n.Children[0], v), s.eval(n.Children[1], v))
	case parsing.ASTIndex, parsing.ASTSlice:
		return s.index(n, v)
	case parsing.ASTFlatten:
		return s.flatten(s.eval(n.Children[0], v))
	case parsing.ASTProjection, parsing.ASTValueProjection, parsing.ASTFilterProjection:
		return s.project(n, s.eval(n.Children[0], v))
	case parsing.ASTMultiSelectList, parsing.ASTMultiSelectHash:
		return s.selectMany(n, v)
	case parsing.ASTExpRef:
		return &expression{n.Children[0]}
	case parsing.ASTFunctionExpression:
		return s.call(n.Value.(string), s.each(n.Children, v))
	}
	return s.fail("the query is not standard JMESPath")
}

func literal(data any) value.Value {
	if text, ok := data.(string); ok {
		return value.String(text)
	}
	text, _ := json.Marshal(data) // it was read from JSON
	v, _ := value.ParseJSON(string(text))
	return v
}

func truthy(v value.Value) bool { return typeOf(v) == "number" || value.Truthy(v) }

func typeOf(v value.Value) string {
	switch v.(type) {
	case nil:
		return "null"
	case value.Bool:
		return "boolean"
	case value.Int, value.BigInt, value.Float:
		return "number"
	case value.String:
		return "string"
	case *value.List:
		return "array"
	case *value.Map:
		return "object"
	}
	return v.Type()
}

func compare(operator parsing.TokType, a, b value.Value) value.Value {
	sameType := typeOf(a) == typeOf(b)
	if operator == parsing.TOKEQ || operator == parsing.TOKNE {
		return value.Bool((sameType && value.Equal(a, b)) == (operator == parsing.TOKEQ))
	}
	if !sameType || typeOf(a) != "number" && typeOf(a) != "string" {
		return nil
	}
	switch order, _ := value.Compare(a, b); operator {
	case parsing.TOKLT:
		return value.Bool(order < 0)
	case parsing.TOKLTE:
		return value.Bool(order <= 0)
	case parsing.TOKGT:
		return value.Bool(order > 0)
	default:
		return value.Bool(order >= 0)
	}
}

func (s *search) index(n node, v value.Value) value.Value {
	list, ok := v.(*value.List)
	if !ok {
		return nil
	}
	if bounds, isSlice := n.Value.([]*int); isSlice {
		return s.slice(list.Items, bounds[0], bounds[1], *cmp.Or(bounds[2], new(1)))
	}
	i := n.Value.(int)
	if i < 0 {
		i += len(list.Items)
	}
	if i < 0 || i >= len(list.Items) {
		return nil
	}
	return list.Items[i]
}

func (s *search) slice(items []value.Value, start, stop *int, step int) value.Value {
	if step == 0 {
		return s.fail("a slice's step cannot be 0")
	}
	step = max(-len(items)-1, min(step, len(items)+1))
	first, last := 0, len(items)
	if step < 0 {
		first, last = len(items)-1, -1
	}
	clamp := func(bound *int, fallback int) int {
		if bound == nil {
			return fallback
		}
		i := *bound
		if i < 0 {
			i += len(items)
		}
		return max(min(first, last), min(i, max(first, last)))
	}
	part := value.ListOf()
	for i, end := clamp(start, first), clamp(stop, last); (end-i)*step > 0; i += step {
		part.Append(items[i])
	}
	return part
}

func (s *search) flatten(v value.Value) value.Value {
	list, ok := v.(*value.List)
	if !ok {
		return nil
	}
	flat := value.ListOf()
	for _, item := range list.Items {
		if inner, ok := item.(*value.List); !ok {
			flat.Append(item)
		} else if s.spend(len(inner.Items)) {
			flat.Append(inner.Items...)
		}
	}
	return flat
}

func values(m *value.Map) *value.List {
	list := value.ListOf()
	for _, v := range m.All() {
		list.Append(v)
	}
	return list
}

func (s *search) project(n node, base value.Value) value.Value {
	list, ok := base.(*value.List)
	if n.NodeType == parsing.ASTValueProjection {
		m, isMap := base.(*value.Map)
		list, ok = values(m), isMap
	}
	if !ok {
		return nil
	}
	results := value.ListOf()
	for _, item := range list.Items {
		if n.NodeType == parsing.ASTFilterProjection && !truthy(s.eval(n.Children[2], item)) {
			continue
		}
		if result := s.eval(n.Children[1], item); result != nil {
			results.Append(result)
		}
	}
	return results
}

func (s *search) each(nodes []node, v value.Value) []value.Value {
	results := make([]value.Value, len(nodes))
	for i, n := range nodes {
		results[i] = s.eval(n, v)
	}
	return results
}

func (s *search) selectMany(n node, v value.Value) value.Value {
	if v == nil {
		return nil
	}
	if n.NodeType == parsing.ASTMultiSelectList {
		return value.ListOf(s.each(n.Children, v)...)
	}
	m := value.NewMap()
	for _, pair := range n.Children {
		m.Set(pair.Value.(string), s.eval(pair.Children[0], v))
	}
	return m
}
