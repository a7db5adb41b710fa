package diff

import (
	"cmp"
	"slices"
)

const (
	// maxSteps bounds the search, which is quadratic at worst. Past it the diff is still true, but longer.
	maxSteps = 50_000_000
	// In a text of at least longText lines, a line that makes up over 1% of it starts no match.
	longText = 200
)

// run is a stretch of lines that both texts share.
type run struct{ a, b, length int }

type matcher struct {
	a, b   []string
	places [][]int // for each line of a, where b has it
	ending []run   // for each line of b, the latest run that ends there, with a counted in rows
	row    int
	steps  int
}

// commonRuns takes the longest shared run, then does the same on either side of it.
func commonRuns(a, b []string) (runs []run) {
	index := map[string][]int{}
	for j, line := range b {
		index[line] = append(index[line], j)
	}
	m := matcher{a: a, b: b, places: make([][]int, len(a)), ending: make([]run, len(b)+1)}
	for i, line := range a {
		if places := index[line]; len(b) < longText || len(places) <= len(b)/100+1 {
			m.places[i] = places
		}
	}
	pending := []region{{span{0, len(a)}, span{0, len(b)}}}
	for len(pending) > 0 && m.steps < maxSteps {
		within := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if r := m.widen(m.longest(within), within); r.length > 0 {
			runs = append(runs, r)
			pending = append(pending,
				region{span{within.a.from, r.a}, span{within.b.from, r.b}},
				region{span{r.a + r.length, within.a.to}, span{r.b + r.length, within.b.to}})
		}
	}
	slices.SortFunc(runs, func(x, y run) int { return cmp.Compare(x.a, y.a) })
	return runs
}

// longest prefers, among equals, the run that starts first in a, and then in b.
func (m *matcher) longest(within region) run {
	best := run{within.a.from, within.b.from, 0}
	m.row++ // so that no run of an earlier search is continued
	for i := within.a.from; i < within.a.to && m.steps < maxSteps; i++ {
		m.row++
		m.steps += 1 + len(m.places[i])
		for _, j := range slices.Backward(m.places[i]) {
			if j < within.b.from || j >= within.b.to {
				continue
			}
			length := 1
			if previous := m.ending[j]; previous.a == m.row-1 {
				length += previous.length
			}
			m.ending[j+1] = run{a: m.row, length: length}
			if found := (run{i - length + 1, j - length + 1, length}); length > best.length || length == best.length && found.a == best.a {
				best = found
			}
		}
	}
	return best
}

// widen adds the neighbouring lines that were too common to be indexed.
func (m *matcher) widen(r run, within region) run {
	for r.a > within.a.from && r.b > within.b.from && m.a[r.a-1] == m.b[r.b-1] {
		r = run{r.a - 1, r.b - 1, r.length + 1}
	}
	for r.a+r.length < within.a.to && r.b+r.length < within.b.to && m.a[r.a+r.length] == m.b[r.b+r.length] {
		r.length++
	}
	return r
}
