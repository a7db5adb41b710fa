package cli

import "github.com/spf13/cobra"

// Commands returns the commands as man pages and completions describe them: brine, and one for each of Salt's names.
func Commands() (brine *cobra.Command, salt []*cobra.Command) {
	brine = rootCommand("brine")
	names := []string{"salt"}
	for _, command := range brine.Commands() {
		names = append(names, "salt-"+command.Name())
	}
	for _, name := range names {
		if saltCommand(name) != nil {
			salt = append(salt, rootCommand(name))
		}
	}
	return brine, salt
}
