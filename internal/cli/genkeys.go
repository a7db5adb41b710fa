package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/brine-cm/brine/internal/autosign"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/value"
)

// generateKeys writes a minion's key pair. As in Salt, a private key that is already there is kept.
func generateKeys(c *config.Master, printer *printer, dir, name string) error {
	private, public := filepath.Join(dir, name+".pem"), filepath.Join(dir, name+".pub")
	key, err := identity.LoadKey(private)
	if err != nil {
		return err
	}
	if err := os.WriteFile(public, []byte(identity.PublicPEM(identity.Public(key))), 0o644); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "To pre-seed a minion, copy %s to %s, and %s to %s in the minion's pki_dir.\n",
		public, filepath.Join(c.PKIDir, autosign.SeedDir, "MINION_ID"), private, identity.MinionKeyFile)
	return printer.print(value.MapOf("return", identity.Fingerprint(identity.Public(key))), "")
}
