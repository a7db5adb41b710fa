package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/wire"
)

// Mine is the path of the file in which a minion keeps its own mine entries. Every master gets its copy from there.
type Mine string

// MineEntries are a minion's entries, by name.
type MineEntries = map[string]*wire.OwnMineEntry

// Read returns the entries. If there have never been any, the error is fs.ErrNotExist.
func (m Mine) Read() (MineEntries, error) {
	encoded, err := os.ReadFile(string(m))
	if err != nil {
		return nil, err
	}
	var own wire.OwnMine
	if err := proto.Unmarshal(encoded, &own); err != nil {
		return nil, fmt.Errorf("%s %w; mine.flush starts it anew", m, ErrDamaged)
	}
	return own.GetEntries(), nil
}

// Edit changes the entries while no other process does, and returns once they are on disk. With fresh, it starts from none.
func (m Mine) Edit(fresh bool, edit func(MineEntries)) error {
	lock, err := host.LockFile(string(m)+".lock", syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer lock.Close()
	var entries MineEntries
	if !fresh {
		if entries, err = m.Read(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if entries == nil {
		entries = MineEntries{}
	}
	edit(entries)
	encoded, err := proto.Marshal(&wire.OwnMine{Entries: entries})
	if err != nil {
		return err
	}
	private := host.Perm(0o600)
	if err := host.Open().WriteFile(string(m), bytes.NewReader(encoded), host.Attributes{Perm: &private}); err != nil {
		return err
	}
	return host.SyncDir(filepath.Dir(string(m)))
}
