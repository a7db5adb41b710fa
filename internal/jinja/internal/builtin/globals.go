package builtin

import (
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/value"
)

// MaxRange is the most items that Jinja's sandbox lets a range have.
const MaxRange = 100_000

// Globals returns the built-in functions. Do not change the table.
var Globals = sync.OnceValue(func() map[string]value.Value {
	globals := map[string]value.Value{}
	for name, function := range (py.Table{
		"range":     py.Variadic(newRange),
		"dict":      py.Variadic(func(c *py.Call) value.Value { return c.Fill(value.NewMap()) }),
		"namespace": py.Variadic(func(c *py.Call) value.Value { return &Namespace{c.Fill(value.NewMap())} }),
		"cycler":    py.Variadic(newCycler),
		"joiner":    py.Def(newJoiner, py.Optional("sep", ", ")),
		"lipsum":    py.Def(lipsum, py.Optional("n", 5), py.Optional("html", true), py.Optional("min", 20), py.Optional("max", 100)),
	}) {
		globals[name] = &py.Function{Name: name, Builtin: function}
	}
	return globals
})

func newRange(c *py.Call) value.Value {
	args := c.Rest(0)
	if len(c.Args) == 1 {
		args.Positional = []value.Value{value.Int(0), c.Args[0]}
	}
	bounds := py.Bind(c.Name, args, []py.Param{py.Required("start"), py.Required("stop"), py.Optional("step", 1)})
	r := py.Range{Start: py.RangeBound(bounds[0]), Stop: py.RangeBound(bounds[1]), Step: py.RangeBound(bounds[2])}
	if r.Step == 0 {
		py.Raise("range() arg 3 must not be zero")
	} else if r.Len() > MaxRange {
		py.Raise("a range has more than the limit of %d items", MaxRange)
	}
	return r
}

// Namespace is an object whose attributes a set tag may assign.
type Namespace struct{ attrs *value.Map }

// Set assigns an attribute.
func (n *Namespace) Set(name string, v value.Value) { n.attrs.Set(name, v) }

func (*Namespace) Type() string                             { return "Namespace" }
func (n *Namespace) Attr(name string) (value.Value, bool)   { return n.attrs.Lookup(name) }
func (n *Namespace) AttrNames() []string                    { return py.FieldNames(n.attrs) }
func (n *Namespace) Wrapped() (string, value.Value, string) { return "<Namespace ", n.attrs, ">" }

type cycler struct {
	items    []value.Value
	position int
}

func newCycler(c *py.Call) value.Value {
	if len(c.Args) == 0 {
		py.Raise("at least one item has to be provided")
	}
	return &cycler{items: c.Args}
}

func (*cycler) Type() string { return "Cycler" }

func (y *cycler) Attr(name string) (value.Value, bool) {
	switch name {
	case "current":
		return y.items[y.position], true
	case "items":
		return value.TupleOf(y.items...), true
	case "pos":
		return value.Int(y.position), true
	case "next":
		return &py.Function{Name: name, Self: y, Builtin: py.Def(y.next)}, true
	case "reset":
		return &py.Function{Name: name, Self: y, Builtin: py.Def(y.reset)}, true
	}
	return nil, false
}

func (y *cycler) next(*py.Call) value.Value {
	item := y.items[y.position]
	y.position = (y.position + 1) % len(y.items)
	return item
}

func (y *cycler) reset(*py.Call) value.Value {
	y.position = 0
	return nil
}

func newJoiner(c *py.Call) value.Value {
	var upcoming value.Value = value.String("")
	return &py.Function{Name: c.Name, Builtin: py.Def(func(*py.Call) (result value.Value) {
		result, upcoming = upcoming, c.Args[0]
		return result
	})}
}

const fillerWords = `lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor incididunt ut
	labore et dolore magna aliqua enim ad minim veniam quis nostrud exercitation ullamco laboris nisi aliquip`

func lipsum(c *py.Call) value.Value {
	c.Eval.Chance("lipsum")
	count, html, fewest, most := c.Int(0), c.Bool(1), c.Int(2), c.Int(3)
	if most <= fewest {
		py.Raise("lipsum needs a max above its min")
	}
	open, shut, between := "", "", "\n\n"
	if html {
		open, shut, between = "<p>", "</p>", "\n"
	}
	var out py.Text
	for i := range count {
		if i > 0 {
			out.Add(between)
		}
		out.Add(open + fillerParagraph(c, fewest+rand.IntN(most-fewest)) + shut)
	}
	if html {
		return py.Markup(out.String())
	}
	return value.String(out.String())
}

func fillerParagraph(c *py.Call, length int) string {
	const wordsInSentence = 12
	vocabulary := strings.Fields(fillerWords)
	c.SpendItems(len(vocabulary) + max(length, 0))
	words := make([]string, max(length, 0))
	for i := range words {
		words[i] = vocabulary[rand.IntN(len(vocabulary))]
		if i%wordsInSentence == 0 {
			words[i] = py.TitleWords(words[i])
		}
		if (i+1)%wordsInSentence == 0 || i == length-1 {
			words[i] += "."
		}
	}
	return strings.Join(words, " ")
}
