package value

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"unicode/utf8"
)

// CBOR's major types, in the top three bits of an item's first byte.
const (
	majorUnsigned = iota << 5
	majorNegative
	majorBytes
	majorText
	majorArray
	majorMap
	majorTag
	majorSimple

	majorMask = 7 << 5
)

const (
	cborFalse   = majorSimple | 20
	cborTrue    = majorSimple | 21
	cborNull    = majorSimple | 22
	cborFloat64 = majorSimple | 27

	tagPositiveBig = 2
	tagNegativeBig = 3
	tagSet         = 258
	tagTuple       = 0xb100
	tagRawText     = 0xb101
	tagTime        = 0xb102

	flagDateOnly = 1
	flagZoned    = 2

	// Printing an integer takes more than linear time, so its size is bounded.
	maxBigIntBytes = 64 << 10
)

// Encode returns the binary form of v, which is used on the wire and on disk
// and so must never change. It is this subset of CBOR (RFC 8949), with definite
// lengths and the shortest heads. Tags from 0xb100 are Brine's own.
//
//	None, Bool     null, false, true
//	Int            major type 0 or 1
//	BigInt         tag 2 or 3 on at most 64 KiB
//	Float          always 64 bits
//	Bytes          byte string
//	String         text string; if it is not UTF-8, tag 0xb101 on a byte string
//	List           array
//	Tuple          tag 0xb100 on an array
//	Set            tag 258 on an array, in order
//	Map            map, in order; keys are Hashable
//	Time           tag 0xb102 on [Unix seconds, nanoseconds, seconds east of UTC,
//	               flags], where flag 1 is DateOnly and 2 is Zoned
//	anything else  as the String of its Str
//
// Data nested deeper than MaxDepth or larger than MaxText is an error.
func Encode(v Value) ([]byte, error) {
	e := encoder{out: make([]byte, 0, 128)}
	if err := e.value(v, 0); err != nil {
		return nil, fmt.Errorf("cannot encode a value: %w", err)
	}
	return e.out, nil
}

type encoder struct{ out []byte }

func (e *encoder) value(v Value, depth int) error {
	if depth > MaxDepth {
		return errTooDeep
	}
	if len(e.out) > MaxText {
		return errTooLarge
	}
	if cap(e.out)-len(e.out) < cap(e.out)/8 { // doubling leaves less garbage than append's quarters
		e.out = slices.Grow(e.out, len(e.out))
	}
	switch v := v.(type) {
	case nil:
		e.out = append(e.out, cborNull)
	case Bool:
		e.out = append(e.out, cborFalse+byte(v.Int()))
	case Int:
		e.int(int64(v))
	case BigInt:
		return e.bigInt(v.Int)
	case Float:
		e.out = binary.BigEndian.AppendUint64(append(e.out, cborFloat64), math.Float64bits(float64(v)))
	case String:
		e.text(string(v))
	case Bytes:
		e.string(majorBytes, string(v))
	case Time:
		e.time(v)
	case *List:
		return e.array(v.Items, depth)
	case *Tuple:
		e.head(majorTag, tagTuple)
		return e.array(v.Items, depth)
	case *Set:
		e.head(majorTag, tagSet)
		return e.entries(majorArray, v.Members.readAll(), depth)
	case *Map:
		return e.entries(majorMap, v.readAll(), depth)
	default:
		e.text(Str(v))
	}
	return nil
}

func (e *encoder) head(major byte, n uint64) {
	switch {
	case n < 24:
		e.out = append(e.out, major|byte(n))
	case n <= math.MaxUint8:
		e.out = append(e.out, major|24, byte(n))
	case n <= math.MaxUint16:
		e.out = binary.BigEndian.AppendUint16(append(e.out, major|25), uint16(n))
	case n <= math.MaxUint32:
		e.out = binary.BigEndian.AppendUint32(append(e.out, major|26), uint32(n))
	default:
		e.out = binary.BigEndian.AppendUint64(append(e.out, major|27), n)
	}
}

func (e *encoder) int(n int64) {
	if n < 0 {
		e.head(majorNegative, uint64(^n))
	} else {
		e.head(majorUnsigned, uint64(n))
	}
}

func (e *encoder) bigInt(n *big.Int) error {
	tag := uint64(tagPositiveBig)
	if n.Sign() < 0 {
		tag, n = tagNegativeBig, new(big.Int).Not(n)
	}
	if n.BitLen() > 8*maxBigIntBytes {
		return errTooLarge
	}
	e.head(majorTag, tag)
	e.string(majorBytes, string(n.Bytes()))
	return nil
}

func (e *encoder) string(major byte, content string) {
	e.head(major, uint64(len(content)))
	e.out = append(e.out, content...)
}

func (e *encoder) text(text string) {
	if utf8.ValidString(text) {
		e.string(majorText, text)
		return
	}
	e.head(majorTag, tagRawText)
	e.string(majorBytes, text)
}

func (e *encoder) time(t Time) {
	_, offset := t.Zone()
	e.head(majorTag, tagTime)
	e.head(majorArray, 4)
	e.int(t.Unix())
	e.int(int64(t.Nanosecond()))
	e.int(int64(offset))
	e.int(int64(Bool(t.DateOnly).Int()*flagDateOnly | Bool(t.Zoned).Int()*flagZoned))
}

func (e *encoder) array(items []Value, depth int) error {
	e.head(majorArray, uint64(len(items)))
	for _, item := range items {
		if err := e.value(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// entries writes a map, or its keys alone as an array.
func (e *encoder) entries(major byte, entries []entry, depth int) error {
	e.head(major, uint64(len(entries)))
	for _, entry := range entries {
		if !Hashable(entry.key) {
			return unhashable(entry.key)
		}
		if err := e.value(entry.key, depth+1); err != nil {
			return err
		}
		if major == majorMap {
			if err := e.value(entry.value, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}
