package cli

import (
	"bufio"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Salt's flags that Brine lacks, by command. "name=" takes a value, and a letter after a comma is the short form.
const targetExtra = " range,R hosts,H "

func lackedFlags(command string) (unsupported, needless string) {
	switch command {
	case "exec":
		return "module-executors= executor-opts=" + targetExtra, ""
	case "cp":
		return targetExtra, ""
	case "run":
		return "jid= enable-profiling profiling-path=", "skip-grains"
	case "key":
		return "user=,u gen-signature priv= pub= signature-path= auto-create preserve-minions=",
			"rotate-aes-key= keysize= log-level= log-file= log-file-level="
	case "call":
		return "module-executors= executor-opts= skip-grains enable-profiling profiling-path=", "refresh-grains-cache"
	}
	return "", ""
}

const unsupportedMark = "unsupported"

// addLackedFlags makes a command know the rest of Salt's flags: it ignores the needless ones, and refuses the others by name.
func addLackedFlags(command *cobra.Command) {
	unsupported, needless := lackedFlags(command.Name())
	for _, spec := range strings.Fields(unsupported + " saltfile=") {
		addHiddenFlag(command.Flags(), spec, map[string][]string{unsupportedMark: nil})
	}
	for _, spec := range strings.Fields(needless + " hard-crash") {
		addHiddenFlag(command.Flags(), spec, nil)
	}
}

func addHiddenFlag(flags *pflag.FlagSet, spec string, annotations map[string][]string) {
	name, letter, _ := strings.Cut(spec, ",")
	name, takesValue := strings.CutSuffix(name, "=")
	if flags.Lookup(name) != nil {
		return
	}
	if flags.ShorthandLookup(letter) != nil {
		letter = ""
	}
	if takesValue {
		flags.StringP(name, letter, "", "")
	} else {
		flags.BoolP(name, letter, false, "")
	}
	flag := flags.Lookup(name)
	flag.Hidden, flag.Annotations = true, annotations
}

func refuseLackedFlags(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		if _, lacked := flag.Annotations[unsupportedMark]; lacked {
			err = usagef("Salt's flag --%s is not supported by Brine", flag.Name)
		}
	})
	return err
}

func addStdinFlag(flags *pflag.FlagSet) {
	flags.Bool("args-stdin", false, "read more flags and arguments from standard input, one on each line")
}

// withStdinWords acts on --args-stdin.
func withStdinWords(flags *pflag.FlagSet, words []string) ([]string, error) {
	if !flags.Changed("args-stdin") {
		return words, nil
	}
	var more []string
	lines := bufio.NewScanner(os.Stdin)
	for lines.Buffer(nil, maxStdinLine); lines.Scan(); {
		more = append(more, lines.Text())
	}
	if err := errors.Join(lines.Err(), flags.Parse(more)); err != nil {
		return nil, usageError{err}
	}
	return append(words, flags.Args()...), refuseLackedFlags(flags)
}

const maxStdinLine = 16 << 20
