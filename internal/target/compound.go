package target

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

const (
	maxNesting = 100
	maxWords   = 100_000 // with every nodegroup expanded
)

// An expression is the unread part of a compound target.
type expression struct {
	*parser
	words []string
}

func (p *parser) compound(words []string) (matcher, error) {
	if p.size += len(words); p.size > maxWords {
		return nil, fmt.Errorf("it has more than %d words", maxWords)
	}
	e := expression{p, words}
	match, err := e.or()
	if err == nil && len(e.words) > 0 {
		return nil, fmt.Errorf("expected 'and' or 'or' before '%s'", e.words[0])
	}
	return match, err
}

func (e *expression) nextIs(word string) bool { return len(e.words) > 0 && e.words[0] == word }

func (e *expression) accept(word string) bool {
	found := e.nextIs(word)
	if found {
		e.words = e.words[1:]
	}
	return found
}

func (e *expression) or() (matcher, error) {
	var operands []matcher
	for more := true; more; more = e.accept("or") {
		operand, err := e.and()
		if err != nil {
			return nil, err
		}
		operands = append(operands, operand)
	}
	return either(operands), nil
}

// and also reads "a not b", which Salt takes as "a and not b".
func (e *expression) and() (matcher, error) {
	var operands []matcher
	for more := true; more; more = e.accept("and") || e.nextIs("not") {
		operand, err := e.operand()
		if err != nil {
			return nil, err
		}
		operands = append(operands, operand)
	}
	return every(operands), nil
}

func either(operands []matcher) matcher {
	return func(m Minion) Verdict {
		result := No
		for i := 0; i < len(operands) && result != Yes; i++ {
			result = max(result, operands[i](m))
		}
		return result
	}
}

func every(operands []matcher) matcher {
	return func(m Minion) Verdict {
		result := Yes
		for i := 0; i < len(operands) && result != No; i++ {
			result = min(result, operands[i](m))
		}
		return result
	}
}

func (e *expression) operand() (matcher, error) {
	e.depth++
	defer func() { e.depth-- }()
	switch {
	case e.depth > maxNesting:
		return nil, fmt.Errorf("it is nested more than %d deep", maxNesting)
	case len(e.words) == 0:
		return nil, errors.New("a pattern is missing at the end")
	case e.accept("not"):
		inner, err := e.operand()
		return func(m Minion) Verdict { return Yes - inner(m) }, err
	case e.accept("("):
		inner, err := e.or()
		if err == nil && !e.accept(")") {
			err = errors.New("a '(' is not closed; a ')' needs a space before it")
		}
		return inner, err
	case isOperator(e.words[0]):
		return nil, fmt.Errorf("a pattern is missing before '%s'", e.words[0])
	}
	word := e.words[0]
	e.words = e.words[1:]
	return e.word(word)
}

func isOperator(word string) bool {
	return word == "and" || word == "or" || word == "not" || word == "(" || word == ")"
}

func (p *parser) word(word string) (matcher, error) {
	if kind, delimiter, pattern, ok := cutPrefix(word); ok {
		return p.term(kind, pattern, delimiter)
	}
	// Salt reads these as globs that match nobody, so under "not" they would match everybody.
	if strings.HasPrefix(word, "(") || strings.HasSuffix(word, ")") {
		return nil, fmt.Errorf("the parenthesis in '%s' needs spaces around it", word)
	}
	if len(word) > 1 && word[1] == '@' && 'A' <= word[0] && word[0] <= 'Z' {
		return nil, fmt.Errorf("the prefix '%s' is not supported", word[:2])
	}
	return p.term(Glob, word, "")
}

// cutPrefix splits a word such as "L@a,b" or "G|@url|http://a".
func cutPrefix(word string) (kind Kind, delimiter, pattern string, ok bool) {
	if word == "" {
		return "", "", "", false
	}
	const letters, withDelimiter = "GPIJLNSE", 4
	i := strings.IndexByte(letters, word[0])
	if i < 0 {
		return "", "", "", false
	}
	kind = [...]Kind{Grain, GrainPCRE, Pillar, PillarPCRE, List, Nodegroup, IPCIDR, PCRE}[i]
	_, size := utf8.DecodeRuneInString(word[1:])
	if pattern, ok := strings.CutPrefix(word[1+size:], "@"); ok && i < withDelimiter {
		return kind, word[1 : 1+size], pattern, true
	}
	pattern, ok = strings.CutPrefix(word[1:], "@")
	return kind, ":", pattern, ok
}

func (p *parser) nodegroup(name string) (matcher, error) {
	if slices.Contains(p.expanding, name) {
		return nil, fmt.Errorf("it refers to itself through '%s'", name)
	}
	var known []string
	for other, definition := range p.nodegroups.Fields() {
		if other != name {
			known = append(known, other)
			continue
		}
		p.expanding = append(p.expanding, name)
		match, err := p.definition(definition)
		p.expanding = p.expanding[:len(p.expanding)-1]
		if err != nil {
			return nil, fmt.Errorf("nodegroup '%s': %w", name, err)
		}
		return match, nil
	}
	return nil, fmt.Errorf("unknown nodegroup '%s'%s", name, diag.DidYouMean(name, known))
}

// definition reads a nodegroup: a compound target, or else ids and regular expressions.
func (p *parser) definition(definition value.Value) (matcher, error) {
	words, err := wordsOf(definition)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(words, isCompoundWord) {
		return p.compound(words)
	}
	p.size += len(words)
	var ids []string
	var members []matcher
	for _, word := range words {
		if !strings.ContainsAny(word, `([{\?}])`) {
			ids = append(ids, strings.Split(word, ",")...)
			continue
		}
		member, err := idRegexp(word)
		if err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	return either(append(members, oneOf(ids))), nil
}

func isCompoundWord(word string) bool {
	_, _, _, prefixed := cutPrefix(word)
	return prefixed || isOperator(word) || strings.Contains(word, "*") || strings.HasPrefix(word, "R@")
}
