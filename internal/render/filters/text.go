package filters

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/value"
)

func textFilters() []filter {
	return []filter{
		def("skip", func(*call) (value.Value, error) { return value.String(""), nil }),
		def("to_bool", func(c *call) (value.Value, error) { return value.Bool(toBool(c.subject)), nil }),
		def("to_num", toNumber), def("str_to_num", toNumber),
		def("to_bytes", toBytes, optional("encoding", nil)),
		def("quote", quote),
		def("is_hex", isHex),
		ofText("contains_whitespace", func(text string) bool { return strings.ContainsFunc(text, unicode.IsSpace) }),
		ofText("to_snake_case", snakeCase),
		def("to_camelcase", camelCase, optional("uppercamel", false)),
		def("human_to_bytes", humanToBytes, optional("default_unit", "B"), optional("handle_metric", false)),
		variadic("method_call", methodCall),
	}
}

func toBool(v value.Value) bool {
	switch v := v.(type) {
	case value.String:
		lower := strings.ToLower(string(v))
		return lower == "yes" || lower == "true" || lower == "1"
	case value.Int:
		return v > 0
	case value.BigInt:
		return v.Sign() > 0
	case value.Bool, *value.List, *value.Set, *value.Map:
		return value.Truthy(v)
	}
	return false
}

var (
	decimalForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^[-+]?((\d(_?\d)*(\.(\d(_?\d)*)?)?|\.\d(_?\d)*)(e[-+]?\d+)?|inf|infinity|nan)$`)
	})
	hexForm  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^[-+]?(0x_?)?[\da-f](_?[\da-f])*$`) })
	sizeForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d+\.?\d*|\.\d+)\s*(([KMGTPEZY])(I?B)?|B)?$`) })
)

// number reads text as Python's int or else float does.
func number(text string) (value.Value, bool) {
	const maxDigits = 4300
	text = strings.TrimSpace(text)
	if len(text) > maxDigits || !decimalForm().MatchString(text) {
		return nil, false
	}
	text = strings.ReplaceAll(text, "_", "")
	if n, ok := new(big.Int).SetString(text, 10); ok {
		return value.IntOf(n), true
	}
	f, _ := strconv.ParseFloat(text, 64) // out of range is infinite, as in Python
	return value.Float(f), true
}

func toNumber(c *call) (value.Value, error) {
	switch c.subject.(type) {
	case value.Bool, value.Int, value.BigInt, value.Float:
		return c.thread.Filter("int", c.subject, value.Args{})
	}
	if n, ok := number(c.text(c.subject)); ok {
		return n, nil
	}
	return c.subject, nil
}

func toBytes(c *call) (value.Value, error) {
	text := c.text(c.subject)
	if _, done := c.subject.(value.Bytes); done || c.arg("encoding") == nil {
		return value.Bytes(text), nil
	}
	encode, err := jinja.Attr(value.String(text), "encode")
	if err != nil {
		return nil, err
	}
	return c.thread.Call(encode, value.Positional(c.arg("encoding")))
}

func quote(c *call) (value.Value, error) {
	if !c.truth(c.subject) {
		return value.String("''"), nil
	}
	text := c.text(c.subject)
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"
	if strings.Trim(text, safe) != "" {
		text = "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'"
	}
	return value.String(text), nil
}

func isHex(c *call) (value.Value, error) {
	return value.Bool(isText(c.subject) && hexForm().MatchString(strings.TrimSpace(c.text(c.subject)))), nil
}

func snakeCase(text string) string {
	var b strings.Builder
	letters := []rune(text)
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) && (unicode.IsLower(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}

func camelCase(c *call) (value.Value, error) {
	words := strings.Split(c.text(c.subject), "_")
	for i, word := range words {
		if letters := []rune(strings.ToLower(word)); word != "" && (i > 0 || c.flag("uppercamel")) {
			letters[0] = unicode.ToTitle(letters[0])
			words[i] = string(letters)
		}
	}
	return value.String(strings.Join(words, "")), nil
}

func humanToBytes(c *call) (value.Value, error) {
	size := strings.ToUpper(strings.TrimSpace(c.str(c.subject)))
	parts := sizeForm().FindStringSubmatch(size)
	if parts != nil && parts[2] == "" {
		parts = sizeForm().FindStringSubmatch(size + cmp.Or(strings.ToUpper(c.text(c.arg("default_unit"))), "B"))
	}
	if parts == nil {
		return value.Int(0), nil
	}
	base, power := 1024.0, 0
	if parts[4] == "B" && c.flag("handle_metric") {
		base = 1000
	}
	if parts[3] != "" {
		power = 1 + strings.Index("KMGTPEZY", parts[3])
	}
	amount, _ := strconv.ParseFloat(parts[1], 64)
	bytes, _ := big.NewFloat(amount * math.Pow(base, float64(power))).Int(nil)
	if bytes == nil {
		return nil, fmt.Errorf("%.20s... is too large", size)
	}
	return value.IntOf(bytes), nil
}

func methodCall(c *call) (value.Value, error) {
	if len(c.args.Positional) == 0 {
		return nil, errors.New("the name of the method is missing")
	}
	method, err := jinja.Attr(c.subject, c.text(c.args.Positional[0]))
	if err != nil || jinja.IsUndefined(method) {
		return nil, err
	}
	return c.thread.Call(method, value.Args{Positional: c.args.Positional[1:], Named: c.args.Named})
}
