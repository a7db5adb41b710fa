// Package alternatives is Salt's alternatives module: the programs behind a shared link.
package alternatives

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the module's functions and states.
var Module = decl.Module{Name: "alternatives", Defs: []decl.Def{
	&installed, &removed, &chosen, &automatic,
	&showCurrent, &showLink, &checkInstalled, &checkExists, &display, &install, &remove, &set, &auto,
}}

const tool = "update-alternatives"

// groupName is never a path or an option.
type groupName string

func (n *groupName) Parse(v value.Value) error {
	name := value.Str(v)
	if name == "" || name[0] == '-' || strings.ContainsAny(name, "/ \t\n") {
		return fmt.Errorf("'%s' is not the name of a group of alternatives", name)
	}
	*n = groupName(name)
	return nil
}

// current returns the chosen path, or "" if there is no such group.
func (n groupName) current(h decl.Reader) (string, error) {
	path, err := h.Readlink("/etc/alternatives/" + string(n))
	if host.IsAbsent(err) {
		return "", nil
	}
	return path, err
}

// group is what both Debian's and Red Hat's program show of a group. One that does not exist has no priorities.
type group struct {
	text       string
	automatic  bool
	priorities map[string]int // by path
}

func (n groupName) describe(ctx context.Context, h decl.Reader) (group, error) {
	exit, err := h.Probe(ctx, program.Command(tool, "--display", string(n)))
	return parseGroup(cmp.Or(exit.Stdout, exit.Stderr)), program.Explain(tool, err)
}

func parseGroup(text string) group {
	first, _, _ := strings.Cut(text, "\n")
	g := group{strings.TrimSpace(text), strings.HasSuffix(first, "auto mode") || strings.HasSuffix(first, "is auto."), map[string]int{}}
	for line := range strings.Lines(text) {
		path, rest, _ := strings.Cut(line, " - ")
		if _, number, ok := strings.Cut(rest, "priority "); ok && strings.HasPrefix(path, "/") {
			g.priorities[path], _ = strconv.Atoi(strings.TrimSpace(number))
		}
	}
	return g
}

func (g group) has(path string) bool {
	_, ok := g.priorities[path]
	return ok
}

// link returns the master link, which only Debian's program shows, or "" if there is no such group.
func (n groupName) link(h decl.Reader) (string, error) {
	for _, dir := range []string{"/var/lib/dpkg/alternatives/", "/var/lib/alternatives/"} {
		if lines, err := conffile.Read(h.Reader, dir+string(n)); err != nil {
			return "", err
		} else if len(lines) > 1 {
			return lines[1], nil
		}
	}
	return "", nil
}

type nameArgs struct {
	Name groupName `arg:"name,required" doc:"The group of alternatives, such as editor."`
}

type pathArgs struct {
	nameArgs
	Path string `arg:"path,required" doc:"One alternative."`
}

var showCurrent = decl.Query[nameArgs, value.Value]{
	Name: "alternatives.show_current",
	Doc:  "Return the chosen alternative, or False.",
	Run: func(_ context.Context, h decl.Reader, a nameArgs) (value.Value, error) {
		path, err := a.Name.current(h)
		if path == "" {
			return value.Bool(false), err
		}
		return value.String(path), nil
	},
}

var showLink = decl.Query[nameArgs, value.Value]{
	Name: "alternatives.show_link",
	Doc:  "Return a group's master link, or False.",
	Run: func(_ context.Context, h decl.Reader, a nameArgs) (value.Value, error) {
		link, err := a.Name.link(h)
		if link == "" {
			return value.Bool(false), err
		}
		return value.String(link), err
	},
}

var checkInstalled = decl.Query[pathArgs, bool]{
	Name: "alternatives.check_installed",
	Doc:  "Return whether a path is the chosen alternative.",
	Run: func(_ context.Context, h decl.Reader, a pathArgs) (bool, error) {
		path, err := a.Name.current(h)
		return path != "" && path == a.Path, err
	},
}

var checkExists = decl.Query[pathArgs, bool]{
	Name: "alternatives.check_exists",
	Doc:  "Return whether a path is one of a group's alternatives.",
	Run: func(ctx context.Context, h decl.Reader, a pathArgs) (bool, error) {
		g, err := a.Name.describe(ctx, h)
		return g.has(a.Path), err
	},
}

var display = decl.Query[nameArgs, string]{
	Name: "alternatives.display",
	Doc:  "Return the description of a group.",
	Run: func(ctx context.Context, h decl.Reader, a nameArgs) (string, error) {
		g, err := a.Name.describe(ctx, h)
		return g.text, err
	},
}
