package file

import (
	"testing"
)

func TestAccumulated(t *testing.T) {
	s := newScene(t, nil, nil)
	s.refuses("accumulated", "name: hosts, filename: $/f, text: a", "Orphaned")
	for _, text := range []string{"a", "[b, a]"} {
		s.run("accumulated", "name: hosts, filename: $/f, require_in: [file: f], text: "+text)
	}
	s.converge("managed", `name: $/f, template: jinja, contents: "{{ accumulator.hosts }}"`)
	s.holds(tree{"f": "['a', 'b']\n"})
}
