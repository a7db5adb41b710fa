package decl

import "github.com/brine-cm/brine/internal/value"

// Names is an argument that is given as a list, or as one text with commas.
type Names []string

// Parse implements Parser.
func (n *Names) Parse(v value.Value) error {
	*n = value.CommaList(v)
	return nil
}
