package check

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// Report is what a check found.
type Report struct {
	Files  int `value:"files"`
	States int `value:"states"`
	// Errors would stop a run or fail a state. Warnings would not.
	Errors   []Finding `value:"errors"`
	Warnings []Finding `value:"warnings"`
	// Skipped names the functions that templates called and the check did not run.
	Skipped []string `value:"skipped_calls"`
	// Lacking is what the tree uses, on any branch, that Brine does not have.
	Lacking []Gap `value:"lacking"`
}

// Finding is one fault.
type Finding struct {
	File    string `value:"file"`
	Line    int    `value:"line"`
	Message string `value:"message"`
	text    string // with its place, excerpt and chain
}

// Gap is one thing that Brine lacks, and the first place that uses it.
type Gap struct {
	Kind string `value:"kind"`
	Name string `value:"name"`
	File string `value:"file"`
	Line int    `value:"line"`
}

func findingOf(err error) Finding {
	if fault, ok := errors.AsType[*diag.Error](err); ok {
		return Finding{fault.At.File, fault.At.Line, fault.Cause.Error(), err.Error()}
	}
	return Finding{Message: err.Error(), text: err.Error()}
}

// Value is the report as data, for JSON.
func (r Report) Value() value.Value { return value.Of(r) }

// Text is the report for a reader.
func (r Report) Text() string {
	var b strings.Builder
	for _, f := range r.Errors {
		fmt.Fprintf(&b, "error: %s\n", f.text)
	}
	for _, f := range r.Warnings {
		fmt.Fprintf(&b, "warning: %s\n", f.text)
	}
	fmt.Fprintf(&b, "Checked %s and %s: %s, %s.\n",
		count(r.Files, "file"), count(r.States, "state"), count(len(r.Errors), "error"), count(len(r.Warnings), "warning"))
	b.WriteString("No state was run, and no command that a template asks for.\n")
	if len(r.Skipped) > 0 {
		fmt.Fprintf(&b, "These calls were skipped and gave empty text, so a real run may differ: %s.\n", strings.Join(r.Skipped, ", "))
	}
	if len(r.Lacking) == 0 {
		b.WriteString("Nothing was found that Brine lacks.\n")
		return b.String()
	}
	b.WriteString("The tree uses what Brine lacks:\n")
	for _, gap := range r.Lacking {
		fmt.Fprintf(&b, "  %s %s (%s)\n", gap.Kind, gap.Name, diag.Position{File: gap.File, Line: gap.Line})
	}
	return b.String()
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
