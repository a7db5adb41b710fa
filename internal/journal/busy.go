package journal

import (
	"os"
	"slices"
)

// StateRunning reports whether any state run has its turn or waits for it.
func (j *Journal) StateRunning() bool {
	entries, _ := os.ReadDir(j.path("queue", ""))
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return j.ticketHeld(entry.Name()) })
}
