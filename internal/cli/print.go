package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/output"
	"github.com/brine-cm/brine/internal/value"
)

// outputFlags are the flags that choose how results are printed.
type outputFlags struct {
	flags                     *pflag.FlagSet
	format, file              string
	stateOutput, stateVerbose string
	indent                    int
	appendToFile              bool
	noColor, forceColor       bool
}

func addOutputFlags(flags *pflag.FlagSet) *outputFlags {
	o := &outputFlags{flags: flags}
	flags.StringVar(&o.format, "out", "", "the outputter: highstate, nested, json, yaml, txt, raw or quiet")
	flags.IntVar(&o.indent, "out-indent", 0, "the indentation; a negative one prints JSON on one line")
	flags.StringVar(&o.file, "out-file", "", "write the output to this file")
	flags.BoolVar(&o.appendToFile, "out-file-append", false, "add to the output file instead of replacing it")
	flags.BoolVar(&o.noColor, "no-color", false, "print no colours")
	flags.BoolVar(&o.forceColor, "force-color", false, "print colours even if the output is not a terminal")
	flags.StringVar(&o.stateOutput, "state-output", "", "how states are shown: full, terse, mixed, changes or filter")
	flags.StringVar(&o.stateVerbose, "state-verbose", "", "False hides the states that changed nothing")
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		name = strings.ReplaceAll(strings.ReplaceAll(name, "_", "-"), "colour", "color")
		if name == "documentation" {
			name = "doc"
		}
		if rest, ok := strings.CutPrefix(name, "output"); ok && rest != "-diff" {
			name = "out" + rest
		}
		return pflag.NormalizedName(name)
	})
	return o
}

// printer writes results where and how the flags say.
type printer struct {
	out     *os.File
	format  string // "" leaves the choice to each result
	options output.Options
}

func (o *outputFlags) printer(c *config.Minion) (_ *printer, err error) {
	p := &printer{out: os.Stdout, format: cmp.Or(o.format, c.DefaultOutputter), options: output.Options{Opts: c.Opts.Clone()}}
	if p.format != "" && !output.Known(p.format) {
		return nil, usagef("there is no outputter called '%s'", p.format)
	}
	if o.flags.Changed("out-indent") {
		p.options.Indent = &o.indent
	}
	if o.stateOutput != "" {
		p.options.Opts.Set("state_output", value.String(o.stateOutput))
	}
	if o.stateVerbose != "" {
		p.options.Opts.Set("state_verbose", value.Bool(!strings.EqualFold(o.stateVerbose, "false")))
	}
	if o.file != "" {
		mode := os.O_TRUNC
		if o.appendToFile {
			mode = os.O_APPEND
		}
		if p.out, err = os.OpenFile(o.file, os.O_WRONLY|os.O_CREATE|mode, 0o666); err != nil {
			return nil, err
		}
	}
	wanted := !o.noColor && c.Opts.Get("color") != value.Bool(false) && os.Getenv("NO_COLOR") == ""
	p.options.Color = o.forceColor || wanted && term.IsTerminal(int(p.out.Fd()))
	return p, nil
}

// print uses the outputter that suits the data, unless the user chose one.
func (p *printer) print(data value.Value, suited string) error {
	if !output.Known(suited) {
		suited = ""
	}
	return output.Write(p.out, cmp.Or(p.format, suited), data, p.options)
}

// printDocs prints each function's documentation under its name.
func (p *printer) printDocs(docs *value.Map) (err error) {
	for name, doc := range docs.Fields() {
		if p.format != "" {
			err = p.print(value.MapOf(name, doc), "")
		} else {
			_, err = fmt.Fprintf(p.out, "%s:\n%s\n", name, value.Str(doc))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
