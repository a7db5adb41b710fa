package beacon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

// mask is a set of inotify's flags.
type mask uint32

type flag struct {
	name string
	bit  mask
}

func flags() []flag {
	return []flag{
		{"access", unix.IN_ACCESS}, {"attrib", unix.IN_ATTRIB}, {"close_nowrite", unix.IN_CLOSE_NOWRITE},
		{"close_write", unix.IN_CLOSE_WRITE}, {"create", unix.IN_CREATE}, {"delete", unix.IN_DELETE},
		{"delete_self", unix.IN_DELETE_SELF}, {"modify", unix.IN_MODIFY}, {"moved_from", unix.IN_MOVED_FROM},
		{"moved_to", unix.IN_MOVED_TO}, {"move_self", unix.IN_MOVE_SELF}, {"open", unix.IN_OPEN},
		{"dont_follow", unix.IN_DONT_FOLLOW}, {"excl_unlink", unix.IN_EXCL_UNLINK}, {"oneshot", unix.IN_ONESHOT},
		{"onlydir", unix.IN_ONLYDIR}, {"ignored", unix.IN_IGNORED}, {"unmount", unix.IN_UNMOUNT}, {"isdir", unix.IN_ISDIR},
	}
}

func (m *mask) Parse(v value.Value) error {
	for _, name := range value.Listed(v) {
		i := slices.IndexFunc(flags(), func(f flag) bool { return f.name == value.Str(name) })
		if i < 0 {
			return fmt.Errorf("has %s, which is not an inotify event such as modify or close_write", value.Repr(name))
		}
		*m |= flags()[i].bit
	}
	return nil
}

// String is the mask as an event's change, such as IN_CREATE|IN_ISDIR.
func (m mask) String() string {
	var names []string
	for _, f := range flags() {
		if m&f.bit != 0 {
			names = append(names, "IN_"+strings.ToUpper(f.name))
		}
	}
	return strings.Join(names, "|")
}

// exclusion matches the paths that cause no event.
type exclusion func(path string) bool

func (e *exclusion) Parse(v value.Value) error {
	pattern := value.Str(v)
	if options, ok := v.(*value.Map); ok && options.Len() > 0 {
		pattern = value.Str(options.Keys()[0])
		if value.Truthy(options.Map(pattern).Get("regex")) || value.Truthy(options.Get("regex")) {
			re, err := pyre.Compile(pattern, 0)
			*e = func(path string) bool {
				match, _ := re.Search(path)
				return match != nil
			}
			return err
		}
	}
	*e = func(path string) bool { return strings.HasPrefix(path, pattern) || glob.Match(pattern, path) }
	return nil
}

// root is one of the paths that a beacon names.
type root struct {
	Mask    mask        `arg:"mask"`
	Recurse bool        `arg:"recurse"`
	AutoAdd bool        `arg:"auto_add"`
	Exclude []exclusion `arg:"exclude"`
}

func (r *root) excludes(path string) bool {
	return slices.ContainsFunc(r.Exclude, func(e exclusion) bool { return e != nil && e(path) })
}

type inotify struct {
	roots    map[string]*root
	coalesce bool
}

func parseInotify(settings *value.Map) (watcher, error) {
	s, err := bind[struct {
		Files    *value.Map `arg:"files,required"`
		Coalesce bool       `arg:"coalesce"`
	}](settings)
	if err != nil {
		return nil, err
	}
	in := inotify{map[string]*root{}, s.Coalesce}
	for path, options := range s.Files.Fields() {
		r, err := bind[root](options)
		if err == nil && !filepath.IsAbs(path) {
			err = errors.New("must be an absolute path")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if r.Mask&unix.IN_ALL_EVENTS == 0 {
			r.Mask |= unix.IN_CREATE | unix.IN_DELETE | unix.IN_MODIFY
		}
		in.roots[filepath.Clean(path)] = &r
	}
	return in, nil
}

// watch sleeps in the kernel. It wakes by the clock only to end a batch, or to look for a path that is missing.
func (in inotify) watch(ctx context.Context, r *running) error {
	n, err := newNotifier(in.roots, r.complain)
	if err != nil {
		return err
	}
	defer n.file.Close()
	defer context.AfterFunc(ctx, func() { n.file.Close() })()
	interval := cmp.Or(r.interval, defaultInterval)
	var batch []change
	var batchEnds time.Time
	for {
		deadline := batchEnds
		if !n.watchRoots() && deadline.IsZero() {
			deadline = time.Now().Add(interval)
		}
		changes, err := n.read(deadline)
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
		if len(changes) > 0 && !r.paused() {
			if batch = append(batch, changes...); batchEnds.IsZero() && (in.coalesce || r.interval > 0) {
				batchEnds = time.Now().Add(interval)
			}
		}
		if !time.Now().Before(batchEnds) || len(batch) >= maxWaiting {
			r.emit(ctx, in.events(batch))
			batch, batchEnds = nil, time.Time{}
		}
	}
}

func (in inotify) events(batch []change) (events []Event) {
	seen := map[change]bool{}
	for _, c := range batch {
		if !seen[c] {
			events = append(events, Event{Tag: c.watched, Data: value.MapOf("path", c.path, "change", c.mask.String())})
		}
		seen[c] = in.coalesce
	}
	return events
}
