package returner

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	// One returner has at most this many results waiting on a minion, each for at most this long.
	maxSpooled  = 10000
	keepSpooled = 24 * time.Hour
	// maxFolders bounds the names that jobs can make up.
	maxFolders = 100
)

// Send gives one result to the named returner.
func Send(ctx context.Context, env *decl.Env, name string, ret *value.Map) error {
	r, err := Open(env, name)
	if err != nil {
		return err
	}
	defer r.Close()
	return r.Return(ctx, ret)
}

// Spool holds the results that a minion's returners have not taken yet: a folder for each returner, and a file for each result.
// Any process of the minion may add to it, and the daemon empties it.
type Spool struct {
	dir string
	log *slog.Logger
	// woken holds a channel for each returner that Run serves, and under "" one for Run itself.
	woken sync.Map
}

// NewSpool touches no file.
func NewSpool(dataDir string, log *slog.Logger) *Spool {
	return &Spool{dir: filepath.Join(dataDir, "returners"), log: log}
}

// Add returns once the result is on disk.
func (s *Spool) Add(name string, ret *value.Map) error {
	packed, err := wire.Pack(ret)
	if err := cmp.Or(CheckName(name), err); err != nil {
		return err
	}
	dir := filepath.Join(s.dir, name)
	if folders := list(s.dir); len(folders) >= maxFolders && !slices.Contains(folders, name) {
		return fmt.Errorf("%s already has folders for %d returners; delete those that are not used", s.dir, maxFolders)
	} else if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	} else if len(list(dir)) >= maxSpooled {
		return fmt.Errorf("%d results are already waiting in %s", maxSpooled, dir)
	}
	file := filepath.Join(dir, fmt.Sprintf("%d-%s", time.Now().UnixMicro(), rand.Text()))
	if err := host.Open().WriteFile(file, bytes.NewReader(packed), host.Attributes{Perm: new(host.Perm(0o600))}); err != nil {
		return err
	}
	return errors.Join(host.SyncDir(dir), host.SyncDir(s.dir))
}

// list leaves out the files that are still being written.
func list(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // most minions have no such folder
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Wake tells Run that something was added.
func (s *Spool) Wake() {
	for _, woken := range s.woken.Range {
		select {
		case woken.(chan struct{}) <- struct{}{}:
		default:
		}
	}
}

func (s *Spool) listen(name string) (woken chan struct{}, isNew bool) {
	stored, known := s.woken.LoadOrStore(name, make(chan struct{}, 1))
	return stored.(chan struct{}), !known
}

// Run sends what is added until ctx ends. No returner waits for another.
func (s *Spool) Run(ctx context.Context, send func(ctx context.Context, name string, ret *value.Map) error) {
	var running sync.WaitGroup
	defer running.Wait()
	for added, _ := s.listen(""); ctx.Err() == nil; {
		for _, name := range list(s.dir) {
			if woken, isNew := s.listen(name); isNew {
				running.Go(func() { (&sender{Spool: s, name: name, send: send}).run(ctx, woken) })
			}
		}
		select {
		case <-ctx.Done():
		case <-added:
		}
	}
}

// A sender empties one returner's folder. It tries each new result at once, and
// retries the others in turn, so that one which always fails holds up none.
type sender struct {
	*Spool
	name     string
	send     func(context.Context, string, *value.Map) error
	failed   []string // in the order of their next attempts
	failures int      // in a row
	logged   bool     // since no result was last waiting
}

func (s *sender) run(ctx context.Context, woken <-chan struct{}) {
	var retry <-chan time.Time
	for ctx.Err() == nil {
		known := slices.Sorted(slices.Values(s.failed))
		for _, file := range list(filepath.Join(s.dir, s.name)) {
			if _, hasFailed := slices.BinarySearch(known, file); !hasFailed && ctx.Err() == nil {
				s.try(ctx, file)
			}
		}
		if retry == nil && len(s.failed) > 0 {
			retry = time.After(Backoff(s.failures))
		}
		select {
		case <-ctx.Done():
		case <-woken:
		case <-retry:
			retry = nil
			for gone := true; gone && len(s.failed) > 0 && ctx.Err() == nil; {
				file := s.failed[0]
				s.failed = s.failed[1:]
				gone = s.try(ctx, file)
			}
		}
	}
}

// try reports whether the result has left the spool.
func (s *sender) try(ctx context.Context, file string) bool {
	path := filepath.Join(s.dir, s.name, file)
	ret, err := readSpooled(path)
	if err == nil {
		err = s.send(ctx, s.name, ret)
	}
	if err != nil && !errors.Is(err, ErrRefused) {
		if !s.logged && ctx.Err() == nil {
			s.logged = true
			s.log.Error("a returner did not take a result, and will be retried", "returner", s.name, "jid", ret.Text("jid"), "error", err)
		}
		s.failed, s.failures = append(s.failed, file), s.failures+1
		return false
	} else if err != nil {
		s.log.Error("dropping a result that a returner has not taken", "returner", s.name, "jid", ret.Text("jid"), "error", err)
	}
	s.failures, s.logged = 0, s.logged && len(s.failed) > 0
	if os.Remove(path) != nil && ret != nil {
		s.log.Warn("cannot delete a result that a returner has dealt with", "file", path)
	}
	return true
}

func readSpooled(path string) (ret *value.Map, _ error) {
	info, err1 := os.Stat(path)
	packed, err2 := os.ReadFile(path)
	err := cmp.Or(err1, err2)
	if err != nil && !host.IsAbsent(err) {
		return nil, err
	} else if err == nil {
		ret, err = wire.UnpackMap(packed, wire.MaxUnpacked)
	}
	if err == nil && time.Since(info.ModTime()) > keepSpooled {
		err = fmt.Errorf("it has waited for more than %v", keepSpooled)
	}
	if err != nil {
		return ret, fmt.Errorf("%w: %s: %w", ErrRefused, path, err)
	}
	return ret, nil
}
