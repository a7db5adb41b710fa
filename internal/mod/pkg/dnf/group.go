package dnf

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
)

// Group is a group of packages, or an environment, whose members are groups.
type Group struct {
	Name, ID, Description string
	Environment           bool
	// Members are listed under mandatory, default, optional and conditional.
	Members map[string][]string
}

// FindGroup looks a group up by its name or its id.
func FindGroup(ctx context.Context, h host.Reader, o pkgdb.Options, name string) (Group, error) {
	if name == "" || name[0] == '-' || strings.ContainsAny(name, "*?[") {
		return Group{}, fmt.Errorf("'%s' is not the name of a group", name)
	}
	output, err := run(ctx, h.Probe, arguments(h, o, "group", "info", name)...)
	group := parseGroup(output)
	if err == nil && group.Name == "" {
		err = fmt.Errorf("Group '%s' not found", name)
	}
	return group, err
}

// parseGroup reads the first group that "group info" prints.
func parseGroup(output string) Group {
	group, section := Group{Members: map[string][]string{}}, ""
	for line := range strings.Lines(output) {
		key, text, isHeading := strings.Cut(strings.TrimSpace(line), ":")
		switch text = strings.TrimSpace(text); {
		case key == "Group" || key == "Environment Group":
			if group.Name != "" {
				return group
			}
			group.Name, group.Environment = text, key != "Group"
		case key == "Group-Id" || key == "Environment-Id":
			group.ID = text
		case key == "Description":
			group.Description = text
		case isHeading && (strings.HasSuffix(key, " Packages") || strings.HasSuffix(key, " Groups")):
			section, _, _ = strings.Cut(strings.ToLower(key), " ")
		case section != "" && key != "" && !isHeading:
			group.Members[section] = append(group.Members[section], strings.TrimLeft(key, "+-=")) // yum marks what is installed
		}
	}
	return group
}
