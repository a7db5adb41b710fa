package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/program"
)

func rarProgram(h host.Reader) string {
	if _, err := h.LookPath("rar"); err == nil {
		return "rar"
	}
	return "unrar"
}

// walkRar only lists: its members cannot be opened.
func walkRar(ctx context.Context, h host.Reader, path string, visit func(member) error) error {
	rar := rarProgram(h)
	exit, err := h.Probe(ctx, host.Command{Args: []string{rar, "lt", "-p-", "--", path}})
	if err = errors.Join(err, exit.Failure(rar)); err != nil {
		return err
	}
	var members []member
	for _, line := range program.Lines(exit.Stdout) {
		key, text, _ := strings.Cut(strings.TrimLeft(line, " "), ": ")
		if key == "Name" {
			members = append(members, member{entry: entry{Name: text}})
		}
		if len(members) == 0 {
			continue
		}
		switch m := &members[len(members)-1]; {
		case key == "Size":
			_, _ = fmt.Sscan(text, &m.size) // it may be unknown
		case key == "Type" && text == "Directory":
			m.Type = fs.ModeDir
		case key == "Type" && strings.Contains(text, "symbolic link"):
			m.Type = fs.ModeSymlink
		case key == "Target" && m.Type == 0:
			m.HardLink = text
		}
	}
	for _, m := range members {
		if err := visit(m); err != nil {
			return err
		}
	}
	return nil
}
