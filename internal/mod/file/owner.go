package file

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

type uidArgs struct {
	UID int `arg:"uid,required" doc:"The user's number."`
}

type gidArgs struct {
	GID int `arg:"gid,required" doc:"The group's number."`
}

type userArgs struct {
	User value.Value `arg:"user,required" doc:"The user's name."`
}

type groupArgs struct {
	Group value.Value `arg:"group,required" doc:"The group's name."`
}

type chownArgs struct {
	fileArg
	ownerArgs
}

type chgrpArgs struct {
	fileArg
	groupArgs
}

type setModeArgs struct {
	fileArg
	Mode mode `arg:"mode,required" doc:"The permissions."`
}

type chattrArgs struct {
	Paths      []string    `arg:"*" doc:"The files."`
	Operator   string      `arg:"operator,required" doc:"Either add or remove."`
	Attributes inodeFlags  `arg:"attributes,required" doc:"The attributes, as chattr's letters."`
	Version    value.Value `arg:"version,unsupported" doc:"The file's generation number."`
	Flags      value.Value `arg:"flags,unsupported" doc:"Options for chattr."`
}

func ownerFunctions() []decl.Def {
	return []decl.Def{
		query("file.uid_to_user", "Return a user's name.", func(h host.Reader, a uidArgs) (value.Value, error) { return userName(h, a.UID), nil }),
		query("file.gid_to_group", "Return a group's name.", func(h host.Reader, a gidArgs) (value.Value, error) { return groupName(h, a.GID), nil }),
		query("file.user_to_uid", "Return a user's number, or an empty text.", func(h host.Reader, a userArgs) (value.Value, error) {
			return ownerArgs{User: cmp.Or[value.Value](a.User, value.Int(h.Identity().UID))}.perms(h, mode{}).user.number(), nil
		}),
		query("file.group_to_gid", "Return a group's number, or an empty text.", func(h host.Reader, a groupArgs) (value.Value, error) {
			return ownerArgs{Group: a.Group}.perms(h, mode{}).group.number(), nil
		}),
		action("file.chown", "Set a file's owner. Return None, or a text that says what is wrong.", func(w host.Writer, a chownArgs) (value.Value, error) {
			return a.chown(w.Reader, w.Chown)
		}),
		action("file.lchown", "Set the owner of a file, or of a symbolic link itself.", func(w host.Writer, a chownArgs) (value.Value, error) {
			return a.chown(w.Reader, w.Lchown)
		}),
		action("file.chgrp", "Set a file's group.", func(w host.Writer, a chgrpArgs) (value.Value, error) {
			return chownArgs{a.fileArg, ownerArgs{Group: a.Group}}.chown(w.Reader, w.Chown)
		}),
		action("file.set_mode", "Set a file's permissions, and return them.", func(w host.Writer, a setModeArgs) (string, error) {
			if !a.Mode.set {
				return "", errors.New("the mode must be up to four octal digits")
			}
			return octal(a.Mode.perm), w.Chmod(a.expanded(w.Reader), a.Mode.perm)
		}),
		action("file.chattr", "Add or remove attributes of files.", chattr),
	}
}

func (a account) number() value.Value {
	if a.given == nil || a.missing != nil {
		return value.String("")
	}
	return value.Int(a.id)
}

func (a chownArgs) chown(h host.Reader, set func(string, host.Owner) error) (value.Value, error) {
	p, problems := a.perms(h, mode{}), ""
	if p.user.missing != nil {
		problems += "User does not exist\n"
	}
	if p.group.missing != nil {
		problems += "Group does not exist\n"
	}
	if problems != "" {
		return value.String(problems), nil
	}
	err := set(a.expanded(h), p.owner())
	if host.IsAbsent(err) {
		return value.String("File not found"), nil
	}
	return nil, err
}

func chattr(w host.Writer, a chattrArgs) (bool, error) {
	change := func(old inodeFlags) inodeFlags { return old | a.Attributes }
	if a.Operator == "remove" {
		change = func(old inodeFlags) inodeFlags { return old &^ a.Attributes }
	} else if a.Operator != "add" {
		return false, fmt.Errorf("the operator is '%s', but must be add or remove", a.Operator)
	}
	for _, path := range a.Paths {
		if err := changeFlags(w, path, change); err != nil {
			return false, err
		}
	}
	return true, nil
}
