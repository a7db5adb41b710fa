package py

import (
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

func numberField(v value.Value, name string) (value.Value, bool) {
	if b, ok := v.(value.Bool); ok {
		v = b.Int()
	}
	_, isFloat := v.(value.Float)
	switch {
	case name == "real" || name == "numerator" && !isFloat:
		return v, true
	case name == "imag" && isFloat:
		return value.Float(0), true
	case name == "imag":
		return value.Int(0), true
	}
	return value.Int(1), name == "denominator" && !isFloat
}

func conjugate(c *Call) value.Value { return c.Unary("+", c.Self) }

func intMethods() Table {
	self := func(c *Call) *big.Int {
		n, _ := asBig(c.Self)
		return n
	}
	return Table{
		"conjugate":        Def(conjugate),
		"as_integer_ratio": Def(func(c *Call) value.Value { return value.TupleOf(conjugate(c), value.Int(1)) }),
		"bit_length":       Def(func(c *Call) value.Value { return value.Int(self(c).BitLen()) }),
		"bit_count": Def(func(c *Call) value.Value {
			count := 0
			for _, word := range self(c).Bits() {
				count += bits.OnesCount(uint(word))
			}
			return value.Int(count)
		}),
	}
}

func floatMethods() Table {
	return Table{
		"conjugate":  Def(conjugate),
		"is_integer": Def(func(c *Call) value.Value { return value.Bool(math.Mod(AsFloat(c.Self), 1) == 0) }),
		"as_integer_ratio": Def(func(c *Call) value.Value {
			ratio := new(big.Rat).SetFloat64(AsFloat(c.Self))
			if ratio == nil {
				Raise("cannot convert %s to integer ratio", value.Repr(c.Self))
			}
			return value.TupleOf(value.IntOf(ratio.Num()), value.IntOf(ratio.Denom()))
		}),
	}
}

func cutSign(text string) (sign, rest string) {
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		return text[:1], text[1:]
	}
	return "", text
}

// ParseInt is Python's int(text, base).
func ParseInt(text string, base int) (value.Value, bool) {
	sign, digits := cutSign(strings.ToLower(strings.TrimFunc(text, IsSpace)))
	prefixed := map[string]int{"0b": 2, "0o": 8, "0x": 16}[digits[:min(2, len(digits))]]
	if prefixed != 0 && (base == 0 || base == prefixed) {
		base, digits = prefixed, strings.TrimPrefix(digits[2:], "_")
	} else if base == 0 && (!strings.HasPrefix(digits, "0") || strings.Trim(digits, "0_") == "") {
		base = 10
	}
	digits, ok := dropUnderscores(digits, func(c byte) bool { return c != '_' })
	if !ok || base < 2 || base > 36 || len(digits) > MaxIntBits/6 || strings.ContainsAny(digits, "+-") {
		return nil, false
	}
	n, ok := new(big.Int).SetString(sign+digits, base)
	if !ok {
		return nil, false
	}
	return value.IntOf(n), true
}

// ParseFloat is Python's float(text).
func ParseFloat(text string) (float64, bool) {
	text, ok := dropUnderscores(strings.TrimFunc(text, IsSpace), isDigit)
	if _, unsigned := cutSign(text); strings.EqualFold(unsigned, "nan") {
		return math.NaN(), true
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, ok && !strings.ContainsAny(text, "xX") && !errors.Is(err, strconv.ErrSyntax)
}

// dropUnderscores reports false unless each underscore stands between two digits.
func dropUnderscores(text string, isDigit func(byte) bool) (string, bool) {
	for i := range len(text) {
		if text[i] == '_' && (i == 0 || i == len(text)-1 || !isDigit(text[i-1]) || !isDigit(text[i+1])) {
			return "", false
		}
	}
	return strings.ReplaceAll(text, "_", ""), true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
