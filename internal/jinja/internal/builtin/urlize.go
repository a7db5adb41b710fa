package builtin

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/value"
)

type linkPatterns struct{ opening, closing, web, email *regexp.Regexp }

var patterns = sync.OnceValue(func() linkPatterns {
	const (
		word   = `\pL\pN_`
		label  = `[` + word + `%-]`
		named  = `(https?://|www\.)(` + label + `+\.)*([a-z]{2,63}|xn--[` + word + `%]{2,59})`
		common = `(` + label + `{2,63}\.)+(com|net|int|edu|gov|org|info|mil)`
		number = `https?://(\d{1,3}(\.\d{1,3}){3}|\[([\da-f]{0,4}:){2}([\da-f]{0,4}:?){1,6}\])`
	)
	return linkPatterns{
		opening: regexp.MustCompile(`^([(<]|&lt;)*`),
		closing: regexp.MustCompile(`([)>.,]|&gt;)*$`),
		web:     regexp.MustCompile(`(?i)^(` + named + `|` + common + `|` + number + `)(:\d{1,5})?([/?#]\S*)?$`),
		email:   regexp.MustCompile(`^\S+@[` + word + `][` + word + `.-]*\.[` + word + `]+$`),
	}
})

// A linker turns the words that are addresses into links.
type linker struct {
	linkPatterns
	limit      int // on a link's label, or -1
	attributes string
	schemes    []string
}

func urlize(c *py.Call) value.Value {
	l := linker{linkPatterns: patterns(), limit: -1, attributes: linkAttributes(c)}
	if c.Args[0] != nil {
		l.limit = c.Int(0)
	}
	if c.Args[4] != nil {
		for _, scheme := range c.Items(c.Args[4]) {
			l.schemes = append(l.schemes, c.MustText(scheme))
		}
	}
	var out py.Text
	for text := string(c.Escape(c.Self)); text != ""; {
		gap := strings.TrimLeftFunc(text, func(r rune) bool { return !py.IsSpace(r) })
		word, rest := text[:len(text)-len(gap)], strings.TrimLeftFunc(gap, py.IsSpace)
		c.Spend(8*len(word) + len(l.schemes))
		out.Add(l.word(word))
		out.Add(gap[:len(gap)-len(rest)])
		text = rest
	}
	return markupIfEscaping(c, out.String())
}

func linkAttributes(c *py.Call) string {
	relations := []string{"noopener"}
	if c.Bool(1) {
		relations = append(relations, "nofollow")
	}
	if c.Bool(3) {
		relations = append(relations, strings.Fields(c.Text(3))...)
	}
	slices.Sort(relations)
	attributes := ` rel="` + c.EscapeText(strings.Join(slices.Compact(relations), " ")) + `"`
	if c.Bool(2) {
		attributes += ` target="` + string(c.Escape(c.Args[2])) + `"`
	}
	return attributes
}

// word keeps the punctuation around an address out of its link, but for brackets that the address opened.
func (l linker) word(word string) string {
	start := len(l.opening.FindString(word))
	end := len(word) - len(l.closing.FindString(word[start:]))
	for _, pair := range [...][2]string{{"(", ")"}, {"<", ">"}, {"&lt;", "&gt;"}} {
		opened := strings.Count(word[start:end], pair[0])
		if opened <= strings.Count(word[start:end], pair[1]) {
			continue
		}
		for range min(opened, strings.Count(word[end:], pair[1])) {
			end += strings.Index(word[end:], pair[1]) + len(pair[1])
		}
	}
	return word[:start] + l.link(word[start:end]) + word[end:]
}

func (l linker) link(address string) string {
	anchor := func(target, attributes, label string) string {
		return `<a href="` + target + `"` + attributes + ">" + label + "</a>"
	}
	mailbox, hasMailto := strings.CutPrefix(address, "mailto:")
	bare := !strings.HasPrefix(address, "www.") && !strings.HasPrefix(address, "@") && !strings.Contains(address, ":")
	switch {
	case l.web.MatchString(address):
		label := address
		if l.limit >= 0 && py.Head(label, l.limit) != label {
			label = py.Head(label, l.limit) + "..."
		}
		if !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") {
			address = "https://" + address
		}
		return anchor(address, l.attributes, label)
	case (hasMailto || bare) && l.email.MatchString(mailbox):
		return anchor("mailto:"+mailbox, "", mailbox)
	case slices.ContainsFunc(l.schemes, func(scheme string) bool { return address != scheme && strings.HasPrefix(address, scheme) }):
		return anchor(address, l.attributes, address)
	}
	return address
}
