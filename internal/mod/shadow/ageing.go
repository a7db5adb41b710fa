package shadow

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
)

// ageArgs are the arguments of a function that sets one field with chage. They differ only in that field's name.
type ageArgs interface{ setting() (user, days string) }

func ageSetter[A ageArgs](name, doc, option string) decl.Def {
	return &decl.Action[A, decl.Result]{Name: name, Doc: doc, Run: func(ctx context.Context, w decl.Writer, a A) (decl.Result, error) {
		user, days := a.setting()
		return Answer(w, Run(ctx, w, "chage", user, option, days))
	}}
}

type dateArgs struct {
	nameArgs
	Days string `arg:"date,required" doc:"Days since 1970, or YYYY-MM-DD, or -1 for none."`
	rootArgs
}

func (a dateArgs) setting() (user, days string) { return a.Name, a.Days }

type minArgs struct {
	nameArgs
	Days string `arg:"mindays,required" doc:"A number of days, or -1 for none."`
	rootArgs
}

func (a minArgs) setting() (user, days string) { return a.Name, a.Days }

type maxArgs struct {
	nameArgs
	Days string `arg:"maxdays,required" doc:"A number of days, or -1 for none."`
	rootArgs
}

func (a maxArgs) setting() (user, days string) { return a.Name, a.Days }

type inactArgs struct {
	nameArgs
	Days string `arg:"inactdays,required" doc:"A number of days, or -1 for none."`
	rootArgs
}

func (a inactArgs) setting() (user, days string) { return a.Name, a.Days }

type warnArgs struct {
	nameArgs
	Days string `arg:"warndays,required" doc:"A number of days, or -1 for none."`
	rootArgs
}

func (a warnArgs) setting() (user, days string) { return a.Name, a.Days }

type expireArgs struct {
	nameArgs
	Days string `arg:"expire,required" doc:"Days since 1970, or YYYY-MM-DD, or -1 for none."`
	rootArgs
}

func (a expireArgs) setting() (user, days string) { return a.Name, a.Days }
