package returner

import (
	"cmp"
	"context"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Configure adds to a result what its job says about the returners' settings.
func Configure(ret *value.Map, r *wire.Returners) {
	if r.GetConfig() != "" {
		ret.Set("ret_config", value.String(r.GetConfig()))
	}
	if kwargs, ok := wire.Readable(r.GetKwargs()).(*value.Map); ok {
		ret.Set("ret_kwargs", kwargs)
	}
}

// unconfigured is a result as it may be stored, because ret_kwargs may hold a password.
func unconfigured(ret *value.Map) *value.Map {
	ret = ret.Clone()
	ret.Delete("ret_kwargs")
	return ret
}

// settings are one returner's, for one record.
type settings struct {
	overrides *value.Map
	prefixes  []string
	sources   []*value.Map
}

// settingsOf looks under a prefix such as "returner.postgres", in the configuration, the grains and the pillar.
func settingsOf(ctx context.Context, env *decl.Env, prefix string, ret *value.Map) (settings, error) {
	grains, err1 := env.Grains(ctx)
	pillar, err2 := env.Pillar(ctx)
	s := settings{ret.Map("ret_kwargs"), []string{prefix}, []*value.Map{env.Config.Opts, grains, pillar}}
	if ret.Has("ret_config") {
		// Salt documents the first form for postgres, and the second for pgjsonb.
		other := ret.Text("ret_config") + "."
		s.prefixes = []string{other + prefix, other + strings.TrimPrefix(prefix, "returner."), prefix}
	}
	return s, cmp.Or(err1, err2)
}

func (s settings) get(key string) value.Value {
	if v, ok := s.overrides.Lookup(key); ok {
		return v
	}
	for _, prefix := range s.prefixes {
		for _, source := range s.sources {
			if v := dotted(source, prefix+"."+key); v != nil {
				return v
			}
		}
	}
	return nil
}

// text takes None, which YAML reads as text, for a setting that is absent.
func (s settings) text(key, fallback string) string {
	if text := value.Str(s.get(key)); text != "None" {
		return text
	}
	return fallback
}

// dotted finds a name in which each dot is either part of a key or a step into a mapping.
func dotted(m *value.Map, name string) value.Value {
	found := m.Get(name)
	for i := 0; found == nil && i < len(name); i++ {
		if name[i] == '.' && m.Map(name[:i]).Len() > 0 {
			found = dotted(m.Map(name[:i]), name[i+1:])
		}
	}
	return found
}
