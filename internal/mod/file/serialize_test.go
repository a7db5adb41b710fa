package file

import (
	"testing"
)

func TestSerialize(t *testing.T) {
	for _, c := range [][3]string{
		{"dataset: {b: 1, a: [x]}", "", "a:\n- x\nb: 1\n"},
		{"dataset_pillar: 'app:lines', formatter: JSON, serializer_opts: [indent: null]", "", "[\"a\",\"b\"]\n"},
		{"dataset: {a: {c: 2}}, merge_if_exists: True", "a: {b: 1}", "a:\n  b: 1\n  c: 2\n"},
		{"dataset: {s: {b: '2'}}, merge_if_exists: True, serializer: configparser", "[s]\r\nA: 1\r\n", "[s]\na = 1\nb = 2\n\n\n"},
		{"dataset: {b: 1, a: x}, serializer: python", "", "{'a': 'x', 'b': 1}\n"},
	} {
		s := newScene(t, tree{"f": c[1]}, nil)
		s.converge("serialize", "name: $/f, "+c[0])
		s.holds(tree{"f": c[2]})
	}
	s := newScene(t, tree{"f": "{broken"}, nil)
	s.refuses("serialize", "name: $/f, dataset: {a: 1}, merge_if_exists: True", "Failed to read")
	s.refuses("serialize", "name: $/f, dataset: {a: 1}, serializer: plist", "not supported")
}
