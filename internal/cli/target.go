package cli

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// targetFlags are the flags that say how to read a target.
type targetFlags struct {
	kinds     map[target.Kind]*bool
	delimiter string
}

func addTargetFlags(flags *pflag.FlagSet) *targetFlags {
	compoundLetter := "C"
	if flags.ShorthandLookup("C") != nil {
		compoundLetter = "" // salt-cp has it for --chunked
	}
	t := &targetFlags{kinds: map[target.Kind]*bool{
		target.PCRE:       flags.BoolP("pcre", "E", false, "the target is a regular expression for ids"),
		target.List:       flags.BoolP("list", "L", false, "the target is a list of ids, with commas between"),
		target.Grain:      flags.BoolP("grain", "G", false, "the target is GRAIN:GLOB"),
		target.GrainPCRE:  flags.BoolP("grain-pcre", "P", false, "the target is GRAIN:REGEX"),
		target.Pillar:     flags.BoolP("pillar", "I", false, "the target is PILLAR:GLOB"),
		target.PillarPCRE: flags.BoolP("pillar-pcre", "J", false, "the target is PILLAR:REGEX"),
		target.IPCIDR:     flags.BoolP("ipcidr", "S", false, "the target is an address or a subnet"),
		target.Nodegroup:  flags.BoolP("nodegroup", "N", false, "the target is one of the master's nodegroups"),
		target.Compound:   flags.BoolP("compound", compoundLetter, false, "the target combines matchers with and, or and not"),
	}}
	flags.StringVar(&t.delimiter, "delimiter", "", "what separates the keys of a grain or pillar (default \":\")")
	return t
}

// job returns a job for the given target, with no calls yet.
func (t *targetFlags) job(text string) (*wire.Job, error) {
	kind, expr := target.Glob, value.Value(value.String(text))
	for candidate, chosen := range t.kinds {
		if *chosen && kind != target.Glob {
			return nil, usagef("give only one kind of target")
		} else if *chosen {
			kind = candidate
		}
	}
	if kind == target.List {
		ids := strings.Fields(text)
		if strings.Contains(text, ",") {
			ids = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
		}
		expr = value.Strings(ids)
	}
	packed, err := wire.Pack(expr)
	return &wire.Job{Target: packed, TargetType: string(kind), Delimiter: t.delimiter, User: userName()}, err
}
