package diag

import "fmt"

// Related is a cause that involves a second place, such as the first use of a
// key. If At names no file, it is in the same file as the fault.
type Related struct {
	Problem  string
	Relation string // such as "first used at"
	At       Position
}

func (r *Related) Error() string { return fmt.Sprintf("%s (%s %s)", r.Problem, r.Relation, r.At) }
