package user

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/group"
	"github.com/brine-cm/brine/internal/mod/shadow"
)

// account holds what both user.add and user.present take.
type account struct {
	nameArgs
	UID    decl.Opt[int]         `arg:"uid" doc:"The user's id. By default, the next free one."`
	GID    string                `arg:"gid" doc:"The primary group, by name or id."`
	Groups decl.Opt[group.Names] `arg:"groups" doc:"The other groups, which must exist."`
	Home   string                `arg:"home" doc:"The home folder."`
	Shell  string                `arg:"shell" doc:"The login shell."`
	Unique decl.Opt[bool]        `arg:"unique" default:"true" doc:"Refuse an id that another user has."`
	System bool                  `arg:"system" doc:"Take a new user's id from the range for system users."`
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
	options := []string{"--uid", strconv.Itoa(a.UID.Value)}
	if !a.Unique.Or(true) {
		options = append(options, "--non-unique")
	}
	return options
}

func (a account) create(ctx context.Context, w decl.Writer, groups []string, userGroup decl.Opt[bool]) error {
	comment := a.over(gecos{})
	if err := comment.check(); err != nil {
		return err
	}
	var options []string
	when := func(wanted bool, words ...string) {
		if wanted {
			options = append(options, words...)
		}
	}
	switch {
	case a.GID != "":
		options = []string{"--gid", a.GID}
	case slices.Contains(groups, a.Name): // it exists, so useradd cannot make it
		options = []string{"--gid", a.Name}
	default:
		when(userGroup.Value, "--user-group")
		when(!userGroup.Or(true), "--no-user-group")
	}
	when(a.UID.Set, a.uidOptions()...)
	when(len(groups) > 0, "--groups", strings.Join(groups, ","))
	when(a.Home != "", "--home-dir", a.Home)
	when(a.Shell != "", "--shell", a.Shell)
	when(comment != gecos{}, "--comment", comment.String())
	when(a.System, "--system")
	when(a.CreateHome, "--create-home")
	when(!a.CreateHome, "--no-create-home")
	when(a.NoLogInit, "--no-log-init")
	return shadow.Run(ctx, w, "useradd", a.Name, options...)
}
