package wire

import (
	"errors"
	"fmt"

	"github.com/klauspost/compress/s2"

	"github.com/brine-cm/brine/internal/value"
)

// The first byte of packed data says how the rest is stored.
const (
	plain      = 1
	compressed = 2 // an S2 block

	compressFrom = 1024
)

// ErrTooLarge says that a value is past a size limit.
var ErrTooLarge = errors.New("too large")

// Pack encodes a value for the wire, the ledger or the journal. None packs to nothing.
func Pack(v value.Value) ([]byte, error) {
	if m, isMap := v.(*value.Map); v == nil || isMap && m == nil {
		return nil, nil
	}
	data, err := value.Encode(v)
	if err != nil {
		return nil, err
	}
	if len(data) < compressFrom {
		return append([]byte{plain}, data...), nil
	}
	if len(data) <= MaxUnpacked {
		if block := s2.Encode(nil, data); len(block) < MaxPacked {
			return append([]byte{compressed}, block...), nil
		}
	}
	return nil, fmt.Errorf("%w: %d bytes, and the limit is %d MiB, or %d MiB once compressed",
		ErrTooLarge, len(data), MaxUnpacked>>20, MaxPacked>>20)
}

// Unpack decodes packed data, which may come from an untrusted minion.
func Unpack(packed []byte) (value.Value, error) { return UnpackWithin(packed, MaxUnpacked) }

// UnpackWithin is Unpack with a lower limit on the size before compression.
func UnpackWithin(packed []byte, limit int) (value.Value, error) {
	if len(packed) == 0 {
		return nil, nil
	}
	data, err := expand(packed, limit)
	if err != nil {
		return nil, err
	}
	return value.Decode(data)
}

// Texts is value.DecodeTexts for a packed map. One that cannot be read has none.
func Texts(packed []byte, keys ...string) []string {
	var data []byte
	if len(packed) > 0 {
		data, _ = expand(packed, MaxUnpacked)
	}
	return value.DecodeTexts(data, keys...)
}

func expand(packed []byte, limit int) ([]byte, error) {
	data, size := packed[1:], len(packed)-1
	var err error
	switch packed[0] {
	case plain:
	case compressed:
		if size, err = s2.DecodedLen(data); err == nil && size <= limit {
			data, err = s2.Decode(nil, data)
		}
	default:
		err = fmt.Errorf("unknown packing %d", packed[0])
	}
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, size, limit)
	}
	return data, nil
}

// UnpackMap is UnpackWithin for a map. Nothing unpacks to a nil map.
func UnpackMap(packed []byte, limit int) (*value.Map, error) {
	v, err := UnpackWithin(packed, limit)
	m, ok := v.(*value.Map)
	if v != nil && !ok {
		return nil, fmt.Errorf("expected a mapping, not a %s", v.Type())
	}
	return m, err
}
