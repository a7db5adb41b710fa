// Package alternatives is Salt's alternatives module, for Debian's update-alternatives.
package alternatives

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the module's functions.
var Module = decl.Module{Name: "alternatives", Defs: []decl.Def{&showCurrent, &showLink, &checkInstalled, &checkExists}}

// groupName is never a path or an option.
type groupName string

func (n *groupName) Parse(v value.Value) error {
	name := value.Str(v)
	if name == "" || name[0] == '-' || strings.Contains(name, "/") {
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

// field returns the values of a field in the group's description; none if there is no such group.
func (n groupName) field(ctx context.Context, h decl.Reader, field string) (values []string, err error) {
	exit, err := h.Probe(ctx, host.Command{Args: []string{"update-alternatives", "--query", string(n)}})
	for line := range strings.SplitSeq(exit.Stdout, "\n") {
		if text, ok := strings.CutPrefix(line, field+": "); ok {
			values = append(values, text)
		}
	}
	return values, err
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
	Run: func(ctx context.Context, h decl.Reader, a nameArgs) (value.Value, error) {
		links, err := a.Name.field(ctx, h, "Link")
		if len(links) == 0 {
			return value.Bool(false), err
		}
		return value.String(links[0]), err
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
		paths, err := a.Name.field(ctx, h, "Alternative")
		return slices.Contains(paths, a.Path), err
	},
}
