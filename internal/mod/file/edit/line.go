package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/pyre"
)

// Line ensures, inserts, replaces or deletes one line. Match, Before and After
// are each tried as a part of a line and as a regular expression.
type Line struct {
	Mode, Content, Location string
	Match, Before, After    string
	Indent                  bool
}

// Apply is a Change. A last line that is not ended stays so.
func (l Line) Apply(text string) (string, error) {
	l.Content = bare(l.Content)
	lines, err := l.change(split(Ended(text)))
	changed := strings.Join(lines, "")
	if text != Ended(text) {
		changed = strings.TrimSuffix(changed, "\n")
	}
	return changed, err
}

func (l Line) change(lines []string) ([]string, error) {
	switch mode := strings.ToLower(l.Mode); {
	case mode == "delete" || mode == "replace":
		return l.rewrite(lines, mode == "delete")
	case mode == "insert" && l.Location != "":
		return l.insertAtEdge(lines)
	case mode != "insert" && mode != "ensure":
		return nil, fmt.Errorf("the mode is '%s', but must be ensure, replace, delete or insert", l.Mode)
	case l.Before == "" && l.After == "":
		return nil, errors.New("say where the line goes, with before or after, or with location in the mode insert")
	default:
		return l.insertByNeighbours(lines, mode == "ensure")
	}
}

func matching(lines []string, wanted string) (found []int, _ error) {
	pattern, invalid := pyre.Compile(wanted, 0)
	for i, line := range lines {
		matches := strings.Contains(line, wanted)
		if !matches && invalid == nil {
			match, err := pattern.Search(line)
			if err != nil {
				return nil, err
			}
			matches = match != nil
		}
		if matches {
			found = append(found, i)
		}
	}
	return found, nil
}

// rewrite changes the first line that matches, and its exact repeats.
func (l Line) rewrite(lines []string, remove bool) ([]string, error) {
	wanted := cmp.Or(l.Match, l.Content)
	if wanted == "" {
		return nil, errors.New("say which line is meant, with match or content")
	}
	found, err := matching(lines, wanted)
	if len(found) == 0 {
		return lines, err
	}
	first, replacement := lines[found[0]], ""
	if !remove {
		replacement = l.like(first)
	}
	for _, i := range found {
		if lines[i] == first {
			lines[i] = replacement
		}
	}
	return lines, nil
}

// like returns the content with the line end, and perhaps the indentation, of a neighbour.
func (l Line) like(neighbour string) string {
	if l.Indent {
		return indentOf(neighbour) + strings.TrimLeft(l.Content, " \t") + ending(neighbour)
	}
	return l.Content + ending(neighbour)
}

// isAt reports whether the lines from index on are the content.
func (l Line) isAt(lines []string, index int) bool {
	end := index + l.height()
	return index >= 0 && end <= len(lines) && strings.TrimSpace(strings.Join(lines[index:end], "")) == strings.TrimSpace(l.Content)
}

func (l Line) height() int { return 1 + strings.Count(l.Content, "\n") }

func (l Line) insertAtEdge(lines []string) ([]string, error) {
	switch {
	case l.Location != "start" && l.Location != "end":
		return nil, fmt.Errorf("the location is '%s', but must be start or end", l.Location)
	case l.Location == "start" && l.isAt(lines, 0), l.Location == "end" && l.isAt(lines, len(lines)-l.height()):
		return lines, nil
	case l.Location == "start" || len(lines) == 0:
		return slices.Insert(lines, 0, l.Content+"\n"), nil
	}
	return append(lines, l.like(lines[len(lines)-1])), nil
}

// theLine returns the index of the only line that matches, or -1 if nothing is wanted.
func theLine(lines []string, argument, wanted string) (int, error) {
	if wanted == "" {
		return -1, nil
	}
	found, err := matching(lines, wanted)
	if err != nil || len(found) != 1 {
		return -1, cmp.Or(err, fmt.Errorf("'%s' must match exactly one line, but matches %d", argument, len(found)))
	}
	return found[0], nil
}

func (l Line) insertByNeighbours(lines []string, ensure bool) ([]string, error) {
	before, err := theLine(lines, "before", l.Before)
	if err != nil {
		return nil, err
	}
	after, err := theLine(lines, "after", l.After)
	switch {
	case err != nil:
		return nil, err
	case before < 0 && l.isAt(lines, after+1), after < 0 && l.isAt(lines, before-l.height()):
		return lines, nil
	case before < 0:
		return slices.Insert(lines, after+1, l.like(lines[after])), nil
	case after >= before:
		return nil, errors.New("the line that 'after' matches must come before the one that 'before' matches")
	case after < 0 || !ensure:
		return slices.Insert(lines, before, l.like(lines[before])), nil
	case strings.Contains(strings.Join(lines[after+1:before], ""), strings.TrimSpace(l.Content)):
		return lines, nil
	case before-after > 2:
		return nil, errors.New(`Found more than one line between boundaries "before" and "after".`)
	}
	return slices.Replace(lines, after+1, before, l.like(lines[after+1])), nil
}
