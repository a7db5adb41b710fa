package iptables

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// parseSaved reads the format of iptables-save into tables of chains.
func parseSaved(text string) (*value.Map, error) {
	tables, table := value.NewMap(), value.NewMap()
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		words, err := splitRule(line)
		switch {
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		case line[0] == '*':
			table = value.NewMap()
			tables.Set(line[1:], table)
		case line[0] == ':' && len(words) > 1:
			packets, bytes, _ := strings.Cut(strings.Trim(strings.Join(words[2:], ""), "[]"), ":")
			table.Set(words[0][1:], value.MapOf("policy", words[1], "packet count", packets, "byte count", bytes,
				"rules", value.ListOf(), "rules_comment", value.NewMap()))
		case words[0] == "-A" && len(words) > 1:
			rules, declared := table.Map(words[1]).Get("rules").(*value.List)
			if !declared {
				return nil, fmt.Errorf("line %d: the chain %s is not declared", i+1, words[1])
			}
			rule := parseRule(words[2:])
			rules.Append(rule)
			if comment, ok := rule.Get("comment").(*value.List); ok {
				table.Map(words[1]).Map("rules_comment").SetKey(comment.Items[0], rule)
			}
		}
	}
	return tables, nil
}

// parseRule maps each option's long name to its values.
func parseRule(words []string) *value.Map {
	long := map[string]string{
		"p": "protocol", "s": "source", "d": "destination", "i": "in-interface", "o": "out-interface", "j": "jump", "g": "goto",
		"m": "match", "f": "fragment", "dport": "destination_port", "sport": "source_port",
		"dports": "destination-ports", "sports": "source-ports",
	}
	rule := value.NewMap()
	for len(words) > 0 {
		var texts []string
		if words[0] == "!" && len(words) > 1 {
			texts, words = []string{"!"}, words[1:]
		}
		name := strings.TrimLeft(words[0], "-")
		isText := name == "comment" || strings.HasSuffix(name, "prefix")
		for words = words[1:]; len(words) > 0 && (isText || words[0] != "!" && !strings.HasPrefix(words[0], "-")); isText = false {
			texts, words = append(texts, words[0]), words[1:]
		}
		rule.AppendTo(cmp.Or(long[name], name), value.String(strings.Join(texts, " ")))
	}
	return rule
}
