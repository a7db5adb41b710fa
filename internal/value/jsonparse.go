package value

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/diag"
)

// Python refuses longer integers too, because reading them takes quadratic time.
const maxIntDigits = 4300

// ParseJSON is Python's json.loads, except that it skips a byte order mark.
// An error is a *diag.Error without a file name.
func ParseJSON(text string) (Value, error) {
	p := jsonParser{text: strings.TrimPrefix(text, "\ufeff")}
	v, err := p.value(0)
	if err != nil {
		return nil, err
	}
	if p.skipSpace(); p.at < len(p.text) {
		return nil, p.fail("extra data after the value")
	}
	return v, nil
}

type jsonParser struct {
	text string
	at   int
}

func (p *jsonParser) fail(cause string) error {
	at := diag.PositionAt(p.text, p.at)
	err := diag.Errorf(at, "invalid JSON: %s", cause)
	err.Excerpt = diag.SourceLine(p.text, at.Line)
	return err
}

// peek returns the next byte, or 0 at the end.
func (p *jsonParser) peek() byte {
	if p.at < len(p.text) {
		return p.text[p.at]
	}
	return 0
}

func (p *jsonParser) skipSpace() {
	for c := p.peek(); c == ' ' || c == '\n' || c == '\t' || c == '\r'; c = p.peek() {
		p.at++
	}
}

func (p *jsonParser) accept(token string) bool {
	p.skipSpace()
	found := strings.HasPrefix(p.text[p.at:], token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *jsonParser) value(depth int) (Value, error) {
	switch {
	case depth > MaxDepth:
		return nil, p.fail("nested more than " + strconv.Itoa(MaxDepth) + " deep")
	case p.accept(`"`):
		text, err := p.string()
		return String(text), err
	case p.accept("{"):
		return p.object(depth)
	case p.accept("["):
		return p.array(depth)
	case p.accept("true"):
		return Bool(true), nil
	case p.accept("false"):
		return Bool(false), nil
	case p.accept("null"):
		return nil, nil
	case p.accept("NaN"):
		return Float(math.NaN()), nil
	case p.accept("Infinity"):
		return Float(math.Inf(1)), nil
	case p.accept("-Infinity"):
		return Float(math.Inf(-1)), nil
	}
	return p.number()
}

func (p *jsonParser) object(depth int) (Value, error) {
	m := NewMap()
	for first := true; !p.accept("}"); first = false {
		if !first && !p.accept(",") {
			return nil, p.fail("expected ',' or '}'")
		}
		if !p.accept(`"`) {
			return nil, p.fail("expected a key in double quotes")
		}
		key, err := p.string()
		if err != nil {
			return nil, err
		}
		if !p.accept(":") {
			return nil, p.fail("expected ':'")
		}
		v, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		m.Set(key, v)
	}
	return m, nil
}

func (p *jsonParser) array(depth int) (Value, error) {
	list := ListOf()
	for !p.accept("]") {
		if len(list.Items) > 0 && !p.accept(",") {
			return nil, p.fail("expected ',' or ']'")
		}
		v, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		list.Append(v)
	}
	return list, nil
}

func (p *jsonParser) digits() bool {
	start := p.at
	for '0' <= p.peek() && p.peek() <= '9' {
		p.at++
	}
	return p.at > start
}

func (p *jsonParser) skipOne(of string) bool {
	found := strings.IndexByte(of, p.peek()) >= 0
	if found {
		p.at++
	}
	return found
}

func (p *jsonParser) number() (Value, error) {
	start := p.at
	p.skipOne("-")
	if !p.skipOne("0") && !p.digits() {
		p.at = start
		return nil, p.fail("expected a value")
	}
	whole := p.at
	if p.skipOne(".") && !p.digits() {
		return nil, p.fail("expected a digit")
	}
	if p.skipOne("eE") {
		if p.skipOne("+-"); !p.digits() {
			return nil, p.fail("expected a digit")
		}
	}
	text := p.text[start:p.at]
	if p.at > whole {
		f, _ := strconv.ParseFloat(text, 64) // out of range is infinite, as in Python
		return Float(f), nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Int(n), nil
	}
	if len(text) > maxIntDigits {
		p.at = start
		return nil, p.fail("an integer has more than " + strconv.Itoa(maxIntDigits) + " digits")
	}
	n, _ := new(big.Int).SetString(text, 10)
	return IntOf(n), nil
}

// string reads what follows an opening quote.
func (p *jsonParser) string() (string, error) {
	var unescaped []byte
	opening := p.at - 1
	for start := p.at; p.at < len(p.text); {
		switch c := p.text[p.at]; {
		case c == '"':
			rest := p.text[start:p.at]
			p.at++
			if unescaped == nil {
				return rest, nil
			}
			return string(append(unescaped, rest...)), nil
		case c == '\\':
			var ok bool
			if unescaped, ok = p.escape(append(unescaped, p.text[start:p.at]...)); !ok {
				return "", p.fail("bad escape in a string")
			}
			start = p.at
		case c < ' ':
			return "", p.fail("a line break or control character in a string")
		default:
			p.at++
		}
	}
	p.at = opening
	return "", p.fail("unterminated string")
}

func (p *jsonParser) escape(to []byte) ([]byte, bool) {
	if r, ok := p.codeUnit(); ok {
		if utf16.IsSurrogate(r) {
			afterFirst := p.at
			low, _ := p.codeUnit()
			if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
				return utf8.AppendRune(to, pair), true
			}
			p.at = afterFirst
		}
		if escapedByte+0x80 <= r && r <= escapedByte+0xff {
			return append(to, byte(r)), true
		}
		return utf8.AppendRune(to, r), true
	}
	p.at++
	letter := strings.IndexByte(jsonLetters+"/", p.peek())
	if letter < 0 {
		return nil, false
	}
	p.at++
	return append(to, (jsonEscaped + "/")[letter]), true
}

// codeUnit reads \uXXXX.
func (p *jsonParser) codeUnit() (rune, bool) {
	digits, ok := strings.CutPrefix(p.text[p.at:], `\u`)
	if !ok || len(digits) < 4 {
		return 0, false
	}
	n, err := strconv.ParseUint(digits[:4], 16, 16)
	if err != nil {
		return 0, false
	}
	p.at += len(`\uXXXX`)
	return rune(n), true
}
