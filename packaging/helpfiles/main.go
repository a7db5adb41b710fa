// Command helpfiles writes the man pages and the shell completions of both packages.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/brine-cm/brine/internal/cli"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: helpfiles BRINE_FOLDER SALT_FOLDER")
		os.Exit(2)
	}
	brine, salt := cli.Commands()
	err := write(os.Args[1], brine)
	for _, command := range salt {
		err = errors.Join(err, write(os.Args[2], command))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "helpfiles:", err)
		os.Exit(1)
	}
}

// write fills one folder in dir for man, and one for each shell.
func write(dir string, root *cobra.Command) error {
	for _, folder := range []string{"man", "bash", "zsh", "fish"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o755); err != nil {
			return err
		}
	}
	root.DisableAutoGenTag = true
	name := root.Name()
	return errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "Brine", Manual: "Brine Manual"}, filepath.Join(dir, "man")),
		root.GenBashCompletionFileV2(filepath.Join(dir, "bash", name), true),
		root.GenZshCompletionFile(filepath.Join(dir, "zsh", "_"+name)),
		root.GenFishCompletionFile(filepath.Join(dir, "fish", name+".fish"), true),
	)
}
