package gitfs

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/pause"
)

const (
	fetchTimeout = 10 * time.Minute
	lockPoll     = 20 * time.Millisecond
	maxLine      = 300
)

// remote is one repository and its cache: history/ has what was fetched, trees/ the
// checkouts, blobs/ the files that those share, and state.json the last good refs.
type remote struct {
	*config.GitRemote
	origin origin
	dir    string
	log    *slog.Logger

	// tried is closed once the first fetch has ended.
	tried     chan struct{}
	markTried func()
	restore   func()

	mu     sync.Mutex
	served *state
	fault  error
}

// state is what one fetch found. It never changes once it is served.
type state struct {
	Refs map[string]ref
	// Pinned has the commits that the settings name by their ids.
	Pinned map[string]Commit
}

type ref struct {
	// Object is the commit's id, or that of an annotated tag.
	Object string
	Commit Commit
}

func newRemote(settings *config.GitRemote, dir string, log *slog.Logger) (*remote, error) {
	from, err := parseOrigin(settings)
	r := &remote{GitRemote: settings, origin: from, dir: dir, log: log, tried: make(chan struct{})}
	r.markTried = sync.OnceFunc(func() { close(r.tried) })
	r.restore = sync.OnceFunc(func() { r.served = r.load() })
	return r, err
}

func (r *remote) history() string { return filepath.Join(r.dir, "history") }

func (r *remote) stateFile() string { return filepath.Join(r.dir, "state.json") }

// load returns nil if there is no usable state, which the next fetch mends.
func (r *remote) load() *state {
	var s state
	if encoded, err := os.ReadFile(r.stateFile()); err != nil || json.Unmarshal(encoded, &s) != nil || len(s.Refs) == 0 {
		return nil
	}
	return &s
}

// current returns the last good state, if there is one, and the last fetch's fault.
func (r *remote) current() (*state, error) {
	r.restore()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.served, r.fault
}

// locked keeps other goroutines and processes out of the cache.
func (r *remote) locked(ctx context.Context, work func() error) error {
	if err := os.MkdirAll(r.dir, 0o700); err != nil {
		return err
	}
	dir, err := os.Open(r.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	for {
		if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return work()
		} else if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		if !pause.For(ctx, lockPoll) {
			return ctx.Err()
		}
	}
}

func (r *remote) update(ctx context.Context) Outcome {
	defer r.markTried()
	r.restore()
	limited, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	outcome := Outcome{Remote: r.GitRemote}
	err := r.locked(limited, func() error {
		stored := r.load()
		fresh, err := r.advance(limited, stored)
		if err != nil {
			fresh = stored // another process may have got further than this one
		}
		outcome.Changed = r.adopt(fresh)
		return err
	})
	if ctx.Err() != nil {
		outcome.Err = ctx.Err() // the caller gave up, which says nothing of the remote
	} else {
		outcome.Err = r.note(err)
	}
	return outcome
}

func (s *state) equal(other *state) bool {
	return s != nil && other != nil && maps.Equal(s.Refs, other.Refs) && maps.Equal(s.Pinned, other.Pinned)
}

func (r *remote) adopt(fresh *state) (changed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if changed = fresh != nil && !fresh.equal(r.served); changed {
		r.served = fresh
	}
	return changed
}

// note records how a fetch ended, and logs it if that is news.
func (r *remote) note(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		consequence := "cannot be updated, so its last good commits are served"
		if r.served == nil {
			consequence = "has never been fetched"
		}
		err = fmt.Errorf("the git remote %s %s: %s", r, consequence, oneLine(r.origin.redact(err.Error())))
	}
	if err != nil && (r.fault == nil || r.fault.Error() != err.Error()) {
		r.log.Error(err.Error())
	} else if err == nil && r.fault != nil {
		r.log.Warn("a git remote is up to date again", "remote", r.String())
	}
	r.fault = err
	return err
}

// advance fetches, checks out all that will be served, and only then stores the new state.
func (r *remote) advance(ctx context.Context, stored *state) (*state, error) {
	repo, objects, err := r.fetch(ctx, stored)
	if err != nil {
		return nil, err
	}
	defer repo.close()
	fresh, err := repo.describe(objects, stored)
	if err != nil {
		return nil, err
	}
	if len(fresh.Refs) == 0 {
		return nil, errors.New("it has no branch or tag that the refspecs match")
	}
	if r.isPillar() && r.Branch != config.AnyBranch && !r.mayHave(fresh, r.Branch) && !r.mayHave(fresh, r.Fallback) {
		return nil, fmt.Errorf("it has no branch or tag '%s'", r.Branch)
	}
	for _, c := range r.choices(fresh) {
		commit, ok := r.lookUp(fresh, c.ref)
		if !ok {
			if commit, err = repo.byID(c.ref); err != nil {
				return nil, err
			}
			fresh.Pinned[c.ref] = commit
		}
		if err := r.checkOut(ctx, repo, commit, c); err != nil {
			return nil, fmt.Errorf("checking out %s: %w", c.ref, err)
		}
	}
	if fresh.equal(stored) {
		return stored, nil
	}
	if _, ok := r.choose(fresh, "base"); !ok && !r.isPillar() && r.exposes("base") && !r.DisableMapping {
		r.log.Warn("a git remote adds nothing to the base environment; set gitfs_base, or the remote's base", "remote", r.String(), "missing", r.Base)
	}
	encoded, err := json.Marshal(fresh)
	if err == nil {
		err = writeFile(r.stateFile(), strings.NewReader(string(encoded)), 0o600)
	}
	if err == nil {
		r.prune()
	}
	return fresh, err
}

func (r *remote) treeDir(commit Commit, place config.GitEnv) string {
	sum := sha256.Sum256([]byte(place.Root + "\x00" + place.Mountpoint))
	return filepath.Join(r.dir, "trees", fmt.Sprintf("%s-%x", commit.ID, sum[:8]))
}

// head checks out what no fetch could foresee: a commit that is asked for by its id, or a root that has changed since.
func (r *remote) head(ctx context.Context, s *state, c choice) (Head, error) {
	commit, known := r.lookUp(s, c.ref)
	var err error
	if !known || !exists(r.treeDir(commit, c.GitEnv)) {
		err = r.locked(ctx, func() error {
			repo, err := r.open()
			if err != nil {
				return err
			}
			defer repo.close()
			if !known {
				if commit, err = repo.byID(c.ref); err != nil {
					return err
				}
			}
			return r.checkOut(ctx, repo, commit, c)
		})
	}
	return Head{Commit: commit, Key: r.ID(), Remote: r.Address(), Ref: c.ref, Dir: r.treeDir(commit, c.GitEnv)}, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// oneLine makes others' text fit for a log or a terminal.
func oneLine(text string) string {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	letters := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text))
	return strings.TrimRight(string(letters[:min(len(letters), maxLine)]), ": ")
}
