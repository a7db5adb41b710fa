package postgres

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

const languages catalog = "SELECT lanname AS key FROM pg_catalog.pg_language"

// languageLogin has the database first, as the language functions do.
type languageLogin struct {
	Database string `arg:"maintenance_db,required" doc:"The database."`
	User     string `arg:"user" doc:"The role to connect as."`
	Host     string `arg:"host" doc:"The server, or the folder of its socket."`
	Port     string `arg:"port" doc:"Its port."`
	Password string `arg:"password" doc:"The role's password."`
	RunAs    string `arg:"runas" doc:"The system user that runs psql."`
}

func (l languageLogin) connection() login {
	return login{l.User, l.Host, l.Port, l.Database, l.Password, l.RunAs}
}

type languageArgs struct {
	nameArg
	languageLogin
}

// A language comes and goes with the extension of its name.
func languageDefs() []decl.Def {
	k := kind{"language", "Language", languages, func(name string) []string {
		return []string{"DROP EXTENSION IF EXISTS " + identifier(name), "DROP LANGUAGE IF EXISTS " + identifier(name)}
	}}
	return []decl.Def{
		state("language.present", "Ensure that a database has a language.", k.planLanguage), k.absent(),
		query("language_list", "List the languages of a database.", languageList),
		query("language_exists", "Report whether a database has a language.", func(ctx context.Context, s server, a languageArgs) (bool, error) {
			return k.exists(ctx, s, a.Name)
		}),
		action("language_create", "Install a language.", func(ctx context.Context, s server, a languageArgs) ([]string, error) {
			return k.installLanguage(ctx, s, a.Name)
		}),
		action("language_remove", "Remove a language.", func(ctx context.Context, s server, a languageArgs) ([]string, error) {
			return k.removal(ctx, s, a.Name)
		}),
	}
}

func languageList(ctx context.Context, s server, _ languageLogin) (*value.Map, error) {
	listed, err := s.list(ctx, languages)
	for _, name := range listed.Keys() {
		listed.SetKey(name, name)
	}
	return listed, err
}

func (k kind) installLanguage(ctx context.Context, s server, name string) ([]string, error) {
	if exists, err := k.exists(ctx, s, name); exists || err != nil {
		return nil, err
	}
	return []string{"CREATE EXTENSION " + identifier(name)}, nil
}

func (k kind) planLanguage(ctx context.Context, s server, a namedStateArgs) (decl.Plan, error) {
	statements, err := k.installLanguage(ctx, s, a.Name)
	would := "Language " + a.Name + " is set to be installed"
	if len(statements) == 0 {
		return decl.Satisfied("Language %s is already installed", a.Name), foresee(err, would)
	}
	return decl.Steps(s.step(would, "Language "+a.Name+" has been installed", value.MapOf(a.Name, "Present"), statements...)), nil
}
