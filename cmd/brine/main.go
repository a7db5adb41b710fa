// Command brine is a drop-in replacement for Salt. Linked under the name of one
// of Salt's commands, it is that command.
package main

import (
	"os"

	"github.com/brine-cm/brine/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
