package syntax

import "github.com/brine-cm/brine/internal/value"

// Pos is an offset in File.Source.
type Pos int

// At returns p, and so makes a Node of each type that embeds it.
func (p Pos) At() Pos { return p }

// Node is a part of a template.
type Node interface{ At() Pos }

// Expr is a node that has a value.
type Expr Node

// Stmt is a node that prints or assigns.
type Stmt Node

// The expressions.
type (
	// Const is a literal string, number, boolean or none.
	Const struct {
		Pos
		Value value.Value
	}
	// Name reads or assigns a variable.
	Name struct {
		Pos
		Name string
		Ref
	}
	// List is [a, b].
	List struct {
		Pos
		Items []Expr
	}
	// Tuple is (a, b).
	Tuple struct {
		Pos
		Items []Expr
	}
	// Dict is {key: value}.
	Dict struct {
		Pos
		Keys, Values []Expr
	}
	// Unary is -x, +x or not x.
	Unary struct {
		Pos
		Op string
		X  Expr
	}
	// Binary is arithmetic, `and` or `or`.
	Binary struct {
		Pos
		Op   string
		X, Y Expr
	}
	// Compare is a chain such as a < b <= c.
	Compare struct {
		Pos
		X    Expr
		Rest []Comparison
	}
	// Concat is a ~ b ~ c.
	Concat struct {
		Pos
		Parts []Expr
	}
	// Cond is `Then if Test else Else`. Else may be nil.
	Cond struct {
		Pos
		Test, Then, Else Expr
	}
	// Attr is x.name. As a target, it assigns to a namespace.
	Attr struct {
		Pos
		X    Expr
		Name string
	}
	// Item is x[key].
	Item struct {
		Pos
		X, Key Expr
	}
	// Slice is x[start:stop:step]. Each bound may be nil.
	Slice struct {
		Pos
		X, Start, Stop, Step Expr
	}
	// Call is fn(args).
	Call struct {
		Pos
		Fn   Expr
		Args Args
	}
	// Apply is `x | name(args)`, or `x is name(args)` if IsTest is set.
	Apply struct {
		Pos
		X      Expr
		Name   string
		Args   Args
		IsTest bool
		// LoadsData marks Salt's load and import tags. X is then a Captured, or names a module.
		LoadsData bool
	}
	// Captured is the text that Body prints: the subject of a filter or set block.
	Captured struct {
		Pos
		Body Body
	}
)

// Comparison is one link of a Compare.
type Comparison struct {
	Pos
	Op string
	Y  Expr
}

// Args are the arguments of a call, filter or test.
type Args struct {
	Positional     []Expr
	Named          []NamedArg
	Star, StarStar Expr // nil if absent
}

// NamedArg is name=value.
type NamedArg struct {
	Name  string
	Value Expr
}

// The statements.
type (
	// Text is the text between tags.
	Text struct {
		Pos
		Text string
	}
	// Print is {{ x }}.
	Print struct {
		Pos
		X Expr
	}
	// Emit prints the result of a filter or call block as it is.
	Emit struct {
		Pos
		X Expr
	}
	// Do evaluates X for its effects.
	Do struct {
		Pos
		X Expr
	}
	// Set assigns to a Name, an Attr or a Tuple of targets.
	Set struct {
		Pos
		Target, Value Expr
	}
	// If runs the first branch whose test holds, or Else.
	If struct {
		Pos
		Branches []Branch
		Else     []Stmt
	}
	// For is a loop.
	For struct {
		Pos
		Target, Iter Expr
		Filter       *LoopFilter // nil if absent
		Body, Else   Body
		Loop         *Name // nil if the body does not use `loop`
		Recursive    bool
	}
	// Jump is break or continue.
	Jump struct {
		Pos
		Break bool
	}
	// With runs Body with Targets assigned.
	With struct {
		Pos
		Targets, Values []Expr
		Body            Body
	}
	// Autoescape runs Body with escaping on or off.
	Autoescape struct {
		Pos
		On   Expr
		Body Body
	}
	// Block is a part that a child template may replace.
	Block struct {
		Pos
		Name             string
		Scoped, Required bool
		Body             Body
	}
	// Extends names the parent template.
	Extends struct {
		Pos
		Template Expr
	}
	// Include prints another template.
	Include struct {
		Pos
		Template                   Expr
		IgnoreMissing, WithContext bool
	}
	// Import assigns another template's module to Target, or its exports to Names.
	Import struct {
		Pos
		Template    Expr
		Target      *Name
		Names       []ImportedName
		WithContext bool
	}
)

// Branch is an if or elif.
type Branch struct {
	Test Expr
	Body []Stmt
}

// LoopFilter is the `if` of a loop. It has its own copy of the loop's target.
type LoopFilter struct {
	Target, Test Expr
	Scope        Scope
}

// ImportedName is `Name as Target`.
type ImportedName struct {
	Name   string
	Target *Name
}

// Macro is an expression whose value is a macro. A macro tag assigns it, and a
// call block passes it as `caller`.
type Macro struct {
	Pos
	Name   string // empty for a call block
	Params []Param
	Body   Body
	// The special parameters, each nil unless the body uses it.
	Caller, Varargs, Kwargs *Name
}

// Param is a macro's parameter. Default may be nil.
type Param struct {
	Name    *Name
	Default Expr
}

// Body is statements that have their own variables.
type Body struct {
	Stmts []Stmt
	Scope Scope
}

// Scope lists the variables of a Body. Each has a slot in the body's frame.
type Scope struct {
	Vars []Var
	// Flow is set where text goes straight to the template's output, and so is
	// dropped once the template has named a parent.
	Flow bool
}

// Var is a variable of a Scope.
type Var struct {
	Name     string
	Start    Start
	Outer    Ref  // for FromOuter
	Assigned bool // the scope assigns it, so includes see it
}

// Start says what a variable holds when its scope is entered.
type Start uint8

// The ways in which a variable starts.
const (
	Unset       Start = iota // nothing: it is assigned before it is read
	FromContext              // the context's variable of that name
	FromOuter                // a copy of an enclosing scope's variable
	Self                     // the template's blocks
	Super                    // the block that this one replaces
)

// Ref finds a variable: Up scopes outwards, in Slot.
type Ref struct{ Up, Slot int }
