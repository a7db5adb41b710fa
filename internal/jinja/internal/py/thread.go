// Package py gives template values Python's behaviour: operators, attributes,
// methods, iteration and formatting, all within limits.
//
// Nearly every operation can fail, so like Python they raise: Raise unwinds as
// far as Catch. Package jinja catches at each entry, and its callers see errors.
package py

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"

	"github.com/brine-cm/brine/internal/value"
)

// The limits, which package jinja documents.
const (
	MaxSteps     = 100_000_000
	MaxMemory    = 256 << 20
	MaxText      = 64 << 20
	MaxItems     = 2_000_000
	MaxIntBits   = 1 << 16
	MaxRecursion = 300
)

const (
	// bytesPerStep prices scanning and copying. No step allocates much more than this.
	bytesPerStep = 64
	// checkInterval is the number of steps between looks at the context and the heap.
	checkInterval = 1 << 17
)

// Thread holds the budget of one render.
type Thread struct {
	Context  context.Context
	MaxSteps int
	// Lenient makes undefined values act as empty ones.
	Lenient bool
	Eval    Evaluator
	// Depth counts the calls that have been entered and not left.
	Depth int

	steps, nextCheck int
	heapAtStart      int
	methods          map[string]Table
}

// Evaluator is what builtins need from the render that calls them.
type Evaluator interface {
	Call(callee value.Value, args value.Args) value.Value
	Filter(name string, subject value.Value, args value.Args) value.Value
	Test(name string, subject value.Value, args value.Args) value.Value
	IsCallable(v value.Value) bool
	HasFilter(name string) bool
	HasTest(name string) bool
	Autoescape() bool
	// Chance says that the named builtin draws a random number.
	Chance(name string)
	Newline() string
}

// NewThread returns a thread with a full budget.
func NewThread(ctx context.Context) *Thread {
	return &Thread{Context: ctx, MaxSteps: MaxSteps, methods: methodsByType()}
}

type exception struct{ error }

// Throw unwinds to the nearest Catch.
func Throw(err error) { panic(exception{err}) }

// Raise throws a new error. It never returns: its result lets it end a function.
func Raise(format string, args ...any) value.Value {
	panic(exception{fmt.Errorf(format, args...)})
}

// Catch runs do, and returns what it throws.
func Catch(do func()) (err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case exception:
			err = caught.error
		default:
			panic(caught)
		}
	}()
	do()
	return nil
}

// Spend counts steps of work, and raises if the render must stop.
func (t *Thread) Spend(steps int) {
	if t.steps += steps; t.steps > t.nextCheck {
		t.check()
	}
}

// SpendOn counts one pass over a string, sequence or big integer. Maps are
// free here, because measuring one counts as reading all of it.
func (t *Thread) SpendOn(v value.Value) {
	switch v := v.(type) {
	case *value.List:
		t.Spend(len(v.Items) / 2)
	case *value.Tuple:
		t.Spend(len(v.Items) / 2)
	case value.BigInt:
		t.Spend(v.BitLen() / 4)
	default:
		if text, ok := rawText(v); ok {
			t.SpendText(len(text))
		}
	}
}

// SpendText accounts for a string of the given size, before it is made.
func (t *Thread) SpendText(size int) {
	CheckText(size)
	t.Spend(size / bytesPerStep)
}

// SpendItems accounts for a list of the given size, before it is made.
func (t *Thread) SpendItems(count int) {
	CheckItems(count)
	t.Spend(count / 2)
}

// CheckText raises if a string may not have the given size.
func CheckText(size int) {
	if size > MaxText {
		Raise("text is larger than the limit of %d MiB", MaxText>>20)
	}
}

// CheckItems raises if a list may not have the given size.
func CheckItems(count int) {
	if count > MaxItems {
		Raise("a sequence has more than the limit of %d items", MaxItems)
	}
}

func (t *Thread) check() {
	if t.steps > t.MaxSteps {
		Raise("the template takes more than the limit of %d steps", t.MaxSteps)
	}
	if err := t.Context.Err(); err != nil {
		Throw(err)
	}
	if t.steps > checkInterval {
		t.checkMemory()
	}
	t.nextCheck = min(t.steps+checkInterval, t.MaxSteps)
}

// checkMemory needs two signs, because the heap is the whole process's and
// steps also count garbage: this render has done enough work to fill
// MaxMemory, and the live heap has grown by that much meanwhile.
func (t *Thread) checkMemory() {
	if t.heapAtStart == 0 {
		t.heapAtStart = heapSize()
	}
	// The margin keeps a render that stays just under the limit from collecting at every check.
	if t.steps*bytesPerStep < MaxMemory || heapSize()-t.heapAtStart < MaxMemory*5/4 {
		return
	}
	if runtime.GC(); heapSize()-t.heapAtStart > MaxMemory {
		Raise("the template holds more than the limit of %d MiB of memory", MaxMemory>>20)
	}
}

func heapSize() int {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

// Enter counts one level of recursion, until Leave.
func (t *Thread) Enter() {
	if t.Depth++; t.Depth > MaxRecursion {
		Raise("maximum recursion depth exceeded: the limit is %d", MaxRecursion)
	}
}

// Leave undoes Enter.
func (t *Thread) Leave() { t.Depth-- }

func checkDepth(depth int) {
	if depth > value.MaxDepth {
		Raise("data is nested more than the limit of %d deep", value.MaxDepth)
	}
}
