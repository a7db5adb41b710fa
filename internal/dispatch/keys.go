package dispatch

import (
	"bytes"
	"context"
	"maps"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/wire"
)

// ChangeKeys changes keys in the ledger, and closes the stream of each that is no longer accepted.
func (d *Dispatcher) ChangeKeys(ctx context.Context, keys []*wire.Key) ([]*wire.Key, error) {
	changed, err := d.ledger.ChangeKeys(ctx, keys)
	if err != nil {
		return nil, err
	}
	for _, key := range changed {
		d.endIfRevoked(key.GetMinion())
	}
	return changed, nil
}

// SeedKey is the ledger's SeedKey, and disconnects the holder of the key that it replaces.
func (d *Dispatcher) SeedKey(ctx context.Context, peer identity.Peer, force bool) (kept identity.Status, err error) {
	if kept, err = d.ledger.SeedKey(ctx, peer, force); err == nil && kept == "" {
		d.endIfRevoked(peer.ID)
	}
	return kept, err
}

func (d *Dispatcher) endIfRevoked(minion string) {
	d.mu.Lock()
	s := d.sessions[minion]
	d.mu.Unlock() // every session needs it, and the ledger may be slow
	if s != nil {
		if status, _ := d.ledger.KeyStatus(s.peer); status != identity.Accepted {
			s.end(ledger.ErrNotAccepted)
		}
	}
}

func (d *Dispatcher) dropRevoked() error {
	// Only the sessions from before the keys are read, because a later one may have a key that is newer still.
	d.mu.Lock()
	suspects := maps.Clone(d.sessions)
	d.mu.Unlock()
	keys, err := d.ledger.Keys()
	if err != nil {
		return err
	}
	for _, key := range keys {
		if s := suspects[key.GetMinion()]; s != nil && key.GetStatus() == string(identity.Accepted) && bytes.Equal(s.peer.Key, key.GetPublicKey()) {
			delete(suspects, key.GetMinion())
		}
	}
	for _, s := range suspects {
		s.end(ledger.ErrNotAccepted)
	}
	return nil
}
