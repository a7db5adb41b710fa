// Package group is Salt's group module.
package group

import (
	"context"
	"errors"
	"strconv"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the module's functions.
var Module = decl.Module{Name: "group", Defs: []decl.Def{&info, &getent}}

type rootArgs struct {
	Root string `arg:"root,unsupported" doc:"A directory to use as the root."`
}

type infoArgs struct {
	Name string `arg:"name,required" doc:"The group's name."`
	rootArgs
}

var info = decl.Query[infoArgs, *value.Map]{
	Name: "group.info",
	Doc:  "Describe a group. The result is empty if there is no such group.",
	Run: func(_ context.Context, h decl.Reader, a infoArgs) (*value.Map, error) {
		g, err := h.LookupGroup(a.Name)
		foundByNumber := g.Name != a.Name && strconv.Itoa(g.GID) == a.Name
		if errors.Is(err, host.ErrNoAccount) || foundByNumber {
			return nil, nil
		}
		return describe(g), err
	},
}

type getentArgs struct {
	Refresh bool `arg:"refresh" doc:"Has no effect, as the result is always current."`
	rootArgs
}

var getent = decl.Query[getentArgs, []*value.Map]{
	Name: "group.getent",
	Doc:  "Describe every group in /etc/group.",
	Run: func(_ context.Context, h decl.Reader, _ getentArgs) (described []*value.Map, err error) {
		groups, err := h.Groups()
		for _, g := range groups {
			described = append(described, describe(g))
		}
		return described, err
	},
}

func describe(g host.Group) *value.Map {
	return value.MapOf("name", g.Name, "passwd", g.Password, "gid", g.GID, "members", g.Members)
}
