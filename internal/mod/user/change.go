package user

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/shadow"
)

func existing(h decl.Reader, name string) (host.User, error) {
	u, found, err := h.UserNamed(name)
	if err == nil && !found {
		err = fmt.Errorf("User '%s' does not exist", name)
	}
	return u, err
}

func usermod(ctx context.Context, w decl.Writer, name string, options ...string) (decl.Result, error) {
	if _, err := existing(w.Reader(), name); err != nil {
		return decl.Result{}, err
	}
	return shadow.Answer(w, shadow.Run(ctx, w, "usermod", name, options...))
}

type renameArgs struct {
	nameArgs
	NewName string `arg:"new_name,required" doc:"The new name."`
	rootArgs
}

var rename = decl.Action[renameArgs, decl.Result]{
	Name: "user.rename",
	Doc:  "Change a user's name.",
	Run: func(ctx context.Context, w decl.Writer, a renameArgs) (decl.Result, error) {
		return usermod(ctx, w, a.Name, "--login", a.NewName)
	},
}

type chhomeArgs struct {
	nameArgs
	Home    string `arg:"home,required" doc:"The new home folder."`
	Persist bool   `arg:"persist" doc:"Move the old folder there."`
	rootArgs
}

var chhome = decl.Action[chhomeArgs, decl.Result]{
	Name: "user.chhome",
	Doc:  "Change a user's home folder.",
	Run: func(ctx context.Context, w decl.Writer, a chhomeArgs) (decl.Result, error) {
		if a.Persist {
			return usermod(ctx, w, a.Name, "--home", a.Home, "--move-home")
		}
		return usermod(ctx, w, a.Name, "--home", a.Home)
	},
}

type chgroupsArgs struct {
	nameArgs
	Groups decl.Names `arg:"groups,required" doc:"The groups."`
	Append bool       `arg:"append" doc:"Keep the user's other groups."`
	rootArgs
}

var chgroups = decl.Action[chgroupsArgs, decl.Result]{
	Name: "user.chgroups",
	Doc:  "Change the groups that a user is in.",
	Run: func(ctx context.Context, w decl.Writer, a chgroupsArgs) (decl.Result, error) {
		if a.Append {
			return usermod(ctx, w, a.Name, "--groups", strings.Join(a.Groups, ","), "--append")
		}
		return usermod(ctx, w, a.Name, "--groups", strings.Join(a.Groups, ","))
	},
}

func setters() []decl.Def {
	return []decl.Def{
		optionSetter[uidArgs]("uid", "Change a user's id."),
		optionSetter[gidArgs]("gid", "Change a user's primary group."),
		optionSetter[shellArgs]("shell", "Change a user's login shell."),
		gecosSetter[fullnameArgs]("fullname", "Change a user's full name."),
		gecosSetter[roomnumberArgs]("roomnumber", "Change a user's room number."),
		gecosSetter[workphoneArgs]("workphone", "Change a user's phone number at work."),
		gecosSetter[homephoneArgs]("homephone", "Change a user's phone number at home."),
		gecosSetter[otherArgs]("other", "Change the rest of a user's comment field."),
	}
}

// setterArgs are the arguments of a function that sets one field. They differ only in that field's name.
type setterArgs interface{ setting() (user, text string) }

func optionSetter[A setterArgs](field, doc string) decl.Def {
	return &decl.Action[A, decl.Result]{Name: "user.ch" + field, Doc: doc, Run: func(ctx context.Context, w decl.Writer, a A) (decl.Result, error) {
		name, text := a.setting()
		return usermod(ctx, w, name, "--"+field, text)
	}}
}

func gecosSetter[A setterArgs](field, doc string) decl.Def {
	return &decl.Action[A, decl.Result]{Name: "user.ch" + field, Doc: doc, Run: func(ctx context.Context, w decl.Writer, a A) (decl.Result, error) {
		name, text := a.setting()
		u, err := existing(w.Reader(), name)
		if err != nil {
			return decl.Result{}, err
		}
		comment := parseGecos(u.Gecos)
		comment[slices.Index(gecosFields[:], field)] = text
		if err := comment.check(); err != nil {
			return decl.Result{}, err
		}
		return usermod(ctx, w, name, "--comment", comment.String())
	}}
}

type uidArgs struct {
	nameArgs
	Text string `arg:"uid,required" doc:"The new value."`
	rootArgs
}

func (a uidArgs) setting() (user, text string) { return a.Name, a.Text }

type gidArgs struct {
	nameArgs
	Text string `arg:"gid,required" doc:"The new value."`
	rootArgs
}

func (a gidArgs) setting() (user, text string) { return a.Name, a.Text }

type shellArgs struct {
	nameArgs
	Text string `arg:"shell,required" doc:"The new value."`
	rootArgs
}

func (a shellArgs) setting() (user, text string) { return a.Name, a.Text }

type fullnameArgs struct {
	nameArgs
	Text string `arg:"fullname,required" doc:"The new value."`
	rootArgs
}

func (a fullnameArgs) setting() (user, text string) { return a.Name, a.Text }

type roomnumberArgs struct {
	nameArgs
	Text string `arg:"roomnumber,required" doc:"The new value."`
	rootArgs
}

func (a roomnumberArgs) setting() (user, text string) { return a.Name, a.Text }

type workphoneArgs struct {
	nameArgs
	Text string `arg:"workphone,required" doc:"The new value."`
	rootArgs
}

func (a workphoneArgs) setting() (user, text string) { return a.Name, a.Text }

type homephoneArgs struct {
	nameArgs
	Text string `arg:"homephone,required" doc:"The new value."`
	rootArgs
}

func (a homephoneArgs) setting() (user, text string) { return a.Name, a.Text }

type otherArgs struct {
	nameArgs
	Text string `arg:"other,required" doc:"The new value."`
	rootArgs
}

func (a otherArgs) setting() (user, text string) { return a.Name, a.Text }
