package autoapply

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/fsnotify/fsnotify"

	"github.com/brine-cm/brine/internal/value"
)

// watcher wakes the loop when a path that can trigger changes. It says nothing of what changed: a scan finds that by content.
type watcher struct {
	notifier *fsnotify.Watcher
	settings settings
	roots    []string
	changed  func()
	report   func(error)
	done     chan struct{}
}

// follow keeps a watcher that fits the settings.
func (c *Controller) follow(s settings) {
	w := c.watcher
	if w != nil && s.present && slices.Equal(w.settings.Ignore, s.Ignore) && value.Equal(w.settings.Watch, s.Watch) {
		return
	}
	w.close()
	if c.watcher = nil; !s.present {
		return
	}
	w = &watcher{settings: s, done: make(chan struct{}), changed: func() { c.debounce.prolong(); c.nudge() }}
	w.report = func(err error) {
		if err != nil {
			err = fmt.Errorf("changes are found only by the rescan every %v: %w", rescanInterval, err)
		}
		c.report("watching", err)
	}
	for _, root := range slices.Concat(c.Files.Roots(), c.pillar.Roots()) {
		for _, dir := range root.Dirs {
			if absolute, err := filepath.Abs(dir); err == nil {
				w.roots = append(w.roots, absolute)
			}
		}
	}
	c.watcher = w
	w.report(w.start())
	c.debounce.arm()
}

func (w *watcher) start() (err error) {
	if w.notifier, err = fsnotify.NewWatcher(); err != nil {
		return err
	}
	for _, root := range w.roots {
		_ = w.notifier.Add(filepath.Dir(root)) // to see the root itself made or swapped; it may not be there
		err = errors.Join(err, w.add(root, root))
	}
	go w.run()
	return err
}

func (w *watcher) close() {
	if w != nil && w.notifier != nil {
		w.notifier.Close()
		<-w.done
	}
}

// add watches a folder and those below it. An ignored one costs nothing, however busy it is.
func (w *watcher) add(root, dir string) error {
	// With the slash, a root that is a symbolic link is followed.
	return filepath.WalkDir(dir+"/", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil // it has gone, or cannot be served either
		}
		if path = filepath.Clean(path); w.settings.ignores(root, path) {
			return fs.SkipDir
		}
		if err := w.notifier.Add(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

func (w *watcher) run() {
	defer close(w.done)
	for {
		select {
		case event, open := <-w.notifier.Events:
			if !open {
				return
			}
			w.handle(event)
		case _, open := <-w.notifier.Errors: // events were dropped
			if !open {
				return
			}
			w.changed()
		}
	}
}

func (w *watcher) handle(event fsnotify.Event) {
	for _, root := range w.roots {
		if !within(root, event.Name) || w.settings.ignores(root, event.Name) {
			continue
		}
		isNewFolder := false
		if event.Has(fsnotify.Create) {
			info, err := os.Stat(event.Name)
			isNewFolder = err == nil && info.IsDir()
		}
		if isNewFolder {
			if err := w.add(root, event.Name); err != nil && !errors.Is(err, fsnotify.ErrClosed) {
				w.report(err)
			}
		}
		if _, triggers := w.settings.triggers(root, event.Name); triggers || isNewFolder {
			w.changed()
		}
	}
}
