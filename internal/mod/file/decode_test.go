package file

import (
	"testing"
)

func TestDecode(t *testing.T) {
	s := newScene(t, nil, nil)
	s.refuses("decode", "name: $/f, encoded_data: '!'", "base64")
	s.converge("decode", "name: $/f, encoded_data: 'AA H/'")
	s.holds(tree{"f": "\x00\x01\xff"})
}
