package files

import (
	"log/slog"
	"sync"
)

// Escapes warns once of each symbolic link that is not served because it leads out
// of the roots. Salt follows such links, so a tree that relies on one must be told.
type Escapes struct {
	Log    *slog.Logger
	warned sync.Map
}

func (e *Escapes) note(path, target string) {
	if e == nil {
		return
	}
	if _, again := e.warned.LoadOrStore(target, true); !again {
		e.Log.Warn("not serving a link that leads out of the roots; add its target's folder to them", "path", path, "target", target)
	}
}
