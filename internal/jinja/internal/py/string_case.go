package py

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/brine-cm/brine/internal/value"
)

// caseMethods are the methods of str that change case or classify characters.
func caseMethods() Table {
	convert := func(change func(string) string) *Builtin {
		return onText(func(c *Call, text string) value.Value {
			c.Spend(len(text) / 4)
			return value.String(change(text))
		})
	}
	predicate := func(holds func(string) bool) *Builtin {
		return onText(func(c *Call, text string) value.Value {
			c.Spend(len(text) / 4)
			return value.Bool(holds(text))
		})
	}
	class := func(member func(rune) bool) *Builtin {
		return predicate(func(text string) bool { return text != "" && all(text, member) })
	}
	return Table{
		"upper":      convert(Upper),
		"lower":      convert(Lower),
		"title":      convert(title),
		"capitalize": convert(capitalize),
		"swapcase":   convert(swapCase),
		"casefold":   convert(func(text string) string { return cases.Fold().String(text) }),
		"isalpha":    class(unicode.IsLetter),
		"isalnum":    class(IsAlphanumeric),
		"isdecimal":  class(unicode.IsDigit),
		"isdigit": class(func(r rune) bool {
			return unicode.IsDigit(r) || strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", r)
		}),
		"isnumeric":    class(unicode.IsNumber),
		"isspace":      class(IsSpace),
		"isascii":      predicate(isASCII),
		"isprintable":  predicate(func(text string) bool { return all(text, unicode.IsPrint) }),
		"isidentifier": predicate(isIdentifier),
		"islower":      predicate(func(text string) bool { return onlyCase(text, unicode.IsLower) }),
		"isupper":      predicate(func(text string) bool { return onlyCase(text, unicode.IsUpper) }),
		"istitle":      predicate(isTitle),
	}
}

func all(text string, member func(rune) bool) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !member(r) })
}

func isASCII(text string) bool { return all(text, func(r rune) bool { return r < utf8.RuneSelf }) }

// IsAlphanumeric is str.isalnum for one character.
func IsAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

func isCased(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) || unicode.IsTitle(r) }

func onlyCase(text string, wanted func(rune) bool) bool {
	return strings.ContainsFunc(text, wanted) && all(text, func(r rune) bool { return wanted(r) || !isCased(r) })
}

func isIdentifier(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return text != "" && (first == '_' || unicode.IsLetter(first)) &&
		all(text, func(r rune) bool { return unicode.In(r, unicode.L, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc) })
}

func isTitle(text string) bool {
	inWord := false
	for _, r := range text {
		if isCased(r) && unicode.IsLower(r) != inWord {
			return false
		}
		inWord = isCased(r)
	}
	return strings.ContainsFunc(text, isCased)
}

// Upper is str.upper, in which one character may become several.
func Upper(text string) string {
	if isASCII(text) {
		return strings.ToUpper(text)
	}
	return cases.Upper(language.Und).String(text)
}

// Lower is str.lower.
func Lower(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	return cases.Lower(language.Und).String(text)
}

func capitalize(text string) string {
	first := Head(text, 1)
	rest := Lower(text)[len(Lower(first)):]
	if isASCII(first) {
		return strings.ToUpper(first) + rest
	}
	return cases.Title(language.Und).String(first) + rest
}

func title(text string) string { return mapRuns(text, isCased, capitalize, Lower) }

func swapCase(text string) string { return mapRuns(text, unicode.IsUpper, Lower, Upper) }

// mapRuns changes each run of characters that are members, and each run of those that are not.
func mapRuns(text string, member func(rune) bool, inside, outside func(string) string) string {
	var b strings.Builder
	for text != "" {
		rest := strings.TrimLeftFunc(text, member)
		b.WriteString(inside(text[:len(text)-len(rest)]))
		text = strings.TrimLeftFunc(rest, func(r rune) bool { return !member(r) })
		b.WriteString(outside(rest[:len(rest)-len(text)]))
	}
	return b.String()
}

// TitleWords is Jinja's title filter, whose words differ from those of str.title.
func TitleWords(text string) string {
	inWord := func(r rune) bool { return !IsSpace(r) && !strings.ContainsRune("-({[<", r) }
	word := func(word string) string {
		first := Head(word, 1)
		return Upper(first) + Lower(word[len(first):])
	}
	return mapRuns(text, inWord, word, Lower)
}
