package mount

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/value"
)

// options is an argument of mount options: a list, or text that separates them by commas.
type options []string

// Parse reads the argument.
func (o *options) Parse(v value.Value) error {
	for _, item := range value.Listed(v) {
		var line conffile.Line
		if err := line.Parse(item); err != nil {
			return err
		}
		for option := range strings.SplitSeq(string(line), ",") {
			if option = strings.TrimSpace(option); option != "" {
				*o = append(*o, option)
			}
		}
	}
	return nil
}

func (o options) String() string { return cmp.Or(strings.Join(o, ","), "defaults") }

func (o options) has(option string) bool { return slices.Contains(o, option) }

func (o options) binds() bool { return o.has("bind") || o.has("rbind") }

func (o options) sorted() string { return options(slices.Sorted(slices.Values(o))).String() }

func among(word, words string) bool { return slices.Contains(strings.Fields(words), word) }

// forUserspace reports whether an option is read only by mount(8), systemd or cloud-init.
func forUserspace(option string) bool {
	key, _, _ := strings.Cut(option, "=")
	return strings.HasPrefix(strings.ToLower(key), "x-") ||
		among(key, "defaults auto noauto user nouser users owner group nofail nobootwait _netdev comment bind rbind loop")
}

// inForce says whether a mount has an option, and whether that can be known. The kernel
// always shows its generic flags, but a file system hides, renames and rounds its own options.
func (m *mounted) inForce(option string) (has, known bool) {
	size, isSize := strings.CutPrefix(option, "size=")
	switch shown := m.all(); {
	case among(option, "ro rw nosuid nodev noexec noatime nodiratime"):
		return m.Options.has(option), true
	case among(option, "suid dev exec"):
		return !m.Options.has("no" + option), true
	case shown.has(option):
		return true, true
	case isSize && m.Type == "tmpfs":
		at := slices.IndexFunc(shown, func(o string) bool { return strings.HasPrefix(o, "size=") })
		wanted, ok := pages(size)
		if at < 0 || !ok {
			return false, false
		}
		current, _ := pages(shown[at][len("size="):])
		return current == wanted, true
	}
	return false, false
}

// pages reads a size such as 64m, and rounds it up as tmpfs does.
func pages(size string) (int, bool) {
	digits := strings.TrimRight(strings.ToLower(size), "kmgt")
	n, err := strconv.Atoi(digits)
	if unit := strings.ToLower(size[len(digits):]); unit != "" {
		n <<= 10 * (1 + strings.Index("kmgt", unit))
	}
	return (n + syscall.Getpagesize() - 1) / syscall.Getpagesize(), err == nil
}
