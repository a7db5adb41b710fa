package pip

import (
	"context"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

type listArgs struct {
	Prefix string `arg:"prefix" doc:"List only the names that start with this."`
	Environment
}

type packageArgs struct {
	Name string `arg:"pkgname,required,alias=pkg" doc:"The package."`
	Environment
}

func query[A, R any](name, doc string, run func(context.Context, decl.Reader, A) (R, error)) decl.Def {
	return &decl.Query[A, R]{Name: "pip." + name, Doc: doc, Run: run}
}

// Module returns the module's functions and states.
func Module() decl.Module {
	return decl.Module{Name: "pip", Defs: []decl.Def{
		&installedState, &removedState, &uptodateState,
		&decl.Action[Installation, decl.Result]{Name: "pip.install", Doc: "Run pip install.", Run: func(ctx context.Context, w decl.Writer, a Installation) (decl.Result, error) {
			return result(a.install(ctx, w))
		}},
		&decl.Action[Request, decl.Result]{Name: "pip.uninstall", Doc: "Run pip uninstall.", Run: func(ctx context.Context, w decl.Writer, a Request) (decl.Result, error) {
			return result(a.uninstall(ctx, w))
		}},
		&decl.Action[Environment, *value.Map]{Name: "pip.upgrade", Doc: "Upgrade every outdated package.", Run: upgrade},
		query("list", "Map the installed packages to their versions.", func(ctx context.Context, h decl.Reader, a listArgs) (*value.Map, error) {
			have, err := a.installed(ctx, h)
			versions := value.NewMap()
			for _, d := range have {
				if strings.HasPrefix(strings.ToLower(d.Name), strings.ToLower(a.Prefix)) {
					versions.Set(d.Name, value.String(d.Version))
				}
			}
			return versions, err
		}),
		query("freeze", "List the installed packages as requirements.", func(ctx context.Context, h decl.Reader, e Environment) ([]string, error) {
			listing, err := e.probe(ctx, h, "freeze", "--all")
			return program.Lines(listing), err
		}),
		query("version", "Return pip's version.", func(ctx context.Context, h decl.Reader, e Environment) (string, error) {
			said, err := e.probe(ctx, h, "--version")
			number, _, _ := strings.Cut(strings.TrimPrefix(said, "pip "), " ")
			return number, err
		}),
		query("is_installed", "Report whether a package is installed.", func(ctx context.Context, h decl.Reader, a packageArgs) (bool, error) {
			have, err := a.installed(ctx, h)
			_, found := find(have, a.Name)
			return found, err
		}),
		query("upgrade_available", "Report whether a package is outdated.", func(ctx context.Context, h decl.Reader, a packageArgs) (bool, error) {
			outdated, err := a.list(ctx, h, "--outdated")
			_, found := find(outdated, a.Name)
			return found, err
		}),
		query("list_upgrades", "Map the outdated packages to their newest versions.", func(ctx context.Context, h decl.Reader, e Environment) (*value.Map, error) {
			outdated, err := e.list(ctx, h, "--outdated")
			versions := value.NewMap()
			for _, d := range outdated {
				versions.Set(d.Name, value.String(d.Latest))
			}
			return versions, err
		}),
	}}
}

func result(exit host.Exit, err error) (decl.Result, error) {
	shown := func(text string) string { return program.Redact(strings.TrimSpace(text)) }
	return decl.Result{Value: value.MapOf("pid", exit.PID, "retcode", exit.Code, "stdout", shown(exit.Stdout), "stderr", shown(exit.Stderr)), Retcode: exit.Code}, err
}

func upgrade(ctx context.Context, w decl.Writer, e Environment) (*value.Map, error) {
	outdated, err := e.list(ctx, w.Reader(), "--outdated")
	all, changes := Installation{Request: Request{Environment: e}, Upgrade: true}, value.NewMap()
	for _, d := range outdated {
		all.Packages = append(all.Packages, d.Name)
	}
	var come []string
	if len(outdated) > 0 {
		come, _, err = all.Run(ctx, w)
	}
	for _, pin := range come {
		name, now, _ := strings.Cut(pin, "==")
		was, _ := find(outdated, name)
		changes.Set(name, value.MapOf("old", was.Version, "new", now))
	}
	return value.MapOf("changes", changes, "result", err == nil, "comment", ""), err
}
