package ssh

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
)

var errNoUser = errors.New("does not exist")

// file is an authorized_keys or known_hosts file. Its lines keep their endings.
type file struct {
	path   string
	fresh  host.Fresh
	exists bool
	lines  []string
}

// openFile reads config, which is relative to the user's home and may hold %u, %h and %%. Without a user it is the machine's.
func openFile(h decl.Reader, user, config string) (*file, error) {
	self := h.Identity()
	f := &file{path: config, fresh: host.Fresh{Owner: self, Perm: 0o644, DirOwner: self, DirPerm: 0o755}}
	if user != "" {
		u, found, err := h.UserNamed(user)
		if err != nil {
			return f, err
		}
		if !found {
			return f, fmt.Errorf("User %s %w", user, errNoUser)
		}
		if err := f.belongTo(u); err != nil {
			return f, err
		}
	}
	if !filepath.IsAbs(f.path) {
		return f, fmt.Errorf("without a user who has a home, config must be an absolute path, but it is %q", config)
	}
	return f, f.read(h)
}

func (f *file) read(h decl.Reader) error {
	content, err := h.ReadGuarded(f.path)
	f.exists, f.lines = !host.IsAbsent(err), slices.Collect(strings.Lines(string(content)))
	if !f.exists {
		return nil
	}
	return err
}

// update reads the file again for change, which saves it. Another job or a parallel state may have written it since it was opened.
func (f *file) update(w decl.Writer, change func() error) error {
	defer w.TakeTurn("ssh")()
	if err := f.read(w.Reader()); err != nil {
		return err
	}
	return change()
}

func (f *file) belongTo(u host.User) error {
	if strings.Contains(strings.NewReplacer("%%", "", "%u", "", "%h", "").Replace(f.path), "%") {
		return fmt.Errorf("config may hold only the tokens %%u, %%h and %%%%, but it is %q", f.path)
	}
	f.path = strings.NewReplacer("%%", "%", "%u", u.Name, "%h", u.Home).Replace(f.path)
	if !filepath.IsAbs(f.path) {
		f.path = filepath.Join(u.Home, f.path)
	}
	f.fresh.Owner, f.fresh.Perm = host.Owner{UID: u.UID, GID: u.GID}, 0o600
	// A folder elsewhere may come to hold other users' keys.
	if strings.HasPrefix(f.path, filepath.Clean(u.Home)+"/") {
		f.fresh.DirOwner, f.fresh.DirPerm = f.fresh.Owner, 0o700
	}
	return nil
}

func (f *file) add(line string) {
	if last := len(f.lines) - 1; last >= 0 && !strings.HasSuffix(f.lines[last], "\n") {
		f.lines[last] += "\n"
	}
	f.lines = append(f.lines, line+"\n")
}

func (f *file) save(w decl.Writer) error {
	return w.WriteGuarded(f.path, strings.Join(f.lines, ""), f.fresh)
}

// content returns a line without its ending, a BOM and surrounding space. A comment has none.
func content(line string) string {
	line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
	if strings.HasPrefix(line, "#") {
		return ""
	}
	return line
}
