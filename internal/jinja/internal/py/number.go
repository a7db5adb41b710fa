package py

import (
	"math"
	"math/big"

	"github.com/brine-cm/brine/internal/value"
)

// maxIndex is what a huge index or count becomes. It is past every limit, and sums of a few cannot overflow.
const maxIndex = math.MaxInt >> 2

// IsNumber reports whether v is a bool, int or float.
func IsNumber(v value.Value) bool {
	switch v.(type) {
	case value.Bool, value.Int, value.BigInt, value.Float:
		return true
	}
	return false
}

func asIndex(v value.Value) (int, bool) {
	switch v := v.(type) {
	case value.Bool:
		return int(v.Int()), true
	case value.Int:
		return int(min(max(v, -maxIndex), maxIndex)), true
	case value.BigInt:
		return v.Sign() * maxIndex, true
	}
	return 0, false
}

// Index returns an integer that is used as a position or count.
func Index(v value.Value) int {
	i, ok := asIndex(v)
	if !ok {
		Raise("'%s' object cannot be interpreted as an integer", value.TypeOf(Defined(v)))
	}
	return i
}

// RangeBound is Index for a number that must be kept exactly.
func RangeBound(v value.Value) int {
	return boundedProduct(Index(v), 1)
}

func boundedProduct(a, b int) int {
	if math.Abs(float64(a)*float64(b)) >= maxIndex {
		Raise("a range's bounds are too large")
	}
	return a * b
}

// asBig returns any integer as a big.Int, which must not be changed.
func asBig(v value.Value) (*big.Int, bool) {
	switch v := v.(type) {
	case value.Bool:
		return big.NewInt(int64(v.Int())), true
	case value.Int:
		return big.NewInt(int64(v)), true
	case value.BigInt:
		return v.Int, true
	}
	return nil, false
}

// AsFloat returns a number as a float.
func AsFloat(v value.Value) float64 {
	switch v := v.(type) {
	case value.Float:
		return float64(v)
	case value.Int:
		return float64(v)
	}
	n, ok := asBig(v)
	if !ok {
		Raise("must be real number, not %s", value.TypeOf(Defined(v)))
	}
	return finite(new(big.Rat).SetInt(n))
}

func finite(r *big.Rat) float64 {
	f, _ := r.Float64()
	if math.IsInf(f, 0) {
		Raise("the number is too large to convert to float")
	}
	return f
}

// Truncate is Python's int(f).
func Truncate(f float64) value.Value {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		Raise("cannot convert float %s to integer", value.Repr(value.Float(f)))
	}
	n, _ := big.NewFloat(f).Int(nil)
	return value.IntOf(n)
}

func arithmetic(op string, a, b value.Value) value.Value {
	if (op == "/" || op == "//" || op == "%") && !value.Truthy(b) {
		Raise("division by zero")
	}
	if x, ok := a.(value.Int); ok {
		if y, ok := b.(value.Int); ok && op != "**" && isSmall(x) && isSmall(y) {
			return smallArithmetic(op, x, y)
		}
	}
	x, leftWhole := asBig(a)
	y, rightWhole := asBig(b)
	if leftWhole && rightWhole && (op != "**" || y.Sign() >= 0) {
		return bigArithmetic(op, x, y)
	}
	return value.Float(floatArithmetic(op, AsFloat(a), AsFloat(b)))
}

// isSmall reports whether no product of two such numbers overflows.
func isSmall(n value.Int) bool { return math.MinInt32 <= n && n <= math.MaxInt32 }

func sumOrProduct[N value.Int | float64](op string, x, y N) N {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	}
	return x * y
}

func smallArithmetic(op string, x, y value.Int) value.Value {
	switch op {
	case "+", "-", "*":
		return sumOrProduct(op, x, y)
	case "/":
		return value.Float(x) / value.Float(y)
	}
	quotient, remainder := x/y, x%y
	if remainder != 0 && (remainder < 0) != (y < 0) {
		quotient, remainder = quotient-1, remainder+y
	}
	if op == "%" {
		return remainder
	}
	return quotient
}

func bigArithmetic(op string, x, y *big.Int) value.Value {
	result := new(big.Int)
	switch op {
	case "+":
		result.Add(x, y)
	case "-":
		result.Sub(x, y)
	case "*":
		result.Mul(x, y)
	case "/":
		return value.Float(math.Copysign(finite(new(big.Rat).SetFrac(x, y)), float64((x.Sign()|1)*y.Sign())))
	case "**":
		if x.BitLen() > 1 {
			checkBits((x.BitLen() - 1) * min(Index(value.IntOf(y)), MaxIntBits+1))
		}
		result.Exp(x, y, nil)
	default:
		quotient, remainder := result.QuoRem(x, y, new(big.Int))
		if remainder.Sign()*y.Sign() < 0 {
			quotient.Sub(quotient, big.NewInt(1))
			remainder.Add(remainder, y)
		}
		if op == "%" {
			result = remainder
		}
	}
	checkBits(result.BitLen())
	return value.IntOf(result)
}

func checkBits(bits int) {
	if bits > MaxIntBits {
		Raise("an integer is larger than the limit of %d bits", MaxIntBits)
	}
}

func floatArithmetic(op string, x, y float64) float64 {
	switch op {
	case "+", "-", "*":
		return sumOrProduct(op, x, y)
	case "/":
		return x / y
	case "**":
		return power(x, y)
	}
	remainder := math.Mod(x, y)
	quotient := (x - remainder) / y
	if remainder != 0 && (remainder < 0) != (y < 0) {
		quotient, remainder = quotient-1, remainder+y
	}
	switch {
	case op == "%":
		return math.Copysign(remainder, y)
	case quotient == 0:
		return math.Copysign(0, x/y)
	}
	return math.Ceil(quotient - 0.5) // a whole number, but for the error of the division
}

func power(x, y float64) float64 {
	result := math.Pow(x, y)
	switch {
	case math.IsInf(x, 0) || math.IsInf(y, 0) || math.IsNaN(x) || math.IsNaN(y):
	case x == 0 && y < 0:
		Raise("zero cannot be raised to a negative power")
	case math.IsNaN(result):
		Raise("a negative number to a fractional power is complex, which is not supported")
	case math.IsInf(result, 0):
		Raise("the result of ** is out of range")
	case x != 0 && math.Abs(y) <= 1024:
		return precisePower(x, y)
	}
	return result
}

// precisePower rounds once, as C's pow does. Go's may differ in the last digit.
func precisePower(x, y float64) float64 {
	const precision = 128
	number := func(f float64) *big.Float { return big.NewFloat(f).SetPrec(precision) }
	whole, fraction := math.Modf(math.Abs(y))
	result := number(1)
	for square, n := number(x), int(whole); n > 0; square, n = square.Mul(square, square), n/2 {
		if n%2 == 1 {
			result.Mul(result, square)
		}
	}
	for root, bits := number(x), 0; fraction > 0 && bits < precision; bits++ {
		root.Sqrt(root)
		if whole, fraction = math.Modf(2 * fraction); whole == 1 {
			result.Mul(result, root)
		}
	}
	if y < 0 {
		result.Quo(number(1), result)
	}
	f, _ := result.Float64()
	return f
}

// Round is Python's round(v, digits): exact, with ties going to the even digit.
func Round(v value.Value, digits int) value.Value {
	n, whole := asBig(v)
	exact := new(big.Rat)
	if whole {
		exact.SetInt(n)
	} else if exact.SetFloat64(AsFloat(v)) == nil {
		return v
	}
	const beyondFloats = 400
	digits = min(max(digits, -beyondFloats-exact.Num().BitLen()/3), beyondFloats)
	unit := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(digits, -digits))), nil))
	if digits > 0 {
		unit.Inv(unit)
	}
	exact.Quo(exact, unit)
	units, rest := new(big.Int).DivMod(exact.Num(), exact.Denom(), new(big.Int))
	if half := rest.Lsh(rest, 1).Cmp(exact.Denom()); half > 0 || half == 0 && units.Bit(0) == 1 {
		units.Add(units, big.NewInt(1))
	}
	exact.Mul(exact.SetInt(units), unit)
	if whole {
		return value.IntOf(exact.Num())
	}
	return value.Float(math.Copysign(finite(exact), AsFloat(v)))
}
