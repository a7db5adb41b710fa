// Package key is Salt's key module: the fingerprints by which a minion and its master know each other.
package key

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/identity"
)

// Module holds the key functions.
var Module = decl.Module{Name: "key", Defs: []decl.Def{&finger, &fingerMaster}}

type fingerArgs struct {
	HashType string `arg:"hash_type" doc:"The hash to use, which can only be sha256."`
}

func (a fingerArgs) check() error {
	if a.HashType != "" && !strings.EqualFold(a.HashType, "sha256") {
		return fmt.Errorf("a fingerprint in Brine is always sha256, not %s", a.HashType)
	}
	return nil
}

var finger = decl.Query[fingerArgs, string]{
	Name: "key.finger",
	Doc:  "Return the fingerprint of this minion's key, or empty text if it has none yet.",
	Run: func(_ context.Context, h decl.Reader, a fingerArgs) (string, error) {
		if err := a.check(); err != nil {
			return "", err
		}
		return fingerprintIn(identity.MinionKeyPath(h.Config.PKIDir))
	},
}

var fingerMaster = decl.Query[fingerArgs, string]{
	Name: "key.finger_master",
	Doc:  "Return the fingerprint of the master's key that this minion trusts, or empty text if it has met no master.",
	Run: func(_ context.Context, h decl.Reader, a fingerArgs) (string, error) {
		if err := a.check(); err != nil {
			return "", err
		}
		if configured := h.Config.MasterFinger; len(configured) > 0 {
			return strings.ToLower(strings.TrimSpace(configured[0])), nil
		}
		return fingerprintIn(filepath.Join(h.Config.PKIDir, identity.PinFile))
	},
}

func fingerprintIn(path string) (string, error) {
	key, err := identity.ReadPublic(path)
	if host.IsAbsent(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return identity.Fingerprint(key), nil
}
