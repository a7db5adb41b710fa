package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/testenv"
)

func TestEveryHelpHasExamplesThatParse(t *testing.T) {
	for name := range strings.FieldsSeq("brine salt salt-api salt-call salt-cp salt-key salt-master salt-minion salt-run salt-syndic") {
		checkExamples(t, name, rootCommand(name))
	}
}

func checkExamples(t *testing.T, program string, command *cobra.Command) {
	if command.Hidden {
		return
	}
	t.Run(command.CommandPath(), func(t *testing.T) {
		if command.Example == "" || !strings.Contains(command.UsageString(), command.Example) {
			t.Fatalf("the help has no example:\n%s", command.UsageString())
		}
		for line := range strings.Lines(command.Example) {
			words := wordsOfExample(line)
			if len(words) == 0 || words[0] != program {
				t.Fatalf("%q does not run %s", line, program)
			}
			// Parsing changes the flags, so each line gets commands of its own.
			found, args, err := rootCommand(program).Find(words[1:])
			testenv.Check(t, err)
			if !strings.HasPrefix(found.CommandPath(), command.CommandPath()) {
				t.Errorf("%q is an example of %s", line, found.CommandPath())
			}
			testenv.Check(t, found.ParseFlags(args))
			testenv.Check(t, refuseLackedFlags(found.Flags()))
			testenv.Check(t, found.ValidateFlagGroups())
			testenv.Check(t, found.ValidateArgs(found.Flags().Args()))
		}
	})
	for _, subcommand := range command.Commands() {
		checkExamples(t, program, subcommand)
	}
}

// wordsOfExample returns the words of a line's last command, without a redirection.
func wordsOfExample(line string) (words []string) {
	commands := strings.Split(line, " && ")
	last, _, _ := strings.Cut(commands[len(commands)-1], " > ")
	for _, word := range regexp.MustCompile(`'[^']*'|\S+`).FindAllString(last, -1) {
		words = append(words, strings.Trim(word, "'"))
	}
	return words
}

func TestSaltTakesAnyWordForATarget(t *testing.T) {
	for _, target := range []string{"completion", "help"} {
		root, got := rootCommand("salt"), ""
		root.RunE = func(_ *cobra.Command, words []string) error {
			got = words[0]
			return nil
		}
		root.SetArgs([]string{target, "test.ping"})
		if err := root.Execute(); err != nil || got != target {
			t.Errorf("%s gave the target %q: %v", target, got, err)
		}
	}
}
