package yaml

import (
	"errors"
	"io"
	"strings"

	goyaml "go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"github.com/brine-cm/brine/internal/diag"
)

// parse returns the root node of the only document in text, or nil if there is none.
//
// The parser refuses a few things that Salt accepts and that templates produce.
// Each has another spelling with the same meaning and line numbers, so parse
// puts that in and tries again. It returns the text that it parsed.
func parse(text string) (root *goyaml.Node, parsed string, err error) {
	if len(text) > MaxSize {
		return nil, "", diag.Errorf(diag.Position{}, "the YAML is longer than %d MiB", MaxSize>>20)
	}
	if err := checkCharacters(text); err != nil {
		return nil, "", err
	}
	root, err = parseStrictly(text)
	for budget := MaxSize; err != nil; budget -= len(text) {
		fault, ok := errors.AsType[*goyaml.LoadError](err)
		if !ok {
			return nil, "", err
		}
		at := offset(text, fault.Mark)
		respelt := respell(fault.Message, text[at:])
		if respelt == "" || budget < 0 {
			return nil, "", syntaxError(text, fault)
		}
		mended := text[:at] + respelt + text[at+1:]
		root, err = parseStrictly(mended)
		if again, ok := errors.AsType[*goyaml.LoadError](err); ok && again.Mark.Index < fault.Mark.Index+len(respelt) {
			return nil, "", syntaxError(text, fault)
		}
		text = mended
	}
	return root, text, nil
}

// respell returns what may stand for the first character of rest, at which the parser stopped, or "".
func respell(problem, rest string) string {
	starts := func(prefix string) bool { return strings.HasPrefix(rest, prefix) }
	switch {
	case starts("#") && strings.Contains(problem, "comment without preceding whitespace"):
		return " #"
	case starts(":") && strings.Contains(problem, "mapping values are not allowed"):
		return strings.Repeat(" ", 128) + ":" // in brackets, it must stand right of the enclosing block
	case starts("-,"), starts("-]"), starts("-}"):
		return "'-'"
	}
	return ""
}

// offset returns where in text a mark is. The mark counts characters.
func offset(text string, mark goyaml.Mark) int {
	count := 0
	for i := range text {
		if count == mark.Index {
			return i
		}
		count++
	}
	return len(text)
}

func parseStrictly(text string) (*goyaml.Node, error) {
	limits := loaderlimits.New(loaderlimits.DepthFunc(func(depth int, _ *loaderlimits.DepthContext) error {
		if depth > MaxDepth {
			return tooDeep()
		}
		return nil
	}))
	loader, err := goyaml.NewLoader(strings.NewReader(text), goyaml.WithPlugin(limits))
	if err != nil {
		return nil, err
	}
	var first, second goyaml.Node
	if err := loader.Load(&first); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := loader.Load(&second); err == nil {
		return nil, errorAt(text, second.Line, second.Column, errors.New("a second YAML document starts here, but only one is allowed"))
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if first.Kind == goyaml.DocumentNode {
		return first.Content[0], nil
	}
	return &first, nil
}
