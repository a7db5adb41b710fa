package postgres

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

const (
	extensions catalog = `SELECT extname AS key, e.*, nspname AS schema_name
		FROM pg_catalog.pg_extension e JOIN pg_catalog.pg_namespace n ON n.oid = extnamespace`
	availableExtensions catalog = "SELECT name AS key, * FROM pg_catalog.pg_available_extensions"
)

func extensionDefs() []decl.Def {
	installed, available := kind{noun: "installed extension", catalog: extensions}, kind{noun: "available extension", catalog: availableExtensions}
	return []decl.Def{
		state("extension.present", "Ensure that an extension is installed, in the given version and schema.", planExtension),
		state("extension.absent", "Ensure that an extension is not installed.", func(ctx context.Context, s server, a dropExtensionStateArgs) (decl.Plan, error) {
			return a.kind().planAbsent(ctx, s, a.Name)
		}),
		installed.lister("installed_extensions"), installed.getter("get_installed_extension"), installed.tester("is_installed_extension"),
		available.lister("available_extensions"), available.getter("get_available_extension"), available.tester("is_available_extension"),
		action("create_extension", "Install, move or upgrade an extension.", func(ctx context.Context, s server, a createExtensionArgs) ([]string, error) {
			now, err := s.find(ctx, extensions, a.Name)
			return append(a.statements(now), ""), err // True also if nothing is left to do.
		}),
		action("drop_extension", "Remove an extension.", func(ctx context.Context, s server, a dropExtensionArgs) ([]string, error) {
			statements, err := a.kind().removal(ctx, s, a.Name)
			return append(statements, ""), err
		}),
	}
}

type extensionSettings struct {
	nameArg
	IfNotExists bool   `arg:"if_not_exists" doc:"Add IF NOT EXISTS."`
	Schema      string `arg:"schema" doc:"The schema that holds it."`
	Version     string `arg:"ext_version" doc:"Its version."`
	From        string `arg:"from_version" doc:"The old, unpackaged version to convert; PostgreSQL 13 dropped this."`
}

func (e extensionSettings) statements(now *value.Map) (statements []string) {
	if now == nil {
		return []string{"CREATE EXTENSION " + when(e.IfNotExists, "IF NOT EXISTS ") + identifier(e.Name) +
			clause("SCHEMA", e.Schema, identifier) + clause("VERSION", e.Version, literal) + clause("FROM", e.From, literal)}
	}
	if e.Schema != "" && e.Schema != now.Text("schema_name") {
		statements = append(statements, "ALTER EXTENSION "+identifier(e.Name)+" SET SCHEMA "+identifier(e.Schema))
	}
	if e.Version != "" && e.Version != now.Text("extversion") {
		statements = append(statements, "ALTER EXTENSION "+identifier(e.Name)+" UPDATE TO "+literal(e.Version))
	}
	return statements
}

type createExtensionArgs struct {
	extensionSettings
	login
}

type extensionStateArgs struct {
	extensionSettings
	stateLogin
}

func planExtension(ctx context.Context, s server, a extensionStateArgs) (decl.Plan, error) {
	now, err := s.find(ctx, extensions, a.Name)
	verb, change := "installed", "Installed"
	if now != nil {
		verb, change = "upgraded", "Upgraded"
	}
	would, statements := "Extension "+a.Name+" is set to be "+verb, a.statements(now)
	if err != nil || len(statements) == 0 {
		return decl.Satisfied("Extension %s is already present", a.Name), foresee(err, would)
	}
	return decl.Steps(s.step(would, "The extension "+a.Name+" has been "+verb, value.MapOf(a.Name, change), statements...)), nil
}

type dropSettings struct {
	nameArg
	IfExists bool `arg:"if_exists" doc:"Add IF EXISTS."`
	Restrict bool `arg:"restrict" doc:"Refuse if anything depends on it, which is the default."`
	Cascade  bool `arg:"cascade" doc:"Drop what depends on it too."`
}

func (d dropSettings) kind() kind {
	return kind{"extension", "Extension", extensions, func(name string) []string {
		return []string{"DROP EXTENSION " + when(d.IfExists, "IF EXISTS ") + identifier(name) + when(d.Cascade, " CASCADE") + when(d.Restrict, " RESTRICT")}
	}}
}

type dropExtensionArgs struct {
	dropSettings
	login
}

type dropExtensionStateArgs struct {
	dropSettings
	stateLogin
}
