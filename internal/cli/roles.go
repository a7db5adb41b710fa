package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/config"
)

// roles returns the daemons that a command is about: those named, or else those that have been configured or started here.
func roles(settings *settingsFlags, named []string) (found []string, _ error) {
	if len(named) > 0 {
		return named, nil
	}
	source := settings.source("brine")
	master, masterErr := config.LoadMaster(source)
	agent, minionErr := config.LoadMinion(source)
	if masterErr != nil || master.HasFiles() || hasRun(&master.Minion, "ledger.lock") {
		found = append(found, "master")
	}
	if minionErr != nil || agent.HasFiles() || hasRun(agent, "minion.lock") {
		found = append(found, "minion")
	}
	if found == nil {
		return nil, fmt.Errorf("%s configures neither a master nor a minion; give the folder with -c, or name one of the two", master.Dir)
	}
	return found, nil
}

// hasRun looks for a file that a daemon leaves in its data_dir.
func hasRun(c *config.Minion, file string) bool { return exists(filepath.Join(c.DataDir, file)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, os.ErrNotExist)
}

// addOperatorFlags is for a command without a Salt name, which must also find daemons that run under theirs.
func addOperatorFlags(command *cobra.Command, p product) *settingsFlags {
	settings := addSettingsFlags(command.Flags(), p)
	salt := command.Flags().Bool("salt", false, "use Salt's default folders, as salt-master and salt-minion do")
	command.PreRun = func(*cobra.Command, []string) {
		if *salt {
			settings.product = "salt"
		}
	}
	return settings
}
