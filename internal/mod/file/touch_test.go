package file

import (
	"os"
	"testing"
)

func TestTouch(t *testing.T) {
	s := newScene(t, nil, nil)
	s.converge("touch", "name: $/d/f, makedirs: True, mtime: 1000")
	if info, err := os.Stat(s.expand("$/d/f")); err != nil || info.ModTime().Unix() != 1000 {
		t.Errorf("got %v, %v", info, err)
	}
}
