// Package value holds users' data with Python's semantics: ordered containers
// that are shared by reference, Python's equality, and Python's text forms.
package value

import (
	"iter"
	"math/big"
	"slices"
	"time"
)

// MaxDepth bounds every recursive walk, so that data that contains itself
// cannot overflow the stack.
const MaxDepth = 1000

// Value is a piece of users' data. The nil Value is Python's None.
// Other packages may add types, such as a template's macros.
type Value interface {
	// Type is the name that Python gives the value's type.
	Type() string
}

type (
	// Bool is Python's bool.
	Bool bool
	// Int is a Python int that fits in 64 bits.
	Int int64
	// BigInt is a Python int that does not fit in an Int. Build it with IntOf.
	BigInt struct{ *big.Int }
	// Float is Python's float.
	Float float64
	// String is Python's str, held as UTF-8.
	String string
	// Bytes is Python's bytes.
	Bytes string
	// List is Python's list.
	List struct{ Items []Value }
	// Tuple is Python's tuple.
	Tuple struct{ Items []Value }
	// Set is Python's set, in insertion order. Its members are the keys of Members.
	Set struct{ Members Map }
)

// Time is Python's datetime, or its date if DateOnly is set.
type Time struct {
	time.Time
	DateOnly bool
	Zoned    bool // false for a naive datetime, whose zone means nothing
}

func (Bool) Type() string   { return "bool" }
func (Int) Type() string    { return "int" }
func (BigInt) Type() string { return "int" }
func (Float) Type() string  { return "float" }
func (String) Type() string { return "str" }
func (Bytes) Type() string  { return "bytes" }
func (*List) Type() string  { return "list" }
func (*Tuple) Type() string { return "tuple" }
func (*Set) Type() string   { return "set" }
func (*Map) Type() string   { return "dict" }

func (t Time) Type() string {
	if t.DateOnly {
		return "date"
	}
	return "datetime"
}

// A Subtype is another package's variant of a type here, such as a string that
// is marked as safe. It is equal to, and the same key as, its plain value.
type Subtype interface {
	Value
	Plain() Value
}

// Plain returns the plain value of a Subtype, and any other value as it is.
func Plain(v Value) Value {
	if sub, ok := v.(Subtype); ok {
		return sub.Plain()
	}
	return v
}

// A Wrapper is another package's value that prints as one value between two
// texts. Unlike a Repr method, that is safe if the value contains the wrapper.
type Wrapper interface {
	Value
	Wrapped() (open string, inner Value, shut string)
}

// TypeOf is Value.Type that also accepts None.
func TypeOf(v Value) string {
	if v == nil {
		return "NoneType"
	}
	return v.Type()
}

// IntOf returns n as an Int if it fits, and as a BigInt otherwise.
func IntOf(n *big.Int) Value {
	if n.IsInt64() {
		return Int(n.Int64())
	}
	return BigInt{n}
}

// Int returns 1 for True and 0 for False.
func (b Bool) Int() Int {
	if b {
		return 1
	}
	return 0
}

// ListOf returns a list that owns items.
func ListOf(items ...Value) *List { return &List{Items: items} }

// TupleOf returns a tuple that owns items.
func TupleOf(items ...Value) *Tuple { return &Tuple{Items: items} }

// Strings returns a list of the given texts.
func Strings[S ~string](texts []S) *List {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = String(text)
	}
	return ListOf(items...)
}

// Append adds items to the end of the list.
func (l *List) Append(items ...Value) { l.Items = append(l.Items, items...) }

// All yields the set's members.
func (s *Set) All() iter.Seq[Value] { return slices.Values(s.Members.Keys()) }

// Items returns the elements of a list, tuple or set.
func Items(v Value) ([]Value, bool) {
	switch v := v.(type) {
	case *List:
		return v.Items, true
	case *Tuple:
		return v.Items, true
	case *Set:
		return v.Members.Keys(), true
	}
	return nil, false
}

// Truthy reports whether Python's bool(v) is True. A type from another package
// is true unless it has a Truthy method.
func Truthy(v Value) bool {
	switch v := v.(type) {
	case nil:
		return false
	case Bool:
		return bool(v)
	case Int:
		return v != 0
	case Float:
		return v != 0
	case String:
		return v != ""
	case Bytes:
		return v != ""
	case *List:
		return len(v.Items) > 0
	case *Tuple:
		return len(v.Items) > 0
	case *Set:
		return v.Members.Len() > 0
	case *Map:
		return v.Len() > 0
	case interface{ Truthy() bool }:
		return v.Truthy()
	}
	return true
}

// Args are the arguments of a call.
type Args struct {
	Positional []Value
	Named      *Map // may be nil
}

// Positional returns arguments that have no names.
func Positional(values ...Value) Args { return Args{Positional: values} }
