// Package conffile reads and edits the machine's line-based configuration files.
package conffile

import (
	"errors"
	"slices"
	"strings"
	"syscall"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/file/edit"
)

// Split returns the lines of a text without their newlines. Unlike edit.Lines it keeps
// carriage returns, so that edit.Join restores a file whose line ends are mixed.
func Split(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}

// Text returns a file as it is. An absent file is empty.
func Text(h host.Reader, path string) (string, error) {
	content, err := h.ReadFile(path)
	if host.IsAbsent(err) {
		return "", nil
	}
	return string(content), err
}

// Read returns a file's lines, without a byte order mark or line ends. An absent file has none.
func Read(h host.Reader, path string) ([]string, error) {
	text, err := Text(h, path)
	return edit.Lines(strings.TrimPrefix(text, "\ufeff")), err
}

// Edit is Rewrite for a change to lines. A byte order mark and CRLF are hidden from it, and kept.
func Edit(w decl.Writer, path string, change func(lines []string) []string) error {
	return Rewrite(w, path, edit.Cleanly(func(text string) (string, error) {
		if lines := change(Split(text)); !slices.Equal(lines, Split(text)) {
			return edit.Join(lines), nil
		}
		return text, nil
	}))
}

// Rewrite replaces a file atomically, if change alters its text. It follows
// symbolic links, creates an absent file, and takes turns with other rewrites.
func Rewrite(w decl.Writer, path string, change edit.Change) error {
	defer w.TakeTurn("conffile")()
	path = w.Followed(path)
	before, err := Text(w.Writer.Reader, path)
	if err != nil {
		return err
	}
	after, err := change(before)
	if err != nil || after == before {
		return err
	}
	err = w.WriteFile(path, strings.NewReader(after), host.Attributes{})
	if errors.Is(err, syscall.EBUSY) { // a mount point, as /etc/hosts is in a container
		return w.WriteInPlace(path, 0, strings.NewReader(after), true)
	}
	return err
}

// Variable returns the last value that lines of NAME=value give to name, without its quotes.
func Variable(lines []string, name string) (text string, found bool) {
	for _, line := range lines {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), name+"="); ok {
			text, found = rest, true
		}
	}
	if end := len(text) - 1; end > 0 && text[0] == text[end] && strings.ContainsRune(`"'`, rune(text[0])) {
		text = text[1:end]
	}
	return text, found
}

// SetVariable gives name this text in a file of NAME=value lines. The caller quotes it.
func SetVariable(w decl.Writer, path, name, text string) error {
	return Edit(w, path, func(lines []string) []string {
		found := false
		for i, line := range lines {
			if strings.HasPrefix(strings.TrimSpace(line), name+"=") {
				lines[i], found = name+"="+text, true
			}
		}
		if !found {
			return append(lines, name+"="+text)
		}
		return lines
	})
}
