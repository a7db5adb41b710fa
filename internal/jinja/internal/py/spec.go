package py

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

// maxPrecision bounds the digits that a format asks for.
const maxPrecision = 100_000

// A spec says how to lay out one value, for both % and str.format.
type spec struct {
	fill           string
	align          byte // one of < > ^ =
	sign           byte // one of + - and space, or 0
	alternate      bool
	noNegativeZero bool
	width          int
	grouping       byte // a comma or underscore, or 0
	precision      int  // -1 if not given
	verb           byte
}

// cutNumber reads the digits at the start of text, or returns -1 if there are none.
func cutNumber(text string) (n int, rest string) {
	rest = strings.TrimLeft(text, "0123456789")
	if len(rest) == len(text) {
		return -1, rest
	}
	n, _ = strconv.Atoi(text[:len(text)-len(rest)]) // too large is the largest
	return min(n, maxIndex), rest
}

// cutOneOf reads the first byte of text if it is in set.
func cutOneOf(text, set string) (found byte, rest string) {
	if text != "" && strings.IndexByte(set, text[0]) >= 0 {
		return text[0], text[1:]
	}
	return 0, text
}

func (t *Thread) pad(s spec, prefix, body string) string {
	gap := max(0, s.width-len(prefix)-utf8.RuneCountInString(body))
	switch s.align {
	case '<':
		return prefix + body + t.Repeat(s.fill, gap)
	case '^':
		return t.Repeat(s.fill, gap/2) + prefix + body + t.Repeat(s.fill, gap-gap/2)
	case '=':
		return prefix + t.Repeat(s.fill, gap) + body
	}
	return t.Repeat(s.fill, gap) + prefix + body
}

func (t *Thread) layText(s spec, text string) string {
	if s.precision >= 0 {
		text = Head(text, s.precision)
	}
	return t.pad(s, "", text)
}

// layNumber puts together a sign, a base's prefix, grouped digits and what follows them.
func (t *Thread) layNumber(s spec, negative bool, prefix, digits, suffix string) string {
	if negative {
		prefix = "-" + prefix
	} else if s.sign == '+' || s.sign == ' ' {
		prefix = string(s.sign) + prefix
	}
	if s.grouping != 0 && digits != "" {
		size := 3
		if strings.IndexByte("boxX", s.verb) >= 0 {
			size = 4
		}
		if room := s.width - len(prefix) - len(suffix); s.fill == "0" && s.align == '=' {
			digits = t.Repeat("0", room-(room-1)/(size+1)-len(digits)) + digits // the zeros are grouped too
		}
		digits = group(digits, size, s.grouping)
	}
	return t.pad(s, prefix, digits+suffix)
}

func group(digits string, size int, separator byte) string {
	var b strings.Builder
	for i := range len(digits) {
		if i > 0 && (len(digits)-i)%size == 0 {
			b.WriteByte(separator)
		}
		b.WriteByte(digits[i])
	}
	return b.String()
}

func (t *Thread) layInt(s spec, n *big.Int) string {
	base, prefix := 10, ""
	switch s.verb {
	case 'b':
		base = 2
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
	}
	if s.alternate && base != 10 {
		prefix = "0" + string(s.verb)
	}
	t.Spend(n.BitLen() / 4)
	digits := new(big.Int).Abs(n).Text(base)
	if s.verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	return t.layNumber(s, n.Sign() < 0, prefix, t.Repeat("0", s.precision-len(digits))+digits, "")
}

func (t *Thread) layFloat(s spec, f float64) string {
	if s.precision > maxPrecision {
		Raise("a format's precision is more than the limit of %d", maxPrecision)
	}
	t.Spend(max(s.precision, 0))
	text := floatText(s, math.Abs(f))
	if 'A' <= s.verb && s.verb <= 'Z' {
		text = strings.ToUpper(text)
	}
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	negative := math.Signbit(f) && !math.IsNaN(f) && (!s.noNegativeZero || strings.Trim(mantissa, "0.%") != "")
	_, suffix := cutNumber(text)
	return t.layNumber(s, negative, "", text[:len(text)-len(suffix)], suffix)
}

func floatText(s spec, f float64) string {
	if s.verb == '%' {
		s.verb = 'f'
		return floatText(s, f*100) + "%"
	}
	precision := s.precision
	if precision < 0 {
		precision = 6
	}
	var text string
	switch {
	case math.IsInf(f, 0) || math.IsNaN(f):
		return value.Repr(value.Float(f))
	case s.verb == 0 && s.precision < 0:
		text = value.Repr(value.Float(f))
	case s.verb == 'e' || s.verb == 'E':
		text = strconv.FormatFloat(f, 'e', precision, 64)
	case s.verb == 'f' || s.verb == 'F':
		text = strconv.FormatFloat(f, 'f', precision, 64)
	default:
		text = generalText(s, f, max(precision, 1))
	}
	if s.alternate && !strings.Contains(text, ".") {
		_, suffix := cutNumber(text)
		text = text[:len(text)-len(suffix)] + "." + suffix
	}
	return text
}

// generalText is the g format, or with no verb its variant that always looks like a float.
func generalText(s spec, f float64, digits int) string {
	mantissa, suffix, _ := strings.Cut(strconv.FormatFloat(f, 'e', digits-1, 64), "e")
	exponent, _ := strconv.Atoi(suffix)
	fixed := -4 <= exponent && exponent < digits && (s.verb != 0 || exponent < digits-1)
	if suffix = "e" + suffix; fixed {
		mantissa, suffix = strconv.FormatFloat(f, 'f', digits-1-exponent, 64), ""
	}
	if !s.alternate && strings.Contains(mantissa, ".") {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	if fixed && s.verb == 0 && !strings.Contains(mantissa, ".") {
		suffix = ".0"
	}
	return mantissa + suffix
}
