package archive

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/mod/program"
)

// options are a user's options for tar or unzip, with what Brine has to know of them.
type options struct {
	words     []string
	strip     int
	extracts  bool
	verbose   bool
	replacing replacing
	// escape is an option that would let the program write outside the destination.
	escape string
}

func (o options) confined() error {
	if o.escape != "" {
		return fmt.Errorf("the option '%s' is refused, because it lets the archive write outside its destination", o.escape)
	}
	return nil
}

// readTarOptions accepts the old style, in which the first word has no dash. It drops the f, since the caller names the file.
func readTarOptions(given []string) (o options) {
	for i, word := range given {
		name, text, hasText := strings.Cut(word, "=")
		is := func(option string, shortest int) bool {
			return len(name) >= shortest && strings.HasPrefix(option, name)
		}
		switch {
		case is("--strip-components", 5):
			if !hasText && i+1 < len(given) {
				text = given[i+1]
			}
			o.strip, _ = strconv.Atoi(text) // tar explains a bad number
		case is("--verbose", 6):
			o.verbose = true
		case is("--extract", 5), name == "--get":
			o.extracts = true
		case is("--keep-old-files", 8), is("--skip-old-files", 4):
			o.replacing = replaceNone
		case is("--keep-newer-files", 8):
			o.replacing = replaceOlder
		case is("--absolute-names", 4), is("--directory", 5), is("--one-top-level", 7) && (strings.HasPrefix(text, "/") || strings.Contains(text, "..")):
			o.escape = word
		case !strings.HasPrefix(word, "--") && (i == 0 || strings.HasPrefix(word, "-")):
			if word = o.readTarLetters(strings.TrimPrefix(word, "-")); word == "-" {
				continue
			}
		}
		o.words = append(o.words, word)
	}
	return o
}

func (o *options) readTarLetters(letters string) string {
	end := len(letters)
	if i := strings.IndexAny(letters, "bCFgHIKLNTVX"); i >= 0 { // the rest is this letter's argument
		end = i + 1
	}
	flags := strings.ReplaceAll(letters[:end], "f", "")
	o.extracts = o.extracts || strings.Contains(flags, "x")
	o.verbose = o.verbose || strings.Contains(flags, "v")
	if strings.Contains(flags, "k") {
		o.replacing = replaceNone
	}
	if strings.ContainsAny(flags, "PC") {
		o.escape = "-" + letters
	}
	return "-" + flags + letters[end:]
}

func readUnzipOptions(given []string) (o options) {
	for i, word := range given {
		if i == 0 && !strings.HasPrefix(word, "-") {
			word = "-" + word
		}
		o.words = append(o.words, word)
		switch flags, _, _ := strings.Cut(word, "P"); {
		case !strings.HasPrefix(word, "-"):
		case strings.ContainsAny(flags, ":d"):
			o.escape = word
		case strings.Contains(flags, "n"):
			o.replacing = replaceNone
		case strings.Contains(flags, "u"):
			o.replacing = replaceOlder
		}
	}
	return o
}

// command returns what unpacks f into dir, and its environment.
func (o options) command(f file, rar, dir string, excludes []string) (args, env []string) {
	switch f.format {
	case zipFormat:
		// Other users can read a command line, but not an environment.
		password := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(f.password)
		return slices.Concat([]string{"unzip"}, o.words, []string{f.path, "-d", dir}, program.If(len(excludes) > 0, "-x"), excludes),
			program.If(password != "", `UNZIP=-P "`+password+`"`)
	case rarFormat:
		args = []string{rar, "x", "-idp", "-p-", "-o+"}
		for _, exclude := range excludes {
			args = append(args, "-x"+exclude)
		}
		return append(args, "--", f.path, dir+"/"), nil
	default:
		// A second v would turn the names into a long listing.
		return slices.Concat([]string{"tar", "-x", "-f", f.path, "-C", dir}, program.If(!o.verbose, "-v"), o.words), nil
	}
}
