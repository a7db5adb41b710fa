// Package group is Salt's group module.
package group

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the module's functions and states.
var Module = decl.Module{Name: "group", Defs: []decl.Def{&info, &getent, &add, &remove, &chgid, &adduser, &deluser, &members, &present, &absent}}

type rootArgs struct {
	Root string `arg:"root,unsupported" doc:"A directory to use as the root."`
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"The group's name."`
}

type infoArgs struct {
	nameArgs
	rootArgs
}

var info = decl.Query[infoArgs, *value.Map]{
	Name: "group.info",
	Doc:  "Describe a group. The result is empty if there is no such group.",
	Run: func(_ context.Context, h decl.Reader, a infoArgs) (*value.Map, error) {
		g, found, err := h.GroupNamed(a.Name)
		if !found {
			return nil, err
		}
		return describe(g), nil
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
