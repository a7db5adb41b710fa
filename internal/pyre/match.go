package pyre

import "github.com/brine-cm/brine/internal/value"

// Match is one match. Group 0 is all of it, and offsets count bytes.
type Match struct {
	re      *Regexp
	text    string
	offsets []int
}

// Start returns the offset at which the match starts.
func (m *Match) Start() int { return m.offsets[0] }

// End returns the offset just after the match.
func (m *Match) End() int { return m.offsets[1] }

// Text returns what was matched.
func (m *Match) Text() string { return m.text[m.Start():m.End()] }

// Span returns a group's offsets, or -1 and -1 if it took no part or does not exist.
func (m *Match) Span(group int) (start, end int) {
	if group < 0 || group > m.re.NumGroups() {
		return -1, -1
	}
	return m.offsets[2*group], m.offsets[2*group+1]
}

// Group returns a group's text, and whether the group took part in the match.
func (m *Match) Group(group int) (string, bool) {
	start, end := m.Span(group)
	if start < 0 {
		return "", false
	}
	return m.text[start:end], true
}

// Named is Group for a group's name.
func (m *Match) Named(name string) (string, bool) {
	if group, ok := m.re.GroupNumber(name); ok {
		return m.Group(group)
	}
	return "", false
}

// Groups returns the groups from 1 on, with None for each that took no part.
func (m *Match) Groups() []value.Value {
	groups := make([]value.Value, m.re.NumGroups())
	for i := range groups {
		if text, ok := m.Group(i + 1); ok {
			groups[i] = value.String(text)
		}
	}
	return groups
}

// GroupDict returns the named groups, with None for each that took no part.
func (m *Match) GroupDict() *value.Map {
	named := value.NewMap()
	for i, group := range m.Groups() {
		if name := m.re.names[i]; name != "" {
			named.Set(name, group)
		}
	}
	return named
}

// Item is what re.findall lists for the match: its text, its only group, or a tuple of its groups.
func (m *Match) Item() value.Value {
	groups := m.Groups()
	for i, group := range groups {
		if group == nil {
			groups[i] = value.String("")
		}
	}
	switch len(groups) {
	case 0:
		return value.String(m.Text())
	case 1:
		return groups[0]
	}
	return value.TupleOf(groups...)
}
