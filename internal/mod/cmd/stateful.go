package cmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// stateful says that a command reports its own changes.
type stateful struct {
	on       bool
	testName string
}

func (s *stateful) Parse(v value.Value) error {
	s.on = value.Truthy(v)
	settings, isList := value.Items(v)
	if !isList {
		settings = []value.Value{v}
	}
	for _, setting := range settings {
		if m, ok := setting.(*value.Map); ok && m.Has("test_name") {
			s.testName = m.Text("test_name")
		}
	}
	return nil
}

// reinterpret replaces the report, which holds the command's outcome, with what the command said of itself.
func (t task) reinterpret(r outcome, report *decl.Report) error {
	if r.Stdout == "" {
		report.Comment, report.Changes = t.shown(r).Stderr, value.NewMap()
		return nil
	}
	said, rest, err := parseStatus(r.Stdout)
	if err != nil {
		return err
	}
	report.Comment = said.Text("comment")
	said.Delete("comment")
	switch changed := strings.ToLower(said.Text("changed")); changed {
	case "", "no", "false", "0":
		report.Changes = value.NewMap()
	case "yes", "true", "1":
		r.Stdout = rest
		report.Changes = t.shown(r).all()
		report.Changes.Update(said)
	default:
		return fmt.Errorf("The script reported changed=%s, which is neither yes nor no.", changed)
	}
	return nil
}

// parseStatus reads output that is a JSON object, or that ends with a line of name=value pairs.
func parseStatus(stdout string) (said *value.Map, rest string, err error) {
	if parsed, err := value.ParseJSON(stdout); err == nil {
		said, ok := parsed.(*value.Map)
		if !ok {
			return nil, "", errors.New("script JSON output must be a JSON object (e.g., {})!")
		}
		return said, "", nil
	}
	stdout = strings.TrimRight(stdout, "\r\n")
	end := strings.LastIndexByte(stdout, '\n')
	words, err := SplitWords(stdout[end+1:])
	said, wellFormed := value.NewMap(), err == nil
	for _, word := range words {
		name, text, isPair := strings.Cut(word, "=")
		said.Set(name, value.String(text))
		wellFormed = wellFormed && isPair
	}
	if !wellFormed {
		return nil, "", errors.New("Failed parsing script output! Stdout must be JSON or a line of name=value pairs.")
	}
	return said, stdout[:max(end, 0)], nil
}
