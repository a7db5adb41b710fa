package target

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/glob"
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
	network, err := netip.ParsePrefix(withPrefixLength(text))
	if err != nil {
		return nil, fmt.Errorf("'%s' is neither an IP address nor a network", text)
	}
	if network != network.Masked() {
		return nil, fmt.Errorf("'%s' has host bits set; did you mean '%s'?", text, network.Masked())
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

// withPrefixLength writes a bare address, or one with a dotted netmask, in CIDR form.
func withPrefixLength(text string) string {
	if address, err := netip.ParseAddr(text); err == nil {
		return fmt.Sprintf("%s/%d", text, address.BitLen())
	}
	address, suffix, _ := strings.Cut(text, "/")
	if mask, err := netip.ParseAddr(suffix); err == nil && mask.Is4() {
		for bits := range mask.BitLen() + 1 {
			if netip.PrefixFrom(netip.AddrFrom4([4]byte{255, 255, 255, 255}), bits).Masked().Addr() == mask {
				return fmt.Sprintf("%s/%d", address, bits)
			}
		}
	}
	return text
}
