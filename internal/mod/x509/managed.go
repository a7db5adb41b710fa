package x509

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// A managedFile is where a state keeps its object. file.managed writes it, and looks after its owner and mode.
type managedFile struct {
	path    string
	exists  bool
	content []byte
	state   *decl.StateFunction
	// The state's further arguments: those of file.managed, and the others.
	args, others *value.Map
}

func openManaged(h decl.Reader, path string, rest *value.Map) (*managedFile, error) {
	state, err := h.Registry.State("file.managed")
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(path) {
		return nil, fmt.Errorf("Specified file %s is not an absolute path", path)
	}
	f := &managedFile{path: path, state: state, args: value.MapOf("name", path), others: value.NewMap()}
	for name, v := range rest.Fields() {
		if state.Declares(name) {
			f.args.Set(name, v)
		} else {
			f.others.Set(name, v)
		}
	}
	if f.content, err = readFile(h.Reader, path); err != nil && !host.IsAbsent(err) {
		return nil, err
	}
	f.exists = err == nil
	return f, nil
}

func (f *managedFile) defaultMode(mode string) {
	if f.args.Get("mode") == nil {
		f.args.Set("mode", value.String(mode))
	}
}

func (f *managedFile) run(ctx context.Context, env *decl.Env, by *decl.StateInfo, args *value.Map, dry bool) (decl.Outcome, error) {
	outcome := f.state.Run(ctx, env, decl.StateCall{ID: by.ID, SLS: by.SLS, At: by.At, Args: args, Low: by.Low, Dry: dry})
	if outcome.Verdict == decl.Failed {
		return outcome, errors.New(outcome.Comment)
	}
	return outcome, nil
}

// delegate plans what file.managed would do with the file's arguments.
func (f *managedFile) delegate(ctx context.Context, h decl.Reader, satisfied string) (decl.Plan, error) {
	forecast, err := f.run(ctx, h.Env, h.State, f.args, true)
	if err != nil || forecast.Verdict == decl.Succeeded {
		return decl.Plan{Comment: cmp.Or(satisfied, "File "+f.path+" is in the correct state"), DryComment: cmp.Or(satisfied, forecast.Comment)}, err
	}
	return decl.Steps(decl.Step{
		Would: forecast.Comment, Changes: forecast.Changes,
		Do: func(ctx context.Context, w decl.Writer, r *decl.Report) error {
			outcome, err := f.run(ctx, w.Env, w.State, f.args, false)
			r.Comment, r.Changes = outcome.Comment, outcome.Changes
			return err
		},
	}), nil
}

// unreadable gives the changes for a file that is missing, or holds no object of the right kind.
func (f *managedFile) unreadable() *value.Map {
	if f.exists {
		return value.MapOf("replaced", f.path)
	}
	return value.MapOf("created", f.path)
}

// plan writes what produce returns if there are changes, and otherwise sees only to the file's owner and mode.
func (f *managedFile) plan(ctx context.Context, h decl.Reader, what string, changes *value.Map, produce func(context.Context, decl.Writer) (string, error)) (decl.Plan, error) {
	if changes.Len() == 0 || f.exists && f.args.Get("replace") == value.Bool(false) {
		f.args.Set("replace", value.Bool(false))
		return f.delegate(ctx, h, "The "+what+" is in the correct state")
	}
	if !f.exists && f.args.Get("create") == value.Bool(false) {
		return f.delegate(ctx, h, "")
	}
	verb := "created"
	if f.exists {
		verb = "recreated"
	}
	return decl.Steps(decl.Step{
		Would: "The " + what + " would have been " + verb, Did: "The " + what + " has been " + verb, Changes: changes,
		Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error {
			content, err := produce(ctx, w)
			if err != nil {
				return err
			}
			args := f.args.Clone()
			args.Update(value.MapOf("contents", []byte(content), "show_changes", false, "template", nil))
			_, err = f.run(ctx, w.Env, w.State, args, false)
			return err
		},
	}), nil
}

// awaiting words the dry run of a state whose inputs an earlier state has yet to make.
func (f *managedFile) awaiting(what string, err error) error {
	if missing, ok := errors.AsType[*decl.MissingError](err); ok && !f.exists {
		missing.Would, missing.Forecast = "The "+what+" would have been created", f.unreadable()
	}
	return err
}

func warnUnknown(h decl.Reader, args *value.Map) {
	for name := range args.Fields() {
		h.Log.Warn("x509 does not know this argument", "argument", name)
	}
}
