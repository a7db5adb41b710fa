package cli

import (
	"github.com/spf13/pflag"

	"github.com/brine-cm/brine/internal/returner"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
	"github.com/brine-cm/brine/internal/yaml"
)

type returnFlags struct {
	names          []string
	config, kwargs string
}

func addReturnFlags(flags *pflag.FlagSet) *returnFlags {
	f := &returnFlags{}
	flags.StringSliceVar(&f.names, "return", nil, "returners that get a copy of each result from its minion")
	flags.StringVar(&f.config, "return-config", "", "the prefix of the returners' alternative settings")
	flags.StringVar(&f.kwargs, "return-kwargs", "", "a YAML mapping of settings for the returners")
	return f
}

func (f *returnFlags) parse() (*wire.Returners, error) {
	kwargs, isMap := yaml.ParseArg(f.kwargs).(*value.Map)
	if !isMap && f.kwargs != "" {
		return nil, usagef(`--return_kwargs must be a mapping, such as '{"db": "other"}'`)
	}
	returners, err := wire.NewReturners(value.Strings(f.names), f.config, kwargs)
	for _, name := range returners.GetNames() {
		if err := returner.CheckName(name); err != nil {
			return nil, usagef("--return: %v", err)
		}
	}
	return returners, err
}
