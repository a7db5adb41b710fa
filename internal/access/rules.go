package access

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

// Rules list what someone may run, as Salt's settings spell it. Without any, nothing is allowed.
type Rules []rule

type rule struct {
	// target is a compound target, or "" for every minion. With a leading @ it is runner, wheel, or one of their modules.
	target string
	calls  []callRule
}

type callRule struct {
	function   pattern
	positional []pattern
	named      map[string]pattern
}

// pattern must match a whole text, so that "uptime" does not also allow "uptime; reboot". The zero pattern matches anything.
type pattern struct{ *pyre.Regexp }

func parsePattern(v value.Value) (pattern, error) {
	if v == nil {
		return pattern{}, nil
	}
	re, err := pyre.Compile(value.Str(v), 0)
	if err != nil {
		return pattern{}, fmt.Errorf("%s is not a regular expression: %w", value.Repr(v), err)
	}
	return pattern{re}, nil
}

func (p pattern) matches(text string) bool {
	if p.Regexp == nil {
		return true
	}
	match, err := p.FullMatch(text)
	return err == nil && match != nil
}

// ParseRules reads a list whose items are functions, or targets with their functions.
func ParseRules(list value.Value) (rules Rules, _ error) {
	for _, item := range value.Listed(list) {
		limited, isMap := item.(*value.Map)
		switch name, isText := item.(value.String); {
		case isText && strings.HasPrefix(string(name), "@"):
			rules = append(rules, rule{string(name), []callRule{{}}})
			continue
		case isText:
			limited = value.MapOf("", name)
		case !isMap:
			return nil, fmt.Errorf("%s is neither a function nor a target with its functions", value.Repr(item))
		}
		for target, functions := range limited.Fields() {
			calls, err := parseCalls(functions)
			if err != nil {
				return nil, err
			}
			rules = append(rules, rule{target, calls})
		}
	}
	return rules, nil
}

func parseCalls(list value.Value) (calls []callRule, _ error) {
	for _, item := range value.Listed(list) {
		limited, isMap := item.(*value.Map)
		if name, isText := item.(value.String); isText {
			limited = value.MapOf(string(name), nil)
		} else if !isMap {
			return nil, fmt.Errorf("%s is not a function", value.Repr(item))
		}
		for function, limits := range limited.Fields() {
			call, err := parseCall(function, limits)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", function, err)
			}
			calls = append(calls, call)
		}
	}
	return calls, nil
}

func parseCall(function string, limits value.Value) (call callRule, faults error) {
	parse := func(v value.Value) pattern {
		p, err := parsePattern(v)
		faults = errors.Join(faults, err)
		return p
	}
	call = callRule{function: parse(value.String(function)), named: map[string]pattern{}}
	parts, ok := limits.(*value.Map)
	if !ok && limits != nil {
		return call, errors.New("limit its arguments with a mapping of args and kwargs")
	}
	for part, patterns := range parts.Fields() {
		switch named, isMap := patterns.(*value.Map); {
		case part == "args" && !isMap:
			for _, item := range value.Listed(patterns) {
				call.positional = append(call.positional, parse(item))
			}
		case part == "kwargs" && (isMap || patterns == nil):
			for name, item := range named.Fields() {
				call.named[name] = parse(item)
			}
		default:
			return call, fmt.Errorf("%s is not a list of args or a mapping of kwargs", part)
		}
	}
	return call, faults
}

func (c callRule) allows(function string, args value.Args) bool {
	if !c.function.matches(function) || len(args.Positional) < len(c.positional) {
		return false
	}
	for i, p := range c.positional {
		if !p.matches(value.Str(args.Positional[i])) {
			return false
		}
	}
	for name, p := range c.named {
		if given, ok := args.Named.Lookup(name); !ok || !p.matches(value.Str(given)) {
			return false
		}
	}
	return true
}

func (r rule) allows(function string, args value.Args) bool {
	return slices.ContainsFunc(r.calls, func(c callRule) bool { return c.allows(function, args) })
}

// targetsFor lists the targets on which a call is allowed, where "" is every minion.
func (rules Rules) targetsFor(function string, args value.Args) (targets []string) {
	for _, r := range rules {
		if !strings.HasPrefix(r.target, "@") && r.allows(function, args) {
			targets = append(targets, r.target)
		}
	}
	return targets
}

// allowOnMaster judges a function with a name such as "runner.jobs.active".
func (rules Rules) allowOnMaster(name string, args value.Args) bool {
	kind, function, _ := strings.Cut(name, ".")
	module, short, _ := strings.Cut(function, ".")
	return slices.ContainsFunc(rules, func(r rule) bool {
		return (r.target == "@"+kind || r.target == "@"+kind+"s") && r.allows(function, args) || r.target == "@"+module && r.allows(short, args)
	})
}
