package yaml

import (
	"strings"
	"unicode"

	"github.com/brine-cm/brine/internal/value"
)

// ParseArgs reads the words of a command line: name=value is a named argument,
// any other word is positional, and ParseArg gives each value its type.
func ParseArgs(words []string) value.Args {
	var args value.Args
	for _, word := range words {
		name, text, named := SplitNamed(word)
		if !named {
			args.Positional = append(args.Positional, ParseArg(word))
			continue
		}
		if args.Named == nil {
			args.Named = value.NewMap()
		}
		args.Named.Set(name, ParseArg(text))
	}
	return args
}

// SplitNamed splits name=value. A comparison (a==b) or a script of several lines is not one.
func SplitNamed(word string) (name, text string, ok bool) {
	name, text, ok = strings.Cut(strings.TrimSuffix(word, "\n"), "=")
	if !ok || !isName(name) || strings.HasPrefix(text, "=") || strings.Contains(text, "\n") {
		return "", "", false
	}
	return name, text, true
}

func isName(text string) bool {
	for i, r := range text {
		starts := unicode.IsLetter(r) || r == '_'
		continues := unicode.IsNumber(r) || r == '.' || r == '-'
		if !starts && (i == 0 || !continues) {
			return false
		}
	}
	return text != ""
}

// ParseArg reads one word as YAML, unless that would mangle ordinary text: a
// list or mapping needs its brackets, and what is not valid YAML stays as it is.
func ParseArg(word string) value.Value {
	asTyped := value.String(word)
	trimmed := strings.TrimSpace(word)
	isJobID := strings.Contains(word, "_") && allDigits(strings.ReplaceAll(trimmed, "_", ""))
	switch {
	case word == "None":
		return nil
	case trimmed == "", word == "---", word == "...", word == "|", isJobID:
		return asTyped
	}
	v, err := Load(word)
	if err != nil {
		return asTyped
	}
	var faithful bool
	switch v.(type) {
	case value.Bool, value.Int, value.BigInt, value.Float:
		faithful = true
	case nil:
		faithful = !strings.Contains(word, "#")
	case value.String:
		faithful = !strings.ContainsAny(word, "#\n")
	case *value.List:
		faithful = word[0] == '['
	case *value.Map:
		faithful = word[0] == '{'
	}
	if !faithful {
		return asTyped
	}
	return v
}
