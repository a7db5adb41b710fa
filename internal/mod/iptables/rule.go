package iptables

import (
	"errors"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// targetOptions belong to a target, and so must follow the jump. See iptables-extensions(8).
const targetOptions = `add-set and-mark and-tos checksum-fill clamp-mss-to-pmtu clustermac ctevents ctmask del-set
	ecn-tcp-remove exist expevents gateway hash-init hashmode helper hl-dec hl-inc hl-set hmark-dport hmark-dport-mask
	hmark-dst-prefix hmark-mod hmark-offset hmark-proto-mask hmark-rnd hmark-spi hmark-spi-mask hmark-sport hmark-sport-mask
	hmark-src-prefix hmark-tuple label led-always-blink led-delay led-trigger-id local-node log-ip-options log-level log-macdecode
	log-prefix log-tcp-options log-tcp-sequence log-uid mask mss new nflog-group nflog-prefix nflog-range nflog-size
	nflog-threshold nfmask nodst notrack on-ip on-port or-mark or-tos persistent queue-balance queue-bypass queue-cpu-fanout
	queue-num random random-fully rateest-ewmalog rateest-interval rateest-name reject-with restore restore-mark sack-perm save-mark selctx
	set-class set-dscp set-dscp-class set-mark set-mss set-tos set-xmark strip-options timeout timestamp to to-destination
	to-port to-ports to-source total-nodes tproxy-mark ttl-dec ttl-inc ttl-set type ulog-cprange ulog-nlgroup ulog-prefix
	ulog-qthreshold wscale xor-mark xor-tos zone`

// A ruleBuilder turns iptables' long options, given as arguments, into the text of a rule.
type ruleBuilder struct {
	options *value.Map // those not used yet
	parts   []string
}

func buildRule(options *value.Map) (string, error) {
	b := &ruleBuilder{options: options.Clone()}
	b.add("-i", "if")
	b.add("-o", "of")
	b.add("-p", "protocol", "proto")
	if matches, _ := b.options.Delete("match"); matches != nil {
		for _, match := range value.CommaList(matches) {
			b.parts = append(b.parts, "-m "+match)
		}
	}
	b.add("--name", "name_")
	if b.options.Has("match-set") {
		b.parts = append(b.parts, "-m set")
		b.add("--match-set", "match-set")
	}
	b.addMatched("state", "--state", "connstate", "state")
	b.add("--dport", "dport")
	b.add("--sport", "sport")
	if (b.options.Has("dports") || b.options.Has("sports")) && !options.Has("protocol") && !options.Has("proto") && !options.Has("p") {
		return "", errors.New("protocol must be specified")
	}
	b.addMatched("multiport", "--dports", "dports")
	b.addMatched("multiport", "--sports", "sports")
	if comment, ok := b.options.Delete("comment"); ok {
		b.match("comment")
		b.parts = append(b.parts, "--comment "+quote(value.Str(comment)))
	}
	b.addRest()
	return strings.Join(b.parts, " "), nil
}

// addRest adds the matches' options in the user's order, then the jump, and then its options.
func (b *ruleBuilder) addRest() {
	jumps, known := []string{"jump", "target", "j", "goto", "g"}, strings.Fields(targetOptions)
	for name := range b.options.Clone().Fields() {
		switch {
		case slices.Contains(jumps, name) || slices.Contains(known, name):
		case len(name) == 1:
			b.add("-"+name, name)
		default:
			b.add("--"+name, name)
		}
	}
	b.add("--jump", "jump", "target", "j")
	b.add("--goto", "goto", "g")
	for _, name := range known {
		if v, ok := b.options.Lookup(name); ok && strings.ContainsAny(value.Str(v), " \t") {
			b.options.Set(name, value.String(quote(value.Str(v))))
		}
		b.add("--"+name, name)
	}
}

func (b *ruleBuilder) match(module string) {
	if !slices.Contains(b.parts, "-m "+module) {
		b.parts = append(b.parts, "-m "+module)
	}
}

func (b *ruleBuilder) addMatched(module, flag string, names ...string) {
	if slices.ContainsFunc(names, b.options.Has) {
		b.match(module)
		b.add(flag, names...)
	}
}

func (b *ruleBuilder) add(flag string, names ...string) {
	for _, name := range names {
		v, given := b.options.Delete(name)
		if !given {
			continue
		}
		items, prefix := value.Listed(v), ""
		if v == nil {
			items = nil
		}
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = value.Str(item)
			for _, negation := range []string{"!", "not "} {
				if rest, negated := strings.CutPrefix(texts[i], negation); negated {
					texts[i], prefix = strings.TrimSpace(rest), "! "
				}
			}
		}
		b.parts = append(b.parts, strings.TrimSpace(prefix+flag+" "+strings.Join(texts, ",")))
	}
}

// quote makes one word of a text, unless the user's own quotes already have.
func quote(text string) string {
	if words, err := splitRule(text); err == nil && len(words) == 1 && text == `"`+words[0]+`"` {
		return text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// splitRule splits at spaces outside quotes. Nothing is expanded.
func splitRule(rule string) (words []string, err error) {
	var word []byte
	var open byte
	for i := 0; i < len(rule); i++ {
		switch c := rule[i]; {
		case c == '\\' && open != '\'' && i+1 < len(rule):
			i++
			word = append(word, rule[i])
		case open != 0 && c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\''):
			open, word = c, append([]byte{}, word...)
		case open != 0 || !strings.ContainsRune(" \t\r\n", rune(c)):
			word = append(word, c)
		case word != nil:
			words, word = append(words, string(word)), nil
		}
	}
	if open != 0 {
		return nil, errors.New("a quotation in the rule is not closed")
	}
	if word != nil {
		words = append(words, string(word))
	}
	return words, nil
}
