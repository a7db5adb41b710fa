package compile

import (
	"cmp"
	"slices"

	"github.com/brine-cm/brine/internal/value"
)

// order turns each state's order into a number and sorts by it, then by module, name and function.
func order(states []*State) {
	ceiling := value.Int(1)
	for _, s := range states {
		if n, ok := s.Low.Get("order").(value.Int); ok && n >= ceiling {
			ceiling = n + 100
		}
	}
	type ranked struct {
		*State
		rank float64
	}
	sorted := make([]ranked, len(states))
	for i, s := range states {
		s.Low.Set("fun", value.String(s.Function))
		sorted[i] = ranked{s, s.settleOrder(ceiling)}
	}
	slices.SortStableFunc(sorted, func(a, b ranked) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return cmp.Compare(a.Module+a.Name+a.Function, b.Module+b.Name+b.Function)
	})
	for i, s := range sorted {
		states[i] = s.State
	}
}

// settleOrder stores the state's order as a number. ceiling is above every order that was given.
func (s *State) settleOrder(ceiling value.Int) float64 {
	given, ordered := s.Low.Lookup("order")
	last := float64(ceiling) + 1_000_000
	rank, whole := float64(ceiling), true
	switch given := given.(type) {
	case value.Int:
		rank = float64(given)
	case value.Float:
		rank, whole = float64(given), false
	case value.String:
		switch given {
		case "first":
			rank = 0
		case "last":
			rank = last
		}
	}
	if place, ok := s.Low.Get("name_order").(value.Int); ok && ordered {
		s.Low.Delete("name_order")
		rank, whole = rank+float64(place)/10000, false
	}
	if rank < 0 {
		rank += last
	}
	if whole {
		s.Low.Set("order", value.Int(rank))
	} else {
		s.Low.Set("order", value.Float(rank))
	}
	return rank
}
