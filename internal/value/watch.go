package value

import (
	"slices"
	"strings"
)

// A Watcher learns what was read from a map. If whole is false, the reader saw
// only that path holds a map; what it then reads there is reported by itself.
type Watcher func(path []string, whole bool)

type watch struct {
	path   []string
	report Watcher
}

// Watch reports every later read of m, and of the maps nested in it, to w.
// Copies are not watched: making one counts as reading everything.
func (m *Map) Watch(w Watcher) { m.watchAt(nil, w) }

func (m *Map) watchAt(path []string, w Watcher) {
	m.watch = &watch{path, w}
	for _, e := range m.entries {
		// A map that is reached twice keeps its first path; readKey then reports the second as read whole.
		if inner, ok := e.value.(*Map); ok && inner.watch == nil && !strings.HasPrefix(e.hash, otherKey) {
			inner.watchAt(append(slices.Clip(path), e.hash), w)
		}
	}
}

func (w *watch) readAll() { w.report(w.path, true) }

func (w *watch) readKey(hash string, found Value) {
	if strings.HasPrefix(hash, otherKey) {
		w.readAll()
		return
	}
	path := append(slices.Clip(w.path), hash)
	inner, ok := found.(*Map)
	reportsItself := ok && inner.watch != nil && slices.Equal(inner.watch.path, path)
	w.report(path, !reportsItself)
}
