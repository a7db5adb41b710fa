package decl

import (
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/value"
)

// Verdict is a state's result.
type Verdict int

const (
	// Pending is Salt's None: a real run would change something.
	Pending Verdict = iota
	// Succeeded is Salt's True.
	Succeeded
	// Failed is Salt's False.
	Failed
)

// Value returns the verdict as Salt reports it.
func (v Verdict) Value() value.Value {
	if v == Pending {
		return nil
	}
	return value.Bool(v == Succeeded)
}

// Plan is what a state would do. Without steps, the machine is as described.
type Plan struct {
	Steps []Step
	// Comment is reported when there are no steps, and DryComment replaces it in a dry run.
	Comment, DryComment string
	// Name replaces the state's name in the result, as when a path was expanded.
	Name string
	// Extra holds further keys of the result, such as warnings.
	Extra *value.Map
}

// Step is one change. The steps' comments are joined by newlines, and their changes are merged.
type Step struct {
	Would, Did string
	Changes    *value.Map
	// Forecast replaces Changes in a dry run, if it is not nil.
	Forecast *value.Map
	// Expect is the verdict of a dry run, for the few states that know it beforehand.
	Expect Verdict
	// Do makes the change. If it fails, only the changes that it has put in the report are shown.
	Do func(context.Context, Writer, *Report) error
	// Rehearse, if set, runs in a dry run. It is only for a dry run that the user wrote or that happens elsewhere.
	Rehearse func(context.Context, Writer, *Report) error
}

// Report lets a step replace its forecast with facts. What it leaves unset stays as in the Step.
type Report struct {
	Comment string
	Changes *value.Map
	Extra   *value.Map
	// Verdict is for Rehearse, and starts as the step's Expect.
	Verdict Verdict
}

// Satisfied returns a plan with nothing to do.
func Satisfied(format string, args ...any) Plan { return Plan{Comment: fmt.Sprintf(format, args...)} }

// Steps returns a plan that takes the given steps in order.
func Steps(steps ...Step) Plan { return Plan{Steps: steps} }

// MissingError is a failure in a real run. A dry run reports it as pending,
// because an earlier state might supply what is missing.
type MissingError struct {
	Reason   string
	Would    string     // the dry run's comment, if that is not Reason
	Forecast *value.Map // the dry run's changes
}

func (e *MissingError) Error() string { return e.Reason }

// Missing returns a *MissingError with the given reason.
func Missing(format string, args ...any) error {
	return &MissingError{Reason: fmt.Sprintf(format, args...)}
}
