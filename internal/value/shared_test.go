package value_test

import (
	"testing"

	"github.com/brine-cm/brine/internal/value"
)

// doubled describes 2^80 leaves in little memory.
func doubled(leaf value.Value) value.Value {
	for range 80 {
		leaf = value.ListOf(leaf, leaf)
	}
	return leaf
}

func TestEqualEndsOnSharedAndCyclicData(t *testing.T) {
	if !value.Equal(doubled(value.Int(1)), doubled(value.Float(1))) {
		t.Error("equal shared lists differ")
	}
	a := value.ListOf(doubled(nil), value.Int(1))
	b := value.ListOf(doubled(nil), value.Int(2))
	if value.Equal(a, b) {
		t.Error("a difference after shared lists was missed")
	}
	a.Items, b.Items = []value.Value{a, a}, []value.Value{b, b}
	if !value.Equal(a, b) {
		t.Error("lists that hold only themselves differ")
	}
}

func TestCopyKeepsSharingAndCycles(t *testing.T) {
	original := value.ListOf(doubled(nil))
	original.Append(original)
	made := value.Copy(original).(*value.List)
	halves := made.Items[0].(*value.List).Items
	if made == original || made.Items[1] != made || made.Items[0] == original.Items[0] || halves[0] != halves[1] {
		t.Error("the copy is not shaped as the original")
	}
}
