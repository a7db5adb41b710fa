package migrate

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/wire"
)

// AcceptedKeys reads the keys that the Salt master with this pki_dir has accepted. It also lists the files that it passed over.
func AcceptedKeys(pkiDir string) (keys []*wire.Key, skipped []error, _ error) {
	dir := filepath.Join(pkiDir, "minions")
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		public, err := identity.ReadSaltKey(filepath.Join(dir, entry.Name()))
		if err = errors.Join(identity.CheckMinionID(entry.Name()), err); err != nil {
			skipped = append(skipped, err)
		} else {
			keys = append(keys, &wire.Key{Minion: entry.Name(), PublicKey: public})
		}
	}
	return keys, skipped, err
}
