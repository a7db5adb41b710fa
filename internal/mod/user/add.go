package user

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/mod/shadow"
)

// account holds what both user.add and user.present take.
type account struct {
	nameArgs
	UID    decl.Opt[int]        `arg:"uid" doc:"The user's id. By default, the next free one."`
	GID    string               `arg:"gid" doc:"The primary group, by name or id."`
	Groups decl.Opt[decl.Names] `arg:"groups" doc:"The other groups, which must exist."`
	Home   string               `arg:"home" doc:"The home folder."`
	Shell  string               `arg:"shell" doc:"The login shell."`
	Unique decl.Opt[bool]       `arg:"unique" default:"true" doc:"Refuse an id that another user has."`
	System bool                 `arg:"system" doc:"Take a new user's id from the range for system users."`
	gecosArgs
	CreateHome bool   `arg:"createhome" default:"true" doc:"Create the home folder if it is missing."`
	LoginClass string `arg:"loginclass" doc:"Has no effect on Linux."`
	NoLogInit  bool   `arg:"nologinit" doc:"Keep a new user out of lastlog and faillog."`
}

type userGroupArgs struct {
	UserGroup decl.Opt[bool] `arg:"usergroup" doc:"Whether a new user without a gid gets a group of the same name. By default, login.defs decides."`
}

type addArgs struct {
	account
	rootArgs
	userGroupArgs
}

var add = decl.Action[addArgs, decl.Result]{
	Name: "user.add",
	Doc:  "Add a user.",
	Run: func(ctx context.Context, w decl.Writer, a addArgs) (decl.Result, error) {
		return shadow.Answer(w, a.create(ctx, w, a.Groups.Value, a.UserGroup))
	},
}

func (a account) uidOptions() []string {
	return append([]string{"--uid", strconv.Itoa(a.UID.Value)}, program.If(!a.Unique.Or(true), "--non-unique")...)
}

func (a account) create(ctx context.Context, w decl.Writer, groups []string, userGroup decl.Opt[bool]) error {
	comment := a.over(gecos{})
	if err := comment.check(); err != nil {
		return err
	}
	var primary []string
	switch {
	case a.GID != "":
		primary = []string{"--gid", a.GID}
	case slices.Contains(groups, a.Name): // it exists, so useradd cannot make it
		primary = []string{"--gid", a.Name}
	case userGroup.Value:
		primary = []string{"--user-group"}
	case userGroup.Set:
		primary = []string{"--no-user-group"}
	}
	return shadow.Run(ctx, w, "useradd", a.Name, slices.Concat(primary,
		program.If(a.UID.Set, a.uidOptions()...),
		program.If(len(groups) > 0, "--groups", strings.Join(groups, ",")),
		program.If(a.Home != "", "--home-dir", a.Home),
		program.If(a.Shell != "", "--shell", a.Shell),
		program.If(comment != gecos{}, "--comment", comment.String()),
		program.If(a.System, "--system"),
		program.If(a.CreateHome, "--create-home"),
		program.If(!a.CreateHome, "--no-create-home"),
		program.If(a.NoLogInit, "--no-log-init"))...)
}
