package autoapply

import (
	"fmt"
	"sync"

	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/readset"
)

// changes compares earlier snapshots of one tree with the present one. Many minions share the answers.
type changes struct {
	ledger  *ledger.Ledger
	server  *fileserver.Server
	now     *fileserver.Snapshot
	since   memo[string, readset.Changes]
	answers memo[[2]string, string]
}

// among describes a read in a read set that has changed since a snapshot, or returns "".
func (c *changes) among(snapshot, readSet string) (string, error) {
	if snapshot == c.now.Digest {
		return "", nil
	}
	return c.answers.get([2]string{snapshot, readSet}, func() (string, error) {
		changed, err := c.since.get(snapshot, func() (readset.Changes, error) {
			old, err := c.server.Snapshot(snapshot)
			if err != nil {
				return readset.Changes{}, fmt.Errorf("its snapshot is gone: %w", err)
			}
			return readset.NewChanges(files.Diff(old.Manifest, c.now.Manifest)), nil
		})
		if err != nil {
			return "", err
		}
		keys, err := c.ledger.FilesRead(readSet)
		if read, found := changed.Among(keys); found {
			return readset.Describe(read), nil
		}
		return "", err
	})
}

// memo works out each key's answer once, for any number of goroutines.
type memo[K comparable, V any] struct{ answers sync.Map }

func (m *memo[K, V]) get(key K, work func() (V, error)) (V, error) {
	answer, _ := m.answers.LoadOrStore(key, sync.OnceValues(work))
	return answer.(func() (V, error))()
}
