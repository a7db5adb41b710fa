package yaml

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	goyaml "go.yaml.in/yaml/v4"

	"github.com/brine-cm/brine/internal/value"
)

// maxDigits is Python's limit too. Converting more takes quadratic time.
const maxDigits = 4300

const (
	tagStr       = "!!str"
	tagNull      = "!!null"
	tagBool      = "!!bool"
	tagInt       = "!!int"
	tagFloat     = "!!float"
	tagBinary    = "!!binary"
	tagTimestamp = "!!timestamp"
	tagSet       = "!!set"
)

// The forms of YAML 1.1's type repository.
var (
	intForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[-+]?(0[0-7_]*|0b[01_]+|0x[\da-fA-F_]+|[1-9][\d_]*(:[0-5]?\d)*)$`)
	})
	floatForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(([-+]?\d[\d_]*\.|\.\d)[\d_]*([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
	})
)

// plainTag is the type of text that has no quotes and no tag.
func plainTag(text string) string {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return tagNull
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON",
		"no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return tagBool
	}
	switch {
	case strings.IndexByte("0123456789+-.", text[0]) < 0, strings.Count(text, ".") > 1: // such as an address
		return tagStr
	case (text[0] != '0' || text == "0") && allDigits(text), intForm().MatchString(text):
		return tagInt
	case floatForm().MatchString(text):
		return tagFloat
	}
	return tagStr
}

func allDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

func scalar(n *goyaml.Node) (value.Value, error) {
	if n.Style == 0 || n.Tag == "!" {
		return tagged(plainTag(n.Value), n.Value)
	}
	return tagged(n.Tag, n.Value)
}

func tagged(tag, text string) (value.Value, error) {
	switch tag {
	case tagStr, tagTimestamp, "!!python/unicode":
		return value.String(text), nil
	case tagNull:
		return nil, nil
	case tagBool:
		return parseBool(text)
	case tagInt:
		return parseInt(text)
	case tagFloat:
		return parseFloat(text)
	case tagBinary:
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		if err != nil {
			return nil, fmt.Errorf("!!binary needs base64: %w", err)
		}
		return value.Bytes(data), nil
	}
	return nil, fmt.Errorf("the tag %s is not supported on text; quote text that starts with '!'", tag)
}

func parseBool(text string) (value.Value, error) {
	switch strings.ToLower(text) {
	case "yes", "true", "on":
		return value.Bool(true), nil
	case "no", "false", "off":
		return value.Bool(false), nil
	}
	return nil, fmt.Errorf("%q is not a boolean", text)
}

func cutSign(text string) (digits string, negative bool) {
	if digits, negative = strings.CutPrefix(text, "-"); negative {
		return digits, true
	}
	return strings.TrimPrefix(text, "+"), false
}

func parseInt(text string) (value.Value, error) {
	if allDigits(text) {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return value.Int(n), nil
		}
	}
	if len(text) > maxDigits {
		return nil, fmt.Errorf("this number has more than %d digits; quote it", maxDigits)
	}
	digits, negative := cutSign(strings.ReplaceAll(text, "_", ""))
	base := 10
	switch {
	case strings.HasPrefix(digits, "0b"):
		base, digits = 2, digits[2:]
	case strings.HasPrefix(digits, "0x"):
		base, digits = 16, digits[2:]
	case strings.HasPrefix(digits, "0") && text[0] != '0':
		base = 8 // Salt's exception for file modes does not cover a number with a sign
	}
	total := new(big.Int)
	for part := range strings.SplitSeq(digits, ":") {
		n, ok := new(big.Int).SetString(part, base)
		if !ok {
			return nil, fmt.Errorf("%q is not an integer", text)
		}
		total.Mul(total, big.NewInt(60)).Add(total, n)
	}
	if negative {
		total.Neg(total)
	}
	return value.IntOf(total), nil
}

func parseFloat(text string) (value.Value, error) {
	digits, negative := cutSign(strings.ToLower(strings.ReplaceAll(text, "_", "")))
	if digits == ".inf" || digits == ".nan" {
		digits = digits[1:]
	}
	parts := strings.Split(digits, ":")
	total, unit := 0.0, 1.0
	for i := len(parts) - 1; i >= 0; i, unit = i-1, unit*60 {
		f, err := strconv.ParseFloat(parts[i], 64)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return nil, fmt.Errorf("%q is not a number", text)
		}
		total += float64(f * unit) // the conversion forbids a fused multiply-add, which rounds differently
	}
	if negative {
		total = math.Copysign(total, -1)
	}
	return value.Float(total), nil
}
