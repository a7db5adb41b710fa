package target

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/ipaddr"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

func idGlob(pattern string) matcher {
	return func(m Minion) Verdict { return verdict(glob.Match(pattern, m.ID)) }
}

func idRegexp(pattern string) (matcher, error) {
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return nil, err
	}
	return func(m Minion) Verdict { return matchRegexp(re, m.ID) }, nil
}

func matchRegexp(re *pyre.Regexp, text string) Verdict {
	match, err := re.Match(text)
	if err != nil {
		return Unknown
	}
	return verdict(match != nil)
}

func oneOf(ids []string) matcher {
	listed := make(map[string]bool, len(ids))
	for _, id := range ids {
		listed[strings.TrimSpace(id)] = true
	}
	return func(m Minion) Verdict { return verdict(listed[m.ID]) }
}

func subnet(text string) (matcher, error) {
	parsed, err := ipaddr.Parse(text)
	if err != nil {
		return nil, err
	}
	network := parsed.Network()
	if network.Addr() != parsed.Addr {
		return nil, fmt.Errorf("'%s' has host bits set; did you mean '%s'?", text, network)
	}
	grain := "ipv6"
	if network.Addr().Is4() {
		grain = "ipv4"
	}
	inside := func(item value.Value) bool {
		address, err := netip.ParseAddr(value.Str(item))
		return err == nil && network.Contains(address)
	}
	return func(m Minion) Verdict {
		if m.Grains == nil {
			return Unknown
		}
		addresses, _ := value.Items(m.Grains.Get(grain))
		return verdict(slices.ContainsFunc(addresses, inside))
	}, nil
}
