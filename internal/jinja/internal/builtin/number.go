package builtin

import (
	"fmt"
	"math"

	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/value"
)

func number(c *py.Call) value.Value {
	if !py.IsNumber(c.Self) {
		py.Raise("%s needs a number, not %s", c.Name, value.TypeOf(py.Defined(c.Self)))
	}
	return c.Unary("+", c.Self)
}

func abs(c *py.Call) value.Value {
	n := number(c)
	if f, ok := n.(value.Float); ok {
		return value.Float(math.Abs(float64(f)))
	}
	if c.Compare("<", n, value.Int(0)) {
		return c.Unary("-", n)
	}
	return n
}

// parseFloat is Python's float() of the subject.
func parseFloat(c *py.Call) (float64, bool) {
	c.SpendOn(c.Self)
	switch v := value.Plain(py.Defined(c.Self)).(type) {
	case value.String:
		return py.ParseFloat(string(v))
	case value.Bytes:
		return py.ParseFloat(string(v))
	}
	if !py.IsNumber(c.Self) {
		return 0, false
	}
	return py.AsFloat(c.Self), true
}

func toFloat(c *py.Call) value.Value {
	if f, ok := parseFloat(c); ok {
		return value.Float(f)
	}
	return c.Args[0]
}

func toInt(c *py.Call) value.Value {
	switch v := value.Plain(c.Self).(type) {
	case value.Bool, value.Int, value.BigInt:
		return number(c)
	case value.String:
		base, isInt := c.Args[1].(value.Int)
		if n, ok := py.ParseInt(string(v), int(base)); ok && isInt {
			c.SpendOn(n)
			return n
		}
	}
	f, ok := parseFloat(c)
	if !ok || math.IsNaN(f) || math.IsInf(f, 0) && !py.IsNumber(c.Self) {
		return c.Args[0]
	}
	return py.Truncate(f)
}

// roundSteps is the price of exact decimal rounding.
const roundSteps = 20

func round(c *py.Call) value.Value {
	n, precision := number(c), c.Args[0]
	c.Spend(roundSteps)
	direction := math.Floor
	switch method, _ := py.AsText(c.Args[1]); method {
	case "common":
		if precision == nil {
			return wholeNumber(py.Round(n, 0), math.Trunc)
		}
		return py.Round(n, c.Int(0))
	case "ceil":
		direction = math.Ceil
	case "floor":
	default:
		py.Raise("method must be common, ceil or floor")
	}
	scale := c.Binary("**", value.Int(10), precision)
	return c.Binary("/", wholeNumber(c.Binary("*", n, scale), direction), scale)
}

func wholeNumber(n value.Value, direction func(float64) float64) value.Value {
	if f, ok := n.(value.Float); ok {
		return py.Truncate(direction(float64(f)))
	}
	return n
}

func fileSize(c *py.Call) value.Value {
	size, ok := parseFloat(c)
	if !ok {
		py.Raise("could not convert %s to float", c.Repr(c.Self))
	}
	base, prefixes, unit := 1000.0, "kMGTPEZY", "B"
	if c.Bool(0) {
		base, prefixes, unit = 1024, "KMGTPEZY", "iB"
	}
	if size == 1 {
		return value.String("1 Byte")
	} else if size < base {
		return value.String(value.Str(py.Truncate(size)) + " Bytes")
	}
	i, limit := 0, base*base
	for ; size >= limit && i < len(prefixes)-1; i++ {
		limit *= base
	}
	return value.String(fmt.Sprintf("%s %c%s", c.Percent("%.1f", value.Float(base*size/limit), false), prefixes[i], unit))
}
