// Package target decides which minions a target expression picks. Its logic has
// three values, so that a minion is never picked on facts that nobody knows.
package target

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// Kind is Salt's tgt_type.
type Kind string

const (
	Glob                Kind = "glob"
	PCRE                Kind = "pcre"
	List                Kind = "list"
	Grain               Kind = "grain"
	GrainPCRE           Kind = "grain_pcre"
	Pillar              Kind = "pillar"
	PillarPCRE          Kind = "pillar_pcre"
	PillarExact         Kind = "pillar_exact"
	IPCIDR              Kind = "ipcidr"
	Nodegroup           Kind = "nodegroup"
	Compound            Kind = "compound"
	CompoundPillarExact Kind = "compound_pillar_exact"
)

// Kinds lists every Kind.
func Kinds() []Kind {
	return []Kind{
		Glob, PCRE, List, Grain, GrainPCRE, Pillar, PillarPCRE, PillarExact,
		IPCIDR, Nodegroup, Compound, CompoundPillarExact,
	}
}

// Verdict says whether a target picks a minion. Act only on Yes.
type Verdict int

// In this order, Kleene's "and" is the lesser verdict and his "or" the greater.
const (
	No Verdict = iota
	Unknown
	Yes
)

func (v Verdict) String() string { return [...]string{"no", "unknown", "yes"}[v] }

func verdict(matches bool) Verdict {
	if matches {
		return Yes
	}
	return No
}

// Minion is what is known of a minion. A nil map is unknown, which is not the same as empty.
type Minion struct {
	ID             string
	Grains, Pillar *value.Map
}

// Options are the settings that a target's meaning depends on.
type Options struct {
	Delimiter  string // between the keys of a grain or pillar target; ":" by default
	Nodegroups *value.Map
}

// Target is a parsed expression. It is safe for concurrent use.
type Target struct {
	match          matcher
	grains, pillar bool
}

type matcher func(Minion) Verdict

// Match decides on one minion. A regular expression that runs out of time gives Unknown.
func (t *Target) Match(m Minion) Verdict { return t.match(m) }

// NeedsGrains reports whether Match may read a minion's grains.
func (t *Target) NeedsGrains() bool { return t.grains }

// NeedsPillar reports whether Match may read a minion's pillar.
func (t *Target) NeedsPillar() bool { return t.pillar }

// Parse reads a target. expr is text, or for List and Compound may be a list of
// words. The empty Kind is Glob.
func Parse(expr value.Value, kind Kind, o Options) (*Target, error) {
	p := parser{nodegroups: o.Nodegroups, delimiter: cmp.Or(o.Delimiter, ":"), exactPillar: kind == CompoundPillarExact}
	match, err := p.parse(expr, cmp.Or(kind, Glob))
	if err != nil {
		return nil, fmt.Errorf("invalid target %.200s: %w", value.Repr(expr), err)
	}
	return &Target{match, p.grains, p.pillar}, nil
}

type parser struct {
	nodegroups     *value.Map
	delimiter      string
	exactPillar    bool
	grains, pillar bool     // some term reads them
	expanding      []string // nodegroups, outermost first
	depth, size    int
}

func (p *parser) parse(expr value.Value, kind Kind) (matcher, error) {
	if kind == Compound || kind == CompoundPillarExact {
		words, err := wordsOf(expr)
		if err != nil {
			return nil, err
		}
		return p.compound(words)
	}
	if _, isList := value.Items(expr); isList && kind == List {
		ids, err := wordsOf(expr)
		return oneOf(ids), err
	}
	text, err := textOf(expr)
	if err != nil {
		return nil, err
	}
	return p.term(kind, text, p.delimiter)
}

func (p *parser) term(kind Kind, text, delimiter string) (matcher, error) {
	if text == "" {
		return nil, errors.New("a pattern is empty")
	}
	switch kind {
	case Glob:
		return idGlob(text), nil
	case PCRE:
		return idRegexp(text)
	case List:
		return oneOf(strings.Split(text, ",")), nil
	case Nodegroup:
		return p.nodegroup(text)
	case IPCIDR:
		p.grains = true
		return subnet(text)
	case Grain, GrainPCRE:
		p.grains = true
		return dataMatcher(kind, text, delimiter, func(m Minion) *value.Map { return m.Grains })
	case Pillar, PillarPCRE, PillarExact:
		if p.pillar = true; p.exactPillar {
			kind = PillarExact
		}
		return dataMatcher(kind, text, delimiter, func(m Minion) *value.Map { return m.Pillar })
	}
	var known []string
	for _, k := range Kinds() {
		known = append(known, string(k))
	}
	return nil, fmt.Errorf("unknown target type '%s'%s", kind, diag.DidYouMean(string(kind), known))
}

// textOf accepts numbers because YAML makes them of ids such as 101.
func textOf(expr value.Value) (string, error) {
	switch expr.(type) {
	case value.String, value.Int, value.BigInt, value.Float:
		return value.Str(expr), nil
	}
	return "", fmt.Errorf("expected text, not %s", value.TypeOf(expr))
}

// wordsOf splits text at spaces. Each item of a list is one word, spaces and all.
func wordsOf(expr value.Value) (words []string, err error) {
	items, isList := value.Items(expr)
	if !isList {
		text, err := textOf(expr)
		return strings.Fields(text), err
	}
	words = make([]string, len(items))
	for i, item := range items {
		if words[i], err = textOf(item); err != nil {
			return nil, err
		}
	}
	return words, nil
}

// ExactInPillar returns the kind that keeps a minion from reading the pillar of others, letter by letter, with patterns.
func (k Kind) ExactInPillar() Kind {
	switch k {
	case Pillar, PillarPCRE:
		return PillarExact
	case Compound:
		return CompoundPillarExact
	default:
		return k
	}
}
