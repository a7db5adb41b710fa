// Package autosign decides what becomes of a key that no operator has seen. It reads its files anew each time.
package autosign

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/value"
)

// Folders in pki_dir. A file in either is named after a minion, and admits one key.
const (
	// SeedDir holds public keys that were made beforehand.
	SeedDir = "minions"
	// TicketDir holds files that admit any key until autosign_timeout has passed.
	TicketDir = "minions_autosign"
)

// Decision is the status that a key is due.
type Decision struct {
	Status identity.Status
	ticket string
}

// Spend removes the file that admitted the key, if it was good for one use, so that deleting the key is final.
func (d Decision) Spend() error {
	if d.ticket == "" {
		return nil
	}
	return ignoreMissing(os.Remove(d.ticket))
}

// Decide applies the master's rules to a key. The error describes the rules that could not be
// used, and the decision holds regardless: no such fault ever leads to a key being accepted.
func Decide(c *config.Master, peer identity.Peer, grains *value.Map) (Decision, error) {
	if rejected, err := listsID(c, c.AutorejectFile, peer.ID); rejected {
		return Decision{Status: identity.Rejected}, err
	} else if err != nil {
		return Decision{Status: identity.Pending}, err
	}
	seeded, seedErr := bySeed(c, peer)
	if seeded.Status != "" {
		return seeded, seedErr
	}
	ticket, ticketErr := validTicket(c, peer.ID)
	listed, listErr := listsID(c, c.AutosignFile, peer.ID)
	vouched, grainsErr := listsGrain(c, grains)
	decision := Decision{identity.Pending, ticket}
	if c.AutoAccept || ticket != "" || listed || vouched {
		decision.Status = identity.Accepted
	}
	return decision, errors.Join(seedErr, ticketErr, listErr, grainsErr)
}

// bySeed decides nothing for a file that holds no key of Brine's, such as one that a Salt master left.
func bySeed(c *config.Master, peer identity.Peer) (Decision, error) {
	path := filepath.Join(c.PKIDir, SeedDir, peer.ID)
	if err := checkAccess(c, path); err != nil {
		if err = ignoreMissing(err); err != nil {
			return Decision{Status: identity.Pending}, err
		}
		return Decision{}, nil
	}
	seeded, err := identity.ReadPublic(path)
	switch {
	case err != nil:
		return Decision{}, fmt.Errorf("%w; make a key to pre-seed with salt-key --gen-keys", err)
	case seeded.Equal(peer.Key):
		return Decision{identity.Accepted, path}, nil
	}
	return Decision{Status: identity.Denied}, nil
}

func validTicket(c *config.Master, id string) (path string, _ error) {
	path = filepath.Join(c.PKIDir, TicketDir, id)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return "", ignoreMissing(err)
	}
	if c.AutosignMinutes > 0 && time.Since(info.ModTime()).Minutes() > float64(c.AutosignMinutes) {
		return "", cmp.Or(os.Remove(path), fmt.Errorf("%s was older than autosign_timeout, and has been removed", path))
	}
	return path, nil
}

// listsGrain takes the names of the files from the folder, and never from the minion.
func listsGrain(c *config.Master, grains *value.Map) (_ bool, faults error) {
	if c.AutosignGrainsDir == "" || grains.Len() == 0 {
		return false, nil
	}
	entries, faults := os.ReadDir(c.AutosignGrainsDir)
	for _, entry := range entries {
		offered, ok := grains.Get(entry.Name()).(value.String)
		if !ok {
			continue
		}
		lines, err := readLines(c, filepath.Join(c.AutosignGrainsDir, entry.Name()))
		if faults = errors.Join(faults, err); slices.Contains(lines, string(offered)) {
			return true, faults
		}
	}
	return false, faults
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
