package value

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type macro struct{}

func (macro) Type() string { return "Macro" }

// These bytes are in ledgers and journals. They must never change.
func TestEncodingIsFixed(t *testing.T) {
	moment := time.Unix(1000, 5000).In(time.FixedZone("", -3600))
	for want, v := range map[string]Value{
		"83f6f4f5":                       ListOf(nil, Bool(false), Bool(true)),
		"861718181903e81a000f4240203863": Of([]int{23, 24, 1000, 1000000, -1, -100}),
		"3b7fffffffffffffff":             Int(-1 << 63),
		"c249010000000000000000":         twoTo(64),
		"c349010000000000000000":         IntOf(new(big.Int).Not(twoTo(64).(BigInt).Int)),
		"fb3ff8000000000000":             Float(1.5),
		"8362c3a94161d9b10141ff":         ListOf(String("é"), Bytes("a"), String("\xff")),
		"a26162016161d9b10080":           MapOf("b", 1, "a", TupleOf()),
		"d90102820201":                   setOf(Int(2), Int(1)),
		"d9b102841903e8191388390e0f02":   Time{Time: moment, Zoned: true},
	} {
		encoded, err := Encode(v)
		if got := hex.EncodeToString(encoded); got != want || err != nil {
			t.Errorf("%s: got %s, %v", Repr(v), got, err)
		}
		if decoded, err := Decode(encoded); Repr(decoded) != Repr(v) {
			t.Errorf("%s: read back %s, %v", Repr(v), Repr(decoded), err)
		}
	}
	if encoded, _ := Encode(macro{}); string(encoded) != "\x67<Macro>" {
		t.Errorf("another package's type: %q", encoded)
	}
}

func TestEncodeRefusesWhatDecodeWould(t *testing.T) {
	for _, v := range []Value{cyclic(), setOf(ListOf()), twoTo(8 * maxBigIntBytes)} {
		if _, err := Encode(v); err == nil {
			t.Errorf("a bad %s was accepted", v.Type())
		}
	}
}

func TestDecodeRefusesBadData(t *testing.T) {
	for name, text := range map[string]string{
		"nothing": "", "extra data": "0000", "short head": "19ff", "huge text": "7bffffffffffffffff",
		"huge array": "9bffffffffffffffff", "huge map": "bb7fffffffffffffff00", "no length": "9fff", "bad text": "61ff",
		"unknown tag": "c100", "list as key": "a18000", "map in set": "d9010281a0", "short time": "d9b1028100",
		"too deep": strings.Repeat("81", 5000) + "00",
	} {
		data, _ := hex.DecodeString(text)
		if v, err := Decode(data); err == nil || v != nil {
			t.Errorf("%s: got %s, %v", name, Repr(v), err)
		}
	}
}

func drawScalar(t *rapid.T) Value {
	n, raw := rapid.Int64().Draw(t, "n"), rapid.SliceOf(rapid.Byte()).Draw(t, "raw")
	moment := time.Unix(n%1e10, n%1e9).In(time.FixedZone("", int(n%50000)))
	return rapid.SampledFrom([]Value{
		nil, Bool(n > 0), Int(n), IntOf(new(big.Int).Lsh(big.NewInt(n), uint(len(raw)))), Float(rapid.Float64().Draw(t, "f")),
		String(raw), String(rapid.String().Draw(t, "text")), Bytes(raw), Time{moment, n%2 == 0, n%3 == 0},
	}).Draw(t, "scalar")
}

func drawValue(t *rapid.T, depth int) Value {
	if depth == 0 {
		return drawScalar(t)
	}
	m, items := NewMap(), make([]Value, rapid.IntRange(0, 4).Draw(t, "size"))
	for i := range items {
		items[i] = drawValue(t, rapid.IntRange(0, depth-1).Draw(t, "depth"))
		m.SetKey(drawScalar(t), items[i])
	}
	return rapid.SampledFrom([]Value{m, ListOf(items...), TupleOf(items...), setOf(m.Keys()...)}).Draw(t, "container")
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := drawValue(t, 4)
		encoded, err := Encode(v)
		if err != nil {
			t.Fatal(err)
		}
		if decoded, err := Decode(encoded); !Equal(decoded, v) || Repr(decoded) != Repr(v) {
			t.Fatalf("%s came back as %s: %v", Repr(v), Repr(decoded), err)
		}
	})
}

func FuzzDecode(f *testing.F) {
	seed, _ := Encode(MapOf("a", TupleOf(twoTo(70), Float(1), String("\xff"), setOf(nil), Time{})))
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Decode(data)
		if err != nil {
			return
		}
		first, err := Encode(v)
		again, _ := Decode(first)
		if second, _ := Encode(again); err != nil || !bytes.Equal(first, second) {
			t.Fatalf("%s is not stable: %v", Repr(v), err)
		}
	})
}

func BenchmarkStateRun(b *testing.B) {
	run := NewMap()
	for i := range 1000 {
		run.Set(fmt.Sprintf("file_|-%d_|-/etc/%[1]d_|-managed", i), MapOf("name", "/etc/file", "result", true, "changes", NewMap(),
			"comment", "File is in the correct state", "__run_num__", i, "start_time", "10:00:00.000000", "duration", 0.25))
	}
	encoded, _ := Encode(run)
	b.Run("Encode", func(b *testing.B) {
		for b.Loop() {
			_, _ = Encode(run)
		}
	})
	b.Run("Decode", func(b *testing.B) {
		for b.Loop() {
			_, _ = Decode(encoded)
		}
	})
}
