package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

const (
	slotPrefix = "__slot__:"
	// slotDepth is how deep in an argument Salt looks: into a list, and into the mappings in it.
	slotDepth = 2
)

// HasSlot reports whether an argument's value is only known when its state runs.
func HasSlot(v value.Value) bool { return hasSlot(v, slotDepth) }

func hasSlot(v value.Value, depth int) bool {
	switch v := v.(type) {
	case value.String:
		return strings.HasPrefix(string(v), slotPrefix)
	case *value.List:
		return depth > 0 && slices.ContainsFunc(v.Items, func(item value.Value) bool { return hasSlot(item, depth-1) })
	case *value.Map:
		for _, item := range v.All() {
			if depth > 0 && hasSlot(item, depth-1) {
				return true
			}
		}
	}
	return false
}

// fillSlots returns v with each slot replaced by its function's result. It leaves v alone.
func fillSlots(ctx context.Context, env *decl.Env, v value.Value) (value.Value, error) {
	return fill(ctx, env, v, slotDepth)
}

func fill(ctx context.Context, env *decl.Env, v value.Value, depth int) (_ value.Value, err error) {
	if !hasSlot(v, depth) {
		return v, nil
	}
	switch v := v.(type) {
	case *value.List:
		items := make([]value.Value, len(v.Items))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = fill(ctx, env, v.Items[i], depth-1)
		}
		return value.ListOf(items...), err
	case *value.Map:
		filled := v.Clone()
		for key, item := range v.All() {
			if item, err = fill(ctx, env, item, depth-1); err != nil {
				return nil, err
			}
			filled.SetKey(key, item)
		}
		return filled, nil
	}
	s, err := parseSlot(value.Str(v))
	if err != nil {
		return nil, err
	}
	return s.evaluate(ctx, env)
}

// A slot is written __slot__:salt:FUNCTION(ARGS).PATH ~ SUFFIX.
type slot struct {
	function, path, suffix string
	args                   value.Args
}

var errSlotForm = errors.New("a slot must be written __slot__:salt:module.function(arguments)")

func parseSlot(text string) (s slot, _ error) {
	text, isSalt := strings.CutPrefix(text, slotPrefix+"salt:")
	function, text, opened := strings.Cut(text, "(")
	words, rest, closed := splitArguments(text)
	if !isSalt || !opened || !closed {
		return s, errSlotForm
	}
	path, suffix, _ := strings.Cut(rest, "~")
	s = slot{strings.TrimSpace(function), strings.TrimPrefix(strings.TrimSpace(path), "."), strings.TrimLeft(suffix, " "), value.Args{Named: value.NewMap()}}
	for _, word := range words {
		if name, text, named := yaml.SplitNamed(word); named {
			s.args.Named.Set(name, slotArgument(text, true))
		} else {
			s.args.Positional = append(s.args.Positional, slotArgument(word, false))
		}
	}
	return s, nil
}

// splitArguments cuts text at the commas that are outside quotes and brackets, up to the closing parenthesis.
func splitArguments(text string) (words []string, rest string, closed bool) {
	var quote byte
	depth, start := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '\'':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case depth == 0 && (c == ',' || c == ')'):
			if word := strings.TrimSpace(text[start:i]); word != "" {
				words = append(words, word)
			}
			if start = i + 1; c == ')' {
				return words, text[start:], true
			}
		case strings.IndexByte("([{", c) >= 0:
			depth++
		case strings.IndexByte(")]}", c) >= 0:
			depth--
		}
	}
	return nil, "", false
}

// slotArgument is text, as in Salt, except that a flag such as python_shell=False must not count as true.
func slotArgument(word string, named bool) value.Value {
	word = strings.TrimSpace(word)
	last := len(word) - 1
	switch {
	case named && (word == "True" || word == "False"):
		return value.Bool(word == "True")
	case last > 0 && word[0] == '\'' && word[last] == '\'':
		return value.String(word[1:last])
	case last > 0 && word[0] == '"' && word[last] == '"':
		return value.String(strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(word[1:last]))
	}
	return value.String(word)
}

func (s slot) evaluate(ctx context.Context, env *decl.Env) (value.Value, error) {
	// A slot is a late template call: it uses no shell, and counts as something that the state read.
	result, err := env.Call(ctx, decl.FromTemplate, s.function, s.args)
	if err != nil {
		return nil, fmt.Errorf("the slot's call of %s failed: %w", s.function, err)
	}
	if s.path != "" {
		result.Value, _ = value.Traverse(result.Value, s.path, ".")
	}
	if text, ok := result.Value.(value.String); ok {
		return text + value.String(s.suffix), nil
	}
	if s.suffix != "" {
		return nil, fmt.Errorf("the slot cannot append text to the %s that %s returned", value.TypeOf(result.Value), s.function)
	}
	return result.Value, nil
}
