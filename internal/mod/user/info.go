// Package user is Salt's user module.
package user

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// Module returns the module's functions and states.
func Module() decl.Module {
	return decl.Module{Name: "user", Defs: append(setters(),
		&info, &getent, &listUsers, &listGroups, &primaryGroup, &add, &remove, &rename, &chhome, &chgroups, &present, &absent)}
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"The user's name."`
}

type rootArgs struct {
	Root string `arg:"root,unsupported" doc:"A directory to use as the root."`
}

type infoArgs struct {
	nameArgs
	rootArgs
}

var info = decl.Query[infoArgs, *value.Map]{
	Name: "user.info",
	Doc:  "Describe a user. The result is empty if there is no such user.",
	Run: func(ctx context.Context, h decl.Reader, a infoArgs) (*value.Map, error) {
		u, found, err := h.UserNamed(a.Name)
		if !found {
			return nil, err
		}
		return describe(ctx, h, u)
	},
}

type getentArgs struct {
	Refresh bool `arg:"refresh" doc:"Has no effect, as the result is always current."`
	rootArgs
}

var getent = decl.Query[getentArgs, []*value.Map]{
	Name: "user.getent",
	Doc:  "Describe every user in /etc/passwd.",
	Run: func(ctx context.Context, h decl.Reader, _ getentArgs) ([]*value.Map, error) {
		users, err := h.Users()
		described := make([]*value.Map, len(users))
		for i := 0; i < len(users) && err == nil; i++ {
			described[i], err = describe(ctx, h, users[i])
		}
		return described, err
	},
}

var listUsers = decl.Query[rootArgs, []string]{
	Name: "user.list_users",
	Doc:  "List the users in /etc/passwd, sorted.",
	Run: func(_ context.Context, h decl.Reader, _ rootArgs) (names []string, err error) {
		users, err := h.Users()
		for _, u := range users {
			names = append(names, u.Name)
		}
		slices.Sort(names)
		return names, err
	},
}

var listGroups = decl.Query[nameArgs, []string]{
	Name: "user.list_groups",
	Doc:  "List a user's groups, sorted.",
	Run: func(ctx context.Context, h decl.Reader, a nameArgs) ([]string, error) {
		u, found, err := h.UserNamed(a.Name)
		if !found {
			return nil, err
		}
		return groupsOf(ctx, h, u)
	},
}

var primaryGroup = decl.Query[nameArgs, string]{
	Name: "user.primary_group",
	Doc:  "Return the name of a user's primary group.",
	Run: func(_ context.Context, h decl.Reader, a nameArgs) (string, error) {
		u, err := h.LookupUser(a.Name)
		if err != nil {
			return "", err
		}
		group, err := h.LookupGroup(strconv.Itoa(u.GID))
		return group.Name, err
	},
}

func describe(ctx context.Context, h decl.Reader, u host.User) (*value.Map, error) {
	groups, err := groupsOf(ctx, h, u)
	described := value.MapOf(
		"gid", u.GID, "groups", groups, "home", u.Home, "name", u.Name, "passwd", u.Password, "shell", u.Shell, "uid", u.UID,
	)
	for i, text := range parseGecos(u.Gecos) {
		described.Set(gecosFields[i], value.String(text))
	}
	return described, err
}

func groupsOf(ctx context.Context, h decl.Reader, u host.User) (names []string, err error) {
	groups, err := h.Groups()
	if err != nil {
		return nil, err
	}
	for _, group := range groups {
		if slices.Contains(group.Members, u.Name) {
			names = append(names, group.Name)
		}
	}
	ids := []string{strconv.Itoa(u.GID)}
	if local, _ := h.Users(); !slices.Contains(local, u) {
		// Only the C library knows the groups of a user from a directory service.
		exit, err := h.Probe(ctx, host.Command{Args: []string{"id", "-G", "--", u.Name}})
		if err != nil {
			return nil, err
		}
		ids = append(ids, strings.Fields(exit.Stdout)...)
	}
	for _, id := range ids {
		if group, err := h.LookupGroup(id); err == nil {
			names = append(names, group.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
