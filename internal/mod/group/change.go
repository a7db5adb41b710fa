package group

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/mod/shadow"
)

type newArgs struct {
	nameArgs
	GID    decl.Opt[int] `arg:"gid" doc:"The group's id. By default, the next free one."`
	System bool          `arg:"system" doc:"Take a new group's id from the range for system groups."`
}

type uniqueArgs struct {
	NonUnique bool `arg:"non_unique" doc:"Allow an id that another group has."`
}

func (a uniqueArgs) gidOptions(gid int) []string {
	return append([]string{"--gid", strconv.Itoa(gid)}, program.If(a.NonUnique, "--non-unique")...)
}

type addArgs struct {
	newArgs
	rootArgs
	uniqueArgs
}

var add = decl.Action[addArgs, decl.Result]{
	Name: "group.add",
	Doc:  "Add a group.",
	Run: func(ctx context.Context, w decl.Writer, a addArgs) (decl.Result, error) {
		return shadow.Answer(w, create(ctx, w, a.newArgs, a.uniqueArgs))
	},
}

func create(ctx context.Context, w decl.Writer, a newArgs, unique uniqueArgs) error {
	options := append(program.If(a.GID.Set, unique.gidOptions(a.GID.Value)...), program.If(a.System, "--system")...)
	return shadow.Run(ctx, w, "groupadd", a.Name, options...)
}

var remove = decl.Action[infoArgs, decl.Result]{
	Name: "group.delete",
	Doc:  "Remove a group.",
	Run: func(ctx context.Context, w decl.Writer, a infoArgs) (decl.Result, error) {
		return shadow.Answer(w, shadow.Run(ctx, w, "groupdel", a.Name))
	},
}

type chgidArgs struct {
	nameArgs
	GID int `arg:"gid,required" doc:"The new id."`
	rootArgs
	uniqueArgs
}

var chgid = decl.Action[chgidArgs, decl.Result]{
	Name: "group.chgid",
	Doc:  "Change a group's id.",
	Run: func(ctx context.Context, w decl.Writer, a chgidArgs) (decl.Result, error) {
		return shadow.Answer(w, shadow.Run(ctx, w, "groupmod", a.Name, a.gidOptions(a.GID)...))
	},
}

type memberArgs struct {
	nameArgs
	User string `arg:"username,required" doc:"The user's name."`
	rootArgs
}

var adduser = decl.Action[memberArgs, decl.Result]{
	Name: "group.adduser",
	Doc:  "Add a user to a group.",
	Run: func(ctx context.Context, w decl.Writer, a memberArgs) (decl.Result, error) {
		return shadow.Answer(w, shadow.Run(ctx, w, "gpasswd", a.Name, "--add", a.User))
	},
}

var deluser = decl.Action[memberArgs, decl.Result]{
	Name: "group.deluser",
	Doc:  "Take a user out of a group.",
	Run: func(ctx context.Context, w decl.Writer, a memberArgs) (decl.Result, error) {
		if g, found, _ := w.GroupNamed(a.Name); found && !slices.Contains(g.Members, a.User) {
			return decl.ResultOf(true), nil
		}
		return shadow.Answer(w, shadow.Run(ctx, w, "gpasswd", a.Name, "--delete", a.User))
	},
}

type membersArgs struct {
	nameArgs
	Members decl.Names `arg:"members_list,required" doc:"The users."`
	rootArgs
}

var members = decl.Action[membersArgs, decl.Result]{
	Name: "group.members",
	Doc:  "Replace a group's members.",
	Run: func(ctx context.Context, w decl.Writer, a membersArgs) (decl.Result, error) {
		return shadow.Answer(w, shadow.Run(ctx, w, "gpasswd", a.Name, "--members", strings.Join(a.Members, ",")))
	},
}
