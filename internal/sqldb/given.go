package sqldb

import (
	"database/sql/driver"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// Given is a list of rows that a statement reads as the table "given", in place of arguments.
// The statement may be run on one part of the rows after another.
type Given struct {
	names, types []string
	cells        []any
}

// NewGiven takes the columns as in "minion TEXT, size BIGINT". The other types are BLOB and BOOLEAN.
func NewGiven(columns string) *Given {
	g := &Given{}
	for column := range strings.SplitSeq(columns, ", ") {
		name, kind, _ := strings.Cut(column, " ")
		g.names, g.types = append(g.names, name), append(g.types, kind)
	}
	return g
}

// Add appends a row.
func (g *Given) Add(row ...any) {
	g.cells = withRoom(g.cells, len(row))
	for _, cell := range row {
		plain, err := driver.DefaultParameterConverter.ConvertValue(cell)
		if err != nil || len(row) != len(g.names) {
			panic(fmt.Sprintf("sqldb: %d cells with a %T do not fit the columns %v", len(row), cell, g.names))
		}
		g.cells = append(g.cells, plain)
	}
}

// withRoom doubles a slice that is full. By itself append grows a long one by a quarter, and leaves four times the garbage.
func withRoom[T any](items []T, more int) []T {
	if len(items)+more <= cap(items) {
		return items
	}
	return slices.Grow(items, max(more, len(items)))
}

func (g *Given) with(source string) string {
	return "WITH given (" + strings.Join(g.names, ", ") + ") AS (" + source + ") "
}

// ExecGiven is Exec for a statement that reads the given rows. Without any it does nothing.
func (tx Tx) ExecGiven(g *Given, query string) (changed int64, _ error) {
	for prefix, args := range tx.statements.parts(g) {
		count, err := tx.Exec(prefix+query, args...)
		if changed += count; err != nil {
			return changed, err
		}
	}
	return changed, nil
}

// DoGiven is ExecGiven without the count.
func (tx Tx) DoGiven(g *Given, query string) error {
	_, err := tx.ExecGiven(g, query)
	return err
}

// AllGiven is All for a query that reads the given rows.
func AllGiven[T any](r Reader, g *Given, query string, columns func(*T) []any) (all []T, _ error) {
	for prefix, args := range r.statements.parts(g) {
		part, err := All(r, prefix+query, args, columns)
		if all = append(all, part...); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// MapGiven is Map for a query that reads the given rows.
func MapGiven[K comparable, V any](r Reader, g *Given, query string) (map[K]V, error) {
	return asMap(AllGiven(r, g, query, (*pair[K, V]).columns))
}

// parts has only a few sizes, because each is a statement to prepare and keep.
func (sqlite) parts(g *Given) iter.Seq2[string, []any] {
	return func(yield func(string, []any) bool) {
		cells, width := g.cells, len(g.names)
		row := "(?" + strings.Repeat(", ?", width-1) + ")"
		for _, rows := range []int{25, 5, 1} {
			for size, prefix := rows*width, ""; len(cells) >= size; cells = cells[size:] {
				if prefix == "" {
					prefix = g.with("VALUES " + row + strings.Repeat(", "+row, rows-1))
				}
				if !yield(prefix, cells[:size]) {
					return
				}
			}
		}
	}
}

// parts gives all the rows at once, as one array for each column. The server fills a column that holds one value.
func (p *postgres) parts(g *Given) iter.Seq2[string, []any] {
	return func(yield func(string, []any) bool) {
		if len(g.cells) == 0 {
			return
		}
		cells, width := p.arguments(g.cells), len(g.names)
		rows := len(cells) / width
		args, arrays := make([]any, width, width+1), make([]string, width)
		for i, kind := range g.types {
			kind = strings.Replace(kind, "BLOB", "BYTEA", 1)
			if rows >= manyRows && isUniform(cells[i:], width) {
				args = append(args[:width], rows)
				args[i], arrays[i] = cells[i], fmt.Sprintf("array_fill($%d::%s, ARRAY[$%d::INT])", i+1, kind, width+1)
				continue
			}
			column := make([]any, rows)
			for row := range column {
				column[row] = cells[row*width+i]
			}
			args[i], arrays[i] = column, fmt.Sprintf("$%d::%s[]", i+1, kind)
		}
		yield(g.with("SELECT * FROM unnest("+strings.Join(arrays, ", ")+")"), args)
	}
}

// Fewer rows than this are not worth another statement to prepare.
const manyRows = 32

// isUniform reports whether the first cell is the same as every one that is a whole number of steps on.
func isUniform(cells []any, step int) bool {
	if _, incomparable := cells[0].([]byte); incomparable {
		return false
	}
	for i := step; i < len(cells); i += step {
		if cells[i] != cells[0] {
			return false
		}
	}
	return true
}
