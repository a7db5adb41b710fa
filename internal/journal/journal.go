// Package journal is a minion's durable memory of its jobs, and the queue in
// which state runs take turns. Any process of the minion may use it.
//
// Each job is one file in open/. The process that runs the job holds a lock on
// that file, so a file without a lock and without a result is a job that died.
// Once the master has the result, an empty file in done/ stops the job from starting again.
package journal

//go:generate protoc -I . -I ../wire --go_out=. --go_opt=paths=source_relative journal.proto

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/job"
)

// ErrSeen says that the journal has had this job before.
var ErrSeen = errors.New("the job is already in the journal")

// Key names a job. Ledger is empty for a job that the minion started itself.
type Key struct {
	Ledger string
	JID    job.ID
}

// NewKey checks names that came from outside, because they become a file's name.
func NewKey(ledger, jid string) (Key, error) {
	notInID := func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') }
	if len(ledger) > 64 || strings.ContainsFunc(ledger, notInID) {
		return Key{}, fmt.Errorf("%q is not a ledger's id", ledger)
	}
	id, err := job.ParseID(jid)
	return Key{ledger, id}, err
}

func (k Key) name() string { return string(k.JID) + "-" + k.Ledger }

func parseName(name string) (Key, error) {
	jid, ledger, _ := strings.Cut(name, "-")
	return NewKey(ledger, jid)
}

// Journal is a folder of jobs.
type Journal struct{ dir string }

// Open creates the journal in dataDir if it is not there.
func Open(dataDir string) (*Journal, error) {
	j := &Journal{filepath.Join(dataDir, "journal")}
	if _, err := os.Stat(j.path("queue", "")); err == nil {
		return j, nil
	}
	for _, folder := range []string{"new", "open", "done", "queue"} {
		if err := os.MkdirAll(j.path(folder, ""), 0o700); err != nil {
			return nil, fmt.Errorf("creating the journal: %w", err)
		}
	}
	return j, errors.Join(host.SyncDir(j.dir), host.SyncDir(dataDir))
}

func (j *Journal) path(folder, name string) string { return filepath.Join(j.dir, folder, name) }

// Begin adds a job, and returns once that is on disk. The caller holds the job until it closes the Run.
func (j *Journal) Begin(record *Record) (_ *Run, err error) {
	key, err := NewKey(record.GetLedger(), record.GetJob().GetJid())
	if err != nil {
		return nil, err
	}
	if j.Has(key) {
		return nil, ErrSeen
	}
	// The file gets its name only when it is complete and locked.
	draft := j.path("new", key.name()+"."+rand.Text())
	file, err := os.OpenFile(draft, os.O_RDWR|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() {
		os.Remove(draft)
		if err != nil {
			file.Close()
		}
	}()
	run := &Run{key, file, record.GetDeliver()}
	if err := host.Flock(file, syscall.LOCK_EX); err != nil {
		return nil, err
	}
	if err := run.write(magic, record, true); err != nil {
		return nil, err
	}
	if err := j.publish(draft, run); err != nil {
		return nil, err
	}
	return run, nil
}

// publish gives a draft its name. If that fails it leaves no job behind, which a later daemon might start.
func (j *Journal) publish(draft string, run *Run) (err error) {
	name := j.path("open", run.Key.name())
	if err := os.Link(draft, name); errors.Is(err, fs.ErrExist) {
		return ErrSeen
	} else if err != nil {
		return err
	}
	if _, statErr := os.Lstat(j.path("done", run.Key.name())); statErr == nil {
		err = ErrSeen // it came another way and has ended, all since Begin looked
	} else if run.durable {
		err = host.SyncDir(j.path("open", ""))
	}
	if err != nil {
		os.Remove(name)
	}
	return err
}

// Has reports whether the job is in the journal, or was acknowledged not long ago.
func (j *Journal) Has(key Key) bool {
	// In this order, because Acknowledge adds to done/ before it removes from open/.
	return slices.ContainsFunc([]string{"open", "done"}, func(folder string) bool {
		_, err := os.Lstat(j.path(folder, key.name()))
		return err == nil
	})
}

// Keys lists the jobs that are not acknowledged, oldest first.
func (j *Journal) Keys() ([]Key, error) {
	entries, err := os.ReadDir(j.path("open", ""))
	var keys []Key
	for _, entry := range entries {
		if key, err := parseName(entry.Name()); err == nil {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b Key) int { return cmp.Compare(a.JID, b.JID) })
	return keys, err
}

// Read returns a job, and whether a process holds it. An acknowledged job gives fs.ErrNotExist.
func (j *Journal) Read(key Key) (_ *Record, held bool, _ error) {
	file, err := os.Open(j.path("open", key.name()))
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	held = isHeld(file)
	record, _, err := readRecord(file)
	return record, held, err
}

func isHeld(file *os.File) bool { return host.Flock(file, syscall.LOCK_SH|syscall.LOCK_NB) != nil }

// Await returns once no process holds the job.
func (j *Journal) Await(key Key) {
	if file, err := os.Open(j.path("open", key.name())); err == nil {
		defer file.Close()
		_ = host.Flock(file, syscall.LOCK_SH)
	}
}

// TakeOver waits until no process holds the job, and then holds it. An entry
// that a dying process left half written is removed.
func (j *Journal) TakeOver(key Key) (*Run, *Record, error) {
	file, err := os.OpenFile(j.path("open", key.name()), os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil, nil, err
	}
	var record *Record
	var whole int64
	if err = host.Flock(file, syscall.LOCK_EX); err == nil {
		if record, whole, err = readRecord(file); err == nil && record.GetResult() == nil {
			err = file.Truncate(whole)
		}
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return &Run{key, file, record.GetDeliver()}, record, nil
}

// MarkCancelled notes that a job is about to be killed on purpose.
func (j *Journal) MarkCancelled(key Key) error {
	file, err := os.OpenFile(j.path("open", key.name()), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return (&Run{key, file, false}).Note(&Record{Cancelled: true})
}

// Acknowledge forgets a job's result, but remembers that the job was here.
func (j *Journal) Acknowledge(key Key) error {
	if key.Ledger != "" {
		if err := os.WriteFile(j.path("done", key.name()), nil, 0o600); err != nil {
			return err
		}
	}
	if err := os.Remove(j.path("open", key.name())); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// SetAside renames a file that cannot be read, so that it blocks nothing, and keeps its job from starting again.
func (j *Journal) SetAside(key Key) (string, error) {
	aside := j.path("", "damaged-"+key.name())
	if err := os.Rename(j.path("open", key.name()), aside); err != nil {
		return "", err
	}
	return aside, j.Acknowledge(key)
}

// Prune forgets the jobs that were acknowledged before the given time, and drafts that were abandoned.
func (j *Journal) Prune(before time.Time) error {
	var failures error
	for _, folder := range []string{"done", "new"} {
		entries, err := os.ReadDir(j.path(folder, ""))
		failures = errors.Join(failures, err)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && info.ModTime().Before(before) {
				failures = errors.Join(failures, os.Remove(j.path(folder, entry.Name())))
			}
		}
	}
	return failures
}
