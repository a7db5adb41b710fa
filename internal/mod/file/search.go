package file

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

type searchArgs struct {
	fileArg
	Pattern         string      `arg:"pattern,required" doc:"A Python regular expression."`
	Flags           regexpFlags `arg:"flags" default:"8" doc:"The pattern's flags, as a number or a list of names."`
	BufSize         value.Value `arg:"bufsize" default:"1" doc:"Has no effect: the whole file is searched."`
	IgnoreIfMissing bool        `arg:"ignore_if_missing" doc:"Accept a file that is missing."`
	Multiline       bool        `arg:"multiline" doc:"Add the flag MULTILINE."`
}

var search = decl.Query[searchArgs, bool]{
	Name: "file.search",
	Doc:  "Report whether a regular expression matches in a file.",
	Run: func(_ context.Context, h decl.Reader, a searchArgs) (bool, error) {
		if a.Multiline {
			a.Flags |= regexpFlags(pyre.Multiline)
		}
		pattern, err := pyre.Compile(a.Pattern, pyre.Flags(a.Flags))
		if err != nil {
			return false, err
		}
		_, text, err := readWhole(h.Reader, a.Path)
		if err != nil {
			return false, unlessAbsent(err, a.IgnoreIfMissing)
		}
		match, err := pattern.Search(text)
		return match != nil, err
	},
}

func unlessAbsent(err error, ignore bool) error {
	if ignore && host.IsAbsent(err) {
		return nil
	}
	return err
}

type containsArgs struct {
	fileArg
	Text string `arg:"text,required" doc:"The text to find."`
}

var contains = decl.Query[containsArgs, bool]{
	Name: "file.contains",
	Doc:  "Report whether a file holds a text.",
	Run: func(_ context.Context, h decl.Reader, a containsArgs) (bool, error) {
		_, text, err := readWhole(h.Reader, a.Path)
		return err == nil && strings.Contains(text, strings.TrimSpace(a.Text)), unlessAbsent(err, true)
	},
}

type containsRegexArgs struct {
	fileArg
	Regex string `arg:"regex,required" doc:"A Python regular expression."`
	Strip string `arg:"lchar" doc:"Characters to ignore at the start of a line."`
}

var containsRegex = decl.Query[containsRegexArgs, bool]{
	Name: "file.contains_regex",
	Doc:  "Report whether a regular expression matches in a line of a file.",
	Run: func(_ context.Context, h decl.Reader, a containsRegexArgs) (bool, error) {
		pattern, err := pyre.Compile(a.Regex, 0)
		if err != nil {
			return false, err
		}
		return anyLineMatches(h.Reader, a.Path, pattern, a.Strip)
	},
}

func anyLineMatches(h host.Reader, path string, pattern *pyre.Regexp, strip string) (bool, error) {
	_, text, err := readWhole(h, path)
	for line := range strings.Lines(text) {
		if match, err := pattern.Search(strings.TrimLeft(line, strip)); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, unlessAbsent(err, true)
}

type containsGlobArgs struct {
	fileArg
	Glob string `arg:"glob_expr,required" doc:"A shell pattern."`
}

var containsGlob = decl.Query[containsGlobArgs, bool]{
	Name: "file.contains_glob",
	Doc:  "Report whether a shell pattern matches the content of a file.",
	Run: func(_ context.Context, h decl.Reader, a containsGlobArgs) (bool, error) {
		_, text, err := readWhole(h.Reader, a.Path)
		return err == nil && glob.Match(a.Glob, text), unlessAbsent(err, true)
	},
}

type grepArgs struct {
	fileArg
	Pattern string   `arg:"pattern,required" doc:"What to find."`
	Options []string `arg:"*" doc:"Options for grep, one to an argument."`
}

var grep = decl.Query[grepArgs, *value.Map]{
	Name: "file.grep",
	Doc:  "Run grep on a file, or on those that match a shell pattern.",
	Run: func(ctx context.Context, h decl.Reader, a grepArgs) (*value.Map, error) {
		paths := expandGlob(h.Reader, a.expanded(h.Reader))
		if len(paths) == 0 {
			paths = []string{a.expanded(h.Reader)}
		}
		args := slices.Concat([]string{"grep"}, a.Options, []string{"-e", a.Pattern, "--"}, paths)
		exit, err := h.Probe(ctx, host.Command{Args: args})
		return describeExit(exit), err
	},
}

func describeExit(exit host.Exit) *value.Map {
	return value.MapOf("pid", exit.PID, "retcode", exit.Code,
		"stdout", strings.TrimRight(exit.Stdout, " \t\r\n"), "stderr", strings.TrimRight(exit.Stderr, " \t\r\n"))
}
