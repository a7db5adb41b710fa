package dnf

import (
	"context"
	"strings"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
)

// Lock is an entry of the versionlock plugin's list.
type Lock struct{ Name, Entry string }

// Locks reads the lists of dnf, yum and dnf 5, which needs no process.
func Locks(h host.Reader) (locks []Lock, err error) {
	for _, path := range []string{"/etc/dnf/plugins/versionlock.list", "/etc/yum/pluginconf.d/versionlock.list", "/etc/dnf/versionlock.toml"} {
		text, err := conffile.Text(h, path)
		if err != nil {
			return nil, err
		}
		locks = append(locks, parseLocks(text)...)
	}
	return locks, nil
}

// parseLocks reads lines such as vim-2:9.0-1.*, 2:vim-9.0-1.* and name = "vim".
func parseLocks(text string) (locks []Lock) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if name, found := strings.CutPrefix(line, "name = "); found {
			locks = append(locks, Lock{strings.Trim(name, `"`), strings.Trim(name, `"`)})
			continue
		}
		parts := strings.Split(line, "-")
		if len(parts) > 2 && !strings.ContainsAny(line, "#! ") { // "!" excludes a version
			locks = append(locks, Lock{pkgdb.WithoutEpoch(strings.Join(parts[:len(parts)-2], "-")), line})
		}
	}
	return locks
}

// SetHold locks packages at their versions, or releases them. A lock covers every architecture.
func (*Manager) SetHold(ctx context.Context, w host.Writer, hold bool, names []string) error {
	if len(names) == 0 {
		return nil
	}
	operation := "delete"
	if hold {
		operation = "add"
	}
	return change(ctx, w, pkgdb.Options{}, append([]string{"versionlock", operation}, names...)...)
}
