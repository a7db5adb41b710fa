package file

import (
	"testing"
)

func TestCachedAndNotCached(t *testing.T) {
	s := newScene(t, nil, tree{"f": "x"})
	s.refuses("cached", "name: 'salt://none'", "not found")
	s.converge("cached", "name: 'salt://f'")
	s.converge("not_cached", "name: 'salt://f'")
}
