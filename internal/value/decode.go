package value

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"time"
	"unicode/utf8"
)

// A container starts with room for at most this many items, whatever it claims to hold.
const maxReserved = 256

var errUnsupported = errors.New("unsupported item")

// Decode reads what Encode wrote. It is safe on untrusted data: time and memory
// are linear in its length. The result shares no memory with data.
func Decode(data []byte) (Value, error) {
	d := decoder{rest: data}
	v, err := d.value(0)
	if err == nil && len(d.rest) > 0 {
		err = errors.New("extra data after the value")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot decode a value at byte %d: %w", len(data)-len(d.rest), err)
	}
	return v, nil
}

// DecodeTexts finds some keys' texts in an encoded map, and builds nothing else. What is missing or is not text is "".
func DecodeTexts(data []byte, keys ...string) []string {
	d, texts := decoder{rest: data}, make([]string, len(keys))
	first, n, err := d.head()
	for ; err == nil && first&majorMask == majorMap && n > 0; n-- {
		var key, text []byte
		if key, err = d.skip(); err == nil {
			text, err = d.skip()
		}
		for i := range keys {
			if keys[i] == string(key) && utf8.Valid(text) {
				texts[i] = string(text)
			}
		}
	}
	return texts
}

// skip passes over one item, and returns its content if it is text.
func (d *decoder) skip() (text []byte, _ error) {
	for left, outermost := uint64(1), true; left > 0; left, outermost = left-1, false {
		first, n, err := d.head()
		switch major := first & majorMask; {
		case err != nil:
		case major == majorText && outermost:
			text, err = d.take(n)
		case major == majorText || major == majorBytes:
			_, err = d.take(n)
		case major == majorTag:
			left++
		case major != majorArray && major != majorMap:
		case n > uint64(len(d.rest)):
			err = io.ErrUnexpectedEOF
		case major == majorArray:
			left += n
		default:
			left += 2 * n
		}
		if err != nil {
			return nil, err
		}
	}
	return text, nil
}

type decoder struct{ rest []byte }

func (d *decoder) take(n uint64) ([]byte, error) {
	if n > uint64(len(d.rest)) {
		return nil, io.ErrUnexpectedEOF
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken, nil
}

// head reads an item's first byte, and the number that goes with it.
func (d *decoder) head() (first byte, n uint64, err error) {
	if len(d.rest) == 0 {
		return 0, 0, io.ErrUnexpectedEOF
	}
	first, d.rest = d.rest[0], d.rest[1:]
	info := first &^ majorMask
	if info < 24 {
		return first, uint64(info), nil
	}
	if info > 27 {
		return 0, 0, errUnsupported
	}
	digits, err := d.take(1 << (info - 24))
	for _, digit := range digits {
		n = n<<8 | uint64(digit)
	}
	return first, n, err
}

func (d *decoder) value(depth int) (Value, error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	first, n, err := d.head()
	if err != nil {
		return nil, err
	}
	switch major := first & majorMask; {
	case major == majorText:
		text, err := d.take(n)
		if !utf8.Valid(text) {
			return nil, errors.New("a text string is not UTF-8")
		}
		return String(text), err
	case major == majorUnsigned && n <= math.MaxInt64:
		return Int(n), nil
	case major == majorNegative && n <= math.MaxInt64:
		return ^Int(n), nil
	case major == majorBytes:
		content, err := d.take(n)
		return Bytes(content), err
	case major == majorArray:
		items, err := d.items(n, depth)
		return ListOf(items...), err
	case major == majorMap:
		return d.pairs(n, depth)
	case major == majorTag:
		return d.tagged(n, depth)
	case first == cborFalse || first == cborTrue:
		return Bool(first == cborTrue), nil
	case first == cborNull:
		return nil, nil
	case first == cborFloat64:
		return Float(math.Float64frombits(n)), nil
	}
	return nil, errUnsupported
}

func (d *decoder) items(n uint64, depth int) ([]Value, error) {
	items := make([]Value, 0, min(n, maxReserved))
	for range n {
		item, err := d.value(depth + 1)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func (d *decoder) pairs(n uint64, depth int) (Value, error) {
	m := &Map{entries: make([]entry, 0, min(n, maxReserved))}
	for range n {
		key, err := d.value(depth + 1)
		if err != nil {
			return nil, err
		}
		if !Hashable(key) {
			return nil, unhashable(key)
		}
		v, err := d.value(depth + 1)
		if err != nil {
			return nil, err
		}
		m.SetKey(key, v)
	}
	return m, nil
}

func (d *decoder) tagged(tag uint64, depth int) (Value, error) {
	first, n, err := d.head()
	if err != nil {
		return nil, err
	}
	switch major := first & majorMask; {
	case major == majorBytes && tag == tagRawText:
		text, err := d.take(n)
		return String(text), err
	case major == majorBytes && (tag == tagPositiveBig || tag == tagNegativeBig) && n <= maxBigIntBytes:
		digits, err := d.take(n)
		number := new(big.Int).SetBytes(digits)
		if tag == tagNegativeBig {
			number.Not(number)
		}
		return IntOf(number), err
	case major == majorArray && tag == tagTuple:
		items, err := d.items(n, depth)
		return TupleOf(items...), err
	case major == majorArray && tag == tagSet:
		return d.set(n, depth)
	case major == majorArray && tag == tagTime && n == 4:
		return d.time()
	}
	return nil, errUnsupported
}

func (d *decoder) set(n uint64, depth int) (Value, error) {
	members, err := d.items(n, depth)
	set := &Set{}
	for _, member := range members {
		if !Hashable(member) {
			return nil, unhashable(member)
		}
		set.Members.SetKey(member, nil)
	}
	return set, err
}

func (d *decoder) time() (Value, error) {
	var fields [4]int64
	for i := range fields {
		first, n, err := d.head()
		switch major := first & majorMask; {
		case err != nil:
			return nil, err
		case major > majorNegative || n > math.MaxInt64:
			return nil, errUnsupported
		case major == majorNegative:
			n = ^n
		}
		fields[i] = int64(n)
	}
	seconds, nanoseconds, offset, flags := fields[0], fields[1], fields[2], fields[3]
	zone := time.UTC
	if offset != 0 {
		zone = time.FixedZone("", int(offset))
	}
	return Time{time.Unix(seconds, nanoseconds).In(zone), flags&flagDateOnly != 0, flags&flagZoned != 0}, nil
}
