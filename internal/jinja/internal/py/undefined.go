package py

import (
	"fmt"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// Undefined stands for a missing variable, attribute or item. It may be stored,
// passed and tested. A lenient one may also be printed, compared and looped over.
type Undefined struct {
	lenient bool
	explain func() string // most are only tested, so the message is made late
}

// UndefinedError says what was missing when an undefined value was used.
type UndefinedError struct{ Message string }

func (e *UndefinedError) Error() string { return e.Message }

func (u *Undefined) Type() string {
	if u.lenient {
		return "Undefined"
	}
	return "StrictUndefined"
}

func (*Undefined) Repr() string { return "Undefined" }
func (*Undefined) Str() string  { return "" }
func (*Undefined) Truthy() bool { return false }

// Lenient reports whether u acts as an empty value.
func (u *Undefined) Lenient() bool { return u.lenient }

// Undefined returns an undefined value that fails with the given explanation.
func (t *Thread) Undefined(explain func() string) value.Value {
	return &Undefined{t.Lenient, explain}
}

// Missing is Undefined with a fixed message.
func (t *Thread) Missing(message string) value.Value {
	return t.Undefined(func() string { return message })
}

// Blank returns an undefined value that is lenient even in a strict render.
func Blank(message string) value.Value {
	return &Undefined{true, func() string { return message }}
}

func (t *Thread) missingMember(owner, key value.Value) value.Value {
	return t.Undefined(func() string {
		what := "None"
		if owner != nil {
			what = owner.Type() + " object"
		}
		name, isText := AsText(key)
		if !isText {
			return fmt.Sprintf("%s has no element %s", what, t.Repr(key))
		}
		return fmt.Sprintf("'%s' has no attribute %s%s", what, value.Repr(key), diag.DidYouMean(name, t.memberNames(owner)))
	})
}

// IsUndefined reports whether v is undefined.
func IsUndefined(v value.Value) bool {
	_, is := v.(*Undefined)
	return is
}

// Defined returns v, and raises if it is undefined.
func Defined(v value.Value) value.Value {
	if u, is := v.(*Undefined); is {
		Throw(&UndefinedError{u.explain()})
	}
	return v
}

// Usable returns v, and raises if it is strictly undefined.
func Usable(v value.Value) value.Value {
	if u, is := v.(*Undefined); is && !u.lenient {
		Defined(u)
	}
	return v
}

// Truth is Python's bool(v).
func Truth(v value.Value) bool { return value.Truthy(value.Plain(Usable(v))) }
