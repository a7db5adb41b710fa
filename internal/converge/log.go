package converge

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/host"
)

// The words of a run's log. Each line is one of them, or a trigger's kind, and a quoted tag.
const (
	due   = "due"   // the run is going to change this state
	begun = "begin" // its turn has come
	ended = "end"
	paid  = "paid-" // before a trigger's kind
)

// runLog is what a run has done so far, in case it dies before it can update the baseline. The run holds its lock.
type runLog struct{ file *os.File }

func newRunLog(dir string) (*runLog, error) {
	// Under the baseline's lock, so that nobody takes the file for dead before it is locked.
	guard, err := host.LockFile(filepath.Join(dir, "lock"), syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer guard.Close()
	file, err := os.CreateTemp(dir, "*.log")
	if err != nil {
		return nil, err
	}
	log := &runLog{file}
	if err := host.Flock(file, syscall.LOCK_EX); err != nil {
		log.close(true)
		return nil, err
	}
	return log, nil
}

func (l *runLog) add(word string, tags ...string) error {
	var lines []byte
	for _, tag := range tags {
		lines = append(strconv.AppendQuote(append(lines, word+" "...), tag), '\n')
	}
	_, err := l.file.Write(lines)
	return err
}

// sync makes the log survive a loss of power.
func (l *runLog) sync() error {
	return errors.Join(l.file.Sync(), host.SyncDir(filepath.Dir(l.file.Name())))
}

// close removes the log if the baseline now holds what it says, and otherwise leaves it as a dead run's.
func (l *runLog) close(saved bool) {
	if saved {
		os.Remove(l.file.Name())
	}
	l.file.Close()
}

// absorbDeadLogs clears each state that a dead run touched, and keeps the triggers that it fired.
func (b *baseline) absorbDeadLogs(dir string) (dead []string, _ error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.log"))
	for _, path := range paths {
		lock, lockErr := host.LockFile(path, syscall.LOCK_EX|syscall.LOCK_NB)
		if errors.Is(lockErr, host.ErrLocked) {
			continue
		} else if lockErr != nil {
			return nil, lockErr
		}
		text, readErr := os.ReadFile(path)
		lock.Close()
		if errors.Is(readErr, fs.ErrNotExist) {
			continue // its run has just ended well
		} else if readErr != nil {
			return nil, readErr
		}
		b.absorb(string(text))
		dead = append(dead, path)
	}
	return dead, err
}

func (b *baseline) absorb(log string) {
	for line := range strings.Lines(log) {
		word, quoted, _ := strings.Cut(strings.TrimSpace(line), " ")
		tag, err := strconv.Unquote(quoted)
		if err != nil {
			continue // the line that was being written
		}
		if word != due && word != begun && word != ended {
			kind, isPaid := strings.CutPrefix(word, paid)
			b.triggers[trigger{tag, compile.Kind(kind)}] = !isPaid
			continue
		}
		old := b.entries[tag]
		id, name := splitTag(tag)
		b.entries[tag] = &Entry{
			Tag: []byte(tag), Name: []byte(name), Inputs: old.GetInputs(), Assigned: old.GetAssigned(),
			CutShort: word == begun || word == due && old.GetCutShort(), Failure: fmt.Sprintf("%s: interrupted: the process of its run died", printable(id)),
		}
	}
	maps.DeleteFunc(b.triggers, func(_ trigger, owed bool) bool { return !owed })
}
