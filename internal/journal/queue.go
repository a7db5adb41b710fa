package journal

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/brine-cm/brine/internal/host"
)

// Ticket is a place in the queue of state runs: a numbered file in queue/ that
// its job keeps locked. It lasts until it is closed or its process dies.
type Ticket struct {
	journal *Journal
	name    string
	file    *os.File
}

// Join puts a job at the end of the queue, if admit agrees on seeing the jobs
// ahead of it. Otherwise the ticket is nil. Nobody else joins in between.
func (j *Journal) Join(key Key, admit func(ahead []Key) bool) (*Ticket, error) {
	lock, err := host.LockFile(j.path("", "queue.lock"), syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	entries, err := os.ReadDir(j.path("queue", ""))
	if err != nil {
		return nil, err
	}
	var ahead []Key
	last := 0
	for _, entry := range entries {
		place, name, _ := strings.Cut(entry.Name(), "-")
		holder, err := parseName(name)
		if err != nil || !j.ticketHeld(entry.Name()) {
			os.Remove(j.path("queue", entry.Name()))
			continue
		}
		last, _ = strconv.Atoi(place)
		ahead = append(ahead, holder)
	}
	if !admit(ahead) {
		return nil, nil
	}
	name := fmt.Sprintf("%012d-%s", last+1, key.name())
	file, err := host.LockFile(j.path("queue", name), syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	return &Ticket{j, name, file}, nil
}

func (j *Journal) ticketHeld(name string) bool {
	file, err := os.Open(j.path("queue", name))
	if err != nil {
		return false
	}
	defer file.Close()
	return isHeld(file)
}

// InheritTicket takes up a ticket from the name and descriptor that the parent process passed on.
func (j *Journal) InheritTicket(name string, file *os.File) *Ticket { return &Ticket{j, name, file} }

// Name identifies the ticket to InheritTicket.
func (t *Ticket) Name() string { return t.name }

// File is the descriptor to pass to a child, which then holds the ticket too.
func (t *Ticket) File() *os.File { return t.file }

// Close lets go of the ticket. A nil ticket holds nothing.
func (t *Ticket) Close() {
	if t != nil {
		t.file.Close()
	}
}

// Wait returns when every job ahead has ended.
func (t *Ticket) Wait(ctx context.Context) error {
	entries, err := os.ReadDir(t.journal.path("queue", ""))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() >= t.name {
			break
		}
		file, err := os.Open(t.journal.path("queue", entry.Name()))
		if os.IsNotExist(err) {
			continue
		} else if err != nil {
			return err
		}
		// flock cannot be cancelled, so this goroutine lasts until that job ends.
		released := make(chan error, 1)
		go func() {
			defer file.Close()
			released <- host.Flock(file, syscall.LOCK_SH)
		}()
		select {
		case err = <-released:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// StateRunning reports whether any state run has its turn or waits for it.
func (j *Journal) StateRunning() bool {
	entries, _ := os.ReadDir(j.path("queue", ""))
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return j.ticketHeld(entry.Name()) })
}
