package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"
)

const (
	redrawInterval = 200 * time.Millisecond
	// Without a terminal each report is a new line, so they come less often.
	reportInterval = 2 * time.Second
)

// liveView redraws a frame in place on a terminal, and elsewhere prints each one that is new.
type liveView struct {
	terminal bool
	shown    string
}

func newLiveView() *liveView { return &liveView{terminal: term.IsTerminal(int(os.Stderr.Fd()))} }

func (v *liveView) show(frame string) {
	if frame != v.shown {
		v.erase()
		fmt.Fprint(os.Stderr, frame)
		v.shown = frame
	}
}

func (v *liveView) erase() {
	if lines := strings.Count(v.shown, "\n"); v.terminal && lines > 0 {
		fmt.Fprintf(os.Stderr, "\x1b[%dA\r\x1b[J", lines)
	}
}

// fitted cuts a frame to the terminal, because lines that wrapped or scrolled away could not be erased.
func fitted(frame string) string {
	lines := slices.Collect(strings.Lines(frame))
	if _, height, err := term.GetSize(int(os.Stderr.Fd())); err == nil && height > 1 {
		lines = lines[:min(len(lines), height-1)]
	}
	return fmt.Sprint("\x1b[?7l", strings.Join(lines, ""), "\x1b[?7h")
}
