package sys

import (
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

func manual(summary string, params []decl.Param, foreign bool) value.Value {
	if foreign {
		return value.String(summary)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "\n    %s\n", summary)
	for _, p := range params {
		fmt.Fprintf(&b, "\n    %s\n        %s\n", heading(p), p.Doc)
	}
	return value.String(b.String())
}

func heading(p decl.Param) string {
	names := strings.Join(append([]string{p.Name}, p.Aliases...), ", ")
	switch {
	case p.Name == "*":
		return "*args"
	case p.Name == "**":
		return "**kwargs"
	case p.Unsupported:
		return names + " (not supported)"
	case p.Required:
		return names + " (required)"
	case p.Default != nil:
		return names + " : " + value.Repr(p.Default)
	}
	return names
}

// signature has the shape of Python's: defaults are those of the last arguments, and what is empty is None.
func signature(_ string, params []decl.Param, _ bool) value.Value {
	spec := value.MapOf("args", nil, "defaults", nil, "varargs", nil, "kwargs", nil)
	names, defaults := value.ListOf(), value.ListOf()
	for _, p := range params {
		switch p.Name {
		case "*":
			spec.Set("varargs", value.Bool(true))
		case "**":
			spec.Set("kwargs", value.Bool(true))
		default:
			names.Append(value.String(p.Name))
			spec.Set("args", names)
			if !p.Required || len(defaults.Items) > 0 {
				defaults.Append(value.Copy(p.Default))
				spec.Set("defaults", defaults)
			}
		}
	}
	return spec
}
