// Package jinja renders Jinja 3.1 templates as Salt configures them: in a
// sandbox, with strict undefined values, `do`, loop controls and Salt's tags.
//
// Text goes one way. Package syntax scans, parses and resolves it into a
// Template, which never changes and may be shared. This package walks that
// tree. Package py gives its values Python's behaviour, and package builtin
// holds Jinja's own filters, tests and globals.
package jinja

import (
	"context"
	"errors"
	"time"

	"github.com/brine-cm/brine/internal/jinja/internal/builtin"
	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/jinja/syntax"
	"github.com/brine-cm/brine/internal/value"
)

// The limits of one render. A template that passes one fails.
const (
	// MaxSteps bounds work. A step is one node of the template, or a few
	// items or bytes that an operation visits.
	MaxSteps = py.MaxSteps
	// MaxMemory bounds the bytes that a render holds at once.
	MaxMemory = py.MaxMemory
	// MaxText bounds the bytes of the output, and of any one string.
	MaxText = py.MaxText
	// MaxItems bounds the items of any one list.
	MaxItems = py.MaxItems
	// MaxRange bounds the items of a range, as Jinja's sandbox does.
	MaxRange = builtin.MaxRange
	// MaxIntBits bounds the size of an integer.
	MaxIntBits = py.MaxIntBits
	// MaxRecursion bounds the nesting of macro calls, includes and imports.
	MaxRecursion = py.MaxRecursion
	// MaxNesting bounds the nesting of tags and expressions in the source.
	MaxNesting = syntax.MaxNesting
)

// Options are the settings that decide how a template's text is read.
// The zero Options are Jinja's defaults.
type Options = syntax.Options

// Template is a parsed template. It is safe to cache, and to render from many goroutines.
type Template struct{ file *syntax.File }

// Parse reads a template. Its errors are *diag.Error, and call the file name.
func Parse(name, source string, options Options) (*Template, error) {
	file, err := syntax.Parse(name, source, options)
	if err != nil {
		return nil, err
	}
	return &Template{file}, nil
}

// Name returns the name that was given to Parse.
func (t *Template) Name() string { return t.file.Name }

// Named returns the same template under another name, without parsing it again.
func (t *Template) Named(name string) *Template {
	if name == t.file.Name {
		return t
	}
	renamed := *t.file
	renamed.Name = name
	return &Template{&renamed}
}

// Environment is what the host gives to a render. It is only read, so its
// tables may be shared. Its entries hide the built-in ones of the same name.
type Environment struct {
	Loader  Loader
	Filters map[string]Filter
	Tests   map[string]Test
	// Globals are seen by every template, also by one that is imported
	// without context. The first map that holds a name decides.
	Globals []*value.Map
	// OnChance, if set, is told the name of each builtin that draws a random number.
	OnChance func(name string)
	// AfterImport, if set, is told when each imported or included template began, once it has run.
	AfterImport func(began time.Time, name string)
	// AllowUndefined makes an undefined value print as nothing, be false and
	// be empty, where it would fail.
	AllowUndefined bool
	// MaxSteps, if not zero, replaces the constant of that name.
	MaxSteps int
}

// Filter is a filter of the host's. The subject may be undefined.
type Filter func(t *Thread, subject value.Value, args value.Args) (value.Value, error)

// Test is a test of the host's. The subject may be undefined.
type Test func(t *Thread, subject value.Value, args value.Args) (bool, error)

// Loader finds the template that from includes, imports or extends. A render
// asks once for each name and asker, and takes templates with the same Name to
// be the same. If there is no such template, the error wraps ErrNotFound.
type Loader func(ctx context.Context, name string, from *Template) (Loaded, error)

// Loaded is a template that a Loader found.
type Loaded struct {
	Template *Template
	// Globals hide the environment's where the template is used without context.
	Globals *value.Map
}

// ErrNotFound marks the errors of a Loader that `ignore missing` ignores.
var ErrNotFound = errors.New("template not found")

// Render returns the template's output. The variables, which may be nil, are
// seen by it and by what it includes or imports with context. Its errors are *diag.Error.
func (t *Template) Render(ctx context.Context, env *Environment, vars *value.Map) (string, error) {
	return newThread(ctx, env).render(t, vars, &output{})
}

// RenderMapped is Render that also tells where each line of the output came from.
func (t *Template) RenderMapped(ctx context.Context, env *Environment, vars *value.Map) (string, *SourceMap, error) {
	out := &output{mapped: true}
	text, err := newThread(ctx, env).render(t, vars, out)
	return text, &SourceMap{text: text, marks: out.marks}, err
}

// Check reports, without rendering, the first filter or test that the template
// names and env lacks. As in Jinja, one that stands under a condition is
// excused until it is reached. Render makes the same check.
func (t *Template) Check(env *Environment) error {
	thread := newThread(context.Background(), env)
	return thread.protect(func() { thread.checkNames(t) })
}
