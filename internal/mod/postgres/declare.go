package postgres

import (
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

func query[A connector, R any](name, doc string, run func(context.Context, server, A) (R, error)) decl.Def {
	return &decl.Query[A, R]{Name: "postgres." + name, Doc: doc, Run: func(ctx context.Context, h decl.Reader, a A) (result R, err error) {
		s, err := connect(ctx, h, a)
		if err != nil {
			return result, err
		}
		return run(ctx, s, a)
	}}
}

// action declares a function that runs the statements that plan returns. With none, it returns False.
func action[A connector](name, doc string, plan func(context.Context, server, A) ([]string, error)) decl.Def {
	return &decl.Action[A, bool]{Name: "postgres." + name, Doc: doc, Run: func(ctx context.Context, w decl.Writer, a A) (bool, error) {
		s, err := connect(ctx, w.Reader(), a)
		if err != nil {
			return false, err
		}
		statements, err := plan(ctx, s, a)
		if err != nil || len(statements) == 0 {
			return false, err
		}
		return true, s.exec(ctx, w.Writer, statements...)
	}}
}

func state[A connector](name, doc string, plan func(context.Context, server, A) (decl.Plan, error)) decl.Def {
	return &decl.State[A]{Name: "postgres_" + name, Doc: doc, Plan: func(ctx context.Context, h decl.Reader, a A) (decl.Plan, error) {
		s, err := connect(ctx, h, a)
		if err != nil {
			return decl.Plan{}, err
		}
		return plan(ctx, s, a)
	}}
}

// step runs statements. As in Salt, its dry run shows no changes.
func (s server) step(would, did string, changes *value.Map, statements ...string) decl.Step {
	return decl.Step{Would: would, Did: did, Changes: changes, Forecast: value.NewMap(), Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error {
		return s.exec(ctx, w.Writer, statements...)
	}}
}

type nameArg struct {
	Name string `arg:"name,required,alias=username,alias=groupname" doc:"Its name."`
}

type namedArgs struct {
	nameArg
	login
}

type namedStateArgs struct {
	nameArg
	stateLogin
}

// A kind is a sort of object in a database.
type kind struct {
	noun, title string
	catalog     catalog
	drop        func(name string) []string
}

func dropping(keyword string) func(string) []string {
	return func(name string) []string { return []string{"DROP " + keyword + " " + identifier(name)} }
}

func (k kind) lister(name string) decl.Def {
	return query(name, "Describe every "+k.noun+".", func(ctx context.Context, s server, _ login) (*value.Map, error) {
		return s.list(ctx, k.catalog)
	})
}

func (k kind) getter(name string) decl.Def {
	return query(name, "Describe one "+k.noun+".", func(ctx context.Context, s server, a namedArgs) (value.Value, error) {
		return orNone(s.find(ctx, k.catalog, a.Name))
	})
}

func orNone(row *value.Map, err error) (value.Value, error) {
	if row == nil {
		return nil, err
	}
	return row, err
}

func (k kind) tester(name string) decl.Def {
	return query(name, "Report whether the "+k.noun+" exists.", func(ctx context.Context, s server, a namedArgs) (bool, error) {
		return k.exists(ctx, s, a.Name)
	})
}

func (k kind) exists(ctx context.Context, s server, name string) (bool, error) {
	row, err := s.find(ctx, k.catalog, name)
	return row != nil, err
}

func (k kind) removal(ctx context.Context, s server, name string) ([]string, error) {
	if exists, err := k.exists(ctx, s, name); !exists {
		return nil, err
	}
	return k.drop(name), nil
}

func (k kind) remover(name string) decl.Def {
	return action(name, "Drop the "+k.noun+".", func(ctx context.Context, s server, a namedArgs) ([]string, error) {
		return k.removal(ctx, s, a.Name)
	})
}

func (k kind) absent() decl.Def {
	return state(k.noun+".absent", "Ensure that the "+k.noun+" does not exist.", func(ctx context.Context, s server, a namedStateArgs) (decl.Plan, error) {
		return k.planAbsent(ctx, s, a.Name)
	})
}

func (k kind) planAbsent(ctx context.Context, s server, name string) (decl.Plan, error) {
	statements, err := k.removal(ctx, s, name)
	subject := k.title + " " + name
	if len(statements) == 0 {
		return decl.Satisfied("%s is not present%s so it cannot be removed", subject, when(k.noun != "language", ",")), s.unlessGone(ctx, err)
	}
	return decl.Steps(s.step(subject+" is set to be removed", subject+" has been removed", value.MapOf(name, "Absent"), statements...)), nil
}

func (k kind) creating(s server, name string, statements ...string) decl.Plan {
	return decl.Steps(s.step(fmt.Sprintf("%s %s is set to be created", k.title, name), fmt.Sprintf("The %s %s has been created", k.noun, name),
		value.MapOf(name, "Present"), statements...))
}

func (k kind) satisfied(name string) decl.Plan {
	return decl.Satisfied("%s %s is already present", k.title, name)
}
