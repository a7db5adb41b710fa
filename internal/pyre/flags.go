package pyre

import (
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// Flags change how a pattern is read. They have Python's numbers.
type Flags int

const (
	IgnoreCase Flags = 2 << iota
	Locale           // an error, as Python allows it only in patterns of bytes
	Multiline
	DotAll
	Unicode // the default
	Verbose
	Debug // ignored
	ASCII

	allFlags = ASCII<<1 - IgnoreCase
)

// ParseFlags reads a number, a name such as "MULTILINE" or "m", or a list of those. None is no flags.
func ParseFlags(v value.Value) (Flags, error) {
	var flags Flags
	for _, item := range value.Listed(v) {
		flag, ok := parseFlag(item)
		if !ok {
			return 0, fmt.Errorf("Invalid re flag given: %s", value.Str(item))
		}
		flags |= flag
	}
	return flags, nil
}

func parseFlag(v value.Value) (Flags, bool) {
	switch v := v.(type) {
	case nil:
		return 0, true
	case value.Int:
		return Flags(v), Flags(v)&^allFlags == 0
	case value.String:
		flag := flagNamed(strings.ToUpper(string(v)))
		return flag, flag != 0
	}
	return 0, false
}

func flagNamed(name string) Flags {
	switch name {
	case "I", "IGNORECASE":
		return IgnoreCase
	case "L", "LOCALE":
		return Locale
	case "M", "MULTILINE":
		return Multiline
	case "S", "DOTALL":
		return DotAll
	case "U", "UNICODE":
		return Unicode
	case "X", "VERBOSE":
		return Verbose
	case "DEBUG":
		return Debug
	case "A", "ASCII":
		return ASCII
	}
	return 0
}
