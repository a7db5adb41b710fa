package cron

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/file/diff"
	"github.com/brine-cm/brine/internal/mod/file/edit"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

type fileArgs struct {
	Name     string `arg:"name,required" doc:"The address of the crontab's text."`
	Hash     string `arg:"source_hash" doc:"The hash of a download, or the address of a checksum file."`
	HashName string `arg:"source_hash_name" doc:"The entry to use in the checksum file."`
	ownerArg
	Template value.Value `arg:"template" doc:"The engine that renders the source."`
	Context  *value.Map  `arg:"context" doc:"Variables for the template."`
	Replace  bool        `arg:"replace" default:"true" doc:"Replace a crontab that exists."`
	Defaults *value.Map  `arg:"defaults" doc:"Variables for the template, unless context has them."`
	Backup   value.Value `arg:"backup,unsupported" doc:"Where to keep the old text."`
	SaltEnv  string      `arg:"saltenv" doc:"The environment of the source."`
}

func (a fileArgs) text(ctx context.Context, h decl.Reader) (string, error) {
	address, err := source.Parse(h, a.Name, a.SaltEnv)
	if err != nil {
		return "", err
	}
	o := source.Options{SaltEnv: a.SaltEnv}
	if address.Kind == source.HTTP {
		o.Hash, o.HashName, o.RequireHash = a.Hash, a.HashName, true
	}
	content, err := source.Read(ctx, h, a.Name, o)
	if err != nil || !value.Truthy(a.Template) {
		return string(content), err
	}
	vars := value.MapOf("source", address.String(), "user", a.User)
	vars.Update(a.Defaults)
	vars.Update(a.Context)
	template := render.Source{SaltEnv: address.SaltEnv, Path: cmp.Or(address.Path, address.String()), Text: string(content)}
	return render.Text(ctx, h.Env, value.Str(a.Template), template, value.CopyMap(vars))
}

var file = decl.State[fileArgs]{
	Name: "cron.file", Doc: "Ensure that a user's whole crontab is a given file.",
	Plan: func(ctx context.Context, h decl.Reader, a fileArgs) (decl.Plan, error) {
		current, err := read(ctx, h, a.User)
		if err != nil {
			return decl.Plan{}, err
		}
		wanted, err := a.text(ctx, h)
		if err != nil {
			return decl.Plan{}, err
		}
		// cron would take a byte order mark for part of a minute, and a carriage return for part of a command.
		wanted = edit.Join(edit.Lines(strings.TrimPrefix(wanted, "\ufeff")))
		if wanted == current || current != "" && !a.Replace {
			return decl.Satisfied("Crontab for user %s is in the correct state", a.User), nil
		}
		difference := diff.Text(cmp.Or(current, "\n"), wanted) // Salt shows no crontab as one empty line
		return decl.Steps(decl.Step{
			Would:   "The following values are set to be changed:\ndiff: " + difference + "\n",
			Did:     fmt.Sprintf("Crontab for user %s was updated", a.User),
			Changes: value.MapOf("diff", difference), Forecast: value.NewMap(),
			Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error { return write(ctx, w, a.User, wanted) },
		}), nil
	},
}
