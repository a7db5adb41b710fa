package value

import (
	"slices"
	"testing"
)

func FuzzDecodeTexts(f *testing.F) {
	seed, err := Encode(MapOf("nested", MapOf("os", "inner", "list", ListOf(Int(-1), Float(2), TupleOf(Bytes("x")), nil)), "os", "Debian", "count", 3))
	if got := DecodeTexts(seed, "count", "os", "absent"); err != nil || !slices.Equal(got, []string{"", "Debian", ""}) {
		f.Fatalf("got %q, %v", got, err)
	}
	for end := range len(seed) + 1 {
		f.Add(seed[:end])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got := DecodeTexts(data, "os")[0]
		whole, err := Decode(data)
		m, _ := whole.(*Map)
		if want, isText := m.Get("os").(String); err == nil && isText && got != "" && got != string(want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
