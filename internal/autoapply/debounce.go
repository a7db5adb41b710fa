package autoapply

import (
	"sync"
	"time"
)

// debounce waits for quiet, with a cap, so that steady edits cannot starve it.
type debounce struct {
	mu          sync.Mutex
	first, last time.Time // zero while nothing waits
}

// arm starts the wait, but does not prolong one that is under way.
func (d *debounce) arm() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.first.IsZero() {
		d.first, d.last = time.Now(), time.Now()
	}
}

// prolong starts the quiet anew.
func (d *debounce) prolong() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.last = time.Now(); d.first.IsZero() {
		d.first = d.last
	}
}

func (d *debounce) deadline(s settings) (due time.Time, armed bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	quiet, limit := d.last.Add(s.Debounce.Duration), d.first.Add(s.MaxWait.Duration)
	if limit.Before(quiet) {
		quiet = limit
	}
	return quiet, !d.first.IsZero()
}

// take reports whether the wait is over, and then ends it. The caller looks for changes afterwards, and so misses none.
func (d *debounce) take(s settings) bool {
	if due, armed := d.deadline(s); !armed || time.Now().Before(due) {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.first = time.Time{}
	return true
}
