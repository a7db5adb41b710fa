package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

const databases catalog = `SELECT datname AS key, pg_catalog.pg_get_userbyid(datdba) AS "Owner", pg_catalog.pg_encoding_to_char(encoding) AS "Encoding",
	datcollate AS "Collate", datctype AS "Ctype", datacl AS "Access privileges", spcname AS "Tablespace"
	FROM pg_catalog.pg_database JOIN pg_catalog.pg_tablespace t ON t.oid = dattablespace`

func databaseDefs() []decl.Def {
	k := kind{"database", "Database", databases, func(name string) []string {
		return []string{
			"SELECT pg_catalog.pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity WHERE pid <> pg_catalog.pg_backend_pid() AND datname = " + literal(name),
			"DROP DATABASE " + identifier(name),
		}
	}}
	return []decl.Def{
		state("database.present", "Ensure that a database exists, with the given properties.", k.planDatabase), k.absent(),
		k.lister("db_list"), k.tester("db_exists"), k.remover("db_remove"), &dbAlter,
		action("db_create", "Make a database.", func(_ context.Context, _ server, a createDatabaseArgs) ([]string, error) {
			return []string{a.create(a.Name)}, nil
		}),
		action("owner_to", "Give a role the schemas, relations and functions of a database.", func(_ context.Context, _ server, a ownerToArgs) ([]string, error) {
			return handOver(a.Owner), nil
		}),
	}
}

type databaseHome struct {
	Tablespace string `arg:"tablespace" doc:"Its default tablespace."`
	Owner      string `arg:"owner" doc:"The role that owns it."`
}

type databaseSettings struct {
	databaseHome
	Encoding string `arg:"encoding" doc:"Its character encoding."`
	Collate  string `arg:"lc_collate" doc:"Its order of texts."`
	Ctype    string `arg:"lc_ctype" doc:"Its classes of characters."`
	Template string `arg:"template" doc:"The database to copy."`
}

func (d databaseSettings) create(name string) string {
	return "CREATE DATABASE " + identifier(name) + clause("OWNER", d.Owner, identifier) + clause("TEMPLATE", d.Template, identifier) +
		clause("ENCODING", d.Encoding, literal) + clause("LC_COLLATE", d.Collate, literal) + clause("LC_CTYPE", d.Ctype, literal) +
		clause("TABLESPACE", d.Tablespace, identifier)
}

type createDatabaseArgs struct {
	namedArgs
	databaseSettings
}

type recurseArg struct {
	Recurse bool `arg:"owner_recurse" doc:"A new owner also gets what is in the database."`
}

// alter changes the owner last, so that a run that fails is tried again.
func (d databaseHome) alter(ctx context.Context, w decl.Writer, s server, name string, recurse bool) error {
	if recurse && d.Owner != "" {
		if err := s.in(name).exec(ctx, w.Writer, handOver(d.Owner)...); err != nil {
			return err
		}
	}
	alter := "ALTER DATABASE " + identifier(name)
	return s.exec(ctx, w.Writer, clause(alter+" SET TABLESPACE", d.Tablespace, identifier), clause(alter+" OWNER TO", d.Owner, identifier))
}

// handOver leaves out what belongs to an extension, and the sequences that follow their tables.
func handOver(owner string) []string {
	return []string{"BEGIN", `WITH spaces AS (SELECT oid, nspname FROM pg_catalog.pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema')
		SELECT format('ALTER %s OWNER TO %I', object, ` + literal(owner) + `) FROM (
			SELECT oid, format('SCHEMA %I', nspname) AS object FROM spaces
			UNION ALL SELECT c.oid, format('TABLE %I.%I', nspname, relname)
				FROM pg_catalog.pg_class c JOIN spaces s ON s.oid = relnamespace WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
				OR relkind = 'S' AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE objid = c.oid AND deptype IN ('a', 'i'))
			UNION ALL SELECT p.oid, format('ROUTINE %s', p.oid::regprocedure) FROM pg_catalog.pg_proc p JOIN spaces s ON s.oid = pronamespace
		) owned WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_depend WHERE objid = owned.oid AND deptype = 'e') \gexec
		COMMIT`}
}

type alterDatabaseArgs struct {
	namedArgs
	databaseHome
	recurseArg
}

var dbAlter = decl.Action[alterDatabaseArgs, bool]{
	Name: "postgres.db_alter",
	Doc:  "Change a database's tablespace or owner.",
	Run: func(ctx context.Context, w decl.Writer, a alterDatabaseArgs) (bool, error) {
		s, err := connect(ctx, w.Reader(), a)
		if err != nil {
			return false, err
		}
		return true, a.alter(ctx, w, s, a.Name, a.Recurse)
	},
}

type ownerToArgs struct {
	DBName string `arg:"dbname,required" doc:"The database."`
	Owner  string `arg:"ownername,required" doc:"The new owner."`
	login
}

func (a ownerToArgs) connection() login {
	a.Database = a.DBName
	return a.login
}

type databaseStateArgs struct {
	nameArg
	databaseSettings
	recurseArg
	stateLogin
}

func (k kind) planDatabase(ctx context.Context, s server, a databaseStateArgs) (decl.Plan, error) {
	now, err := s.find(ctx, databases, a.Name)
	if now == nil {
		return k.creating(s, a.Name, a.create(a.Name)), err
	}
	spelling := strings.NewReplacer("-", "", "_", "") // UTF-8 is UTF8, also in a locale's name.
	for _, fixed := range [][2]string{{"Encoding", a.Encoding}, {"Collate", a.Collate}, {"Ctype", a.Ctype}} {
		if has := now.Text(fixed[0]); fixed[1] != "" && !strings.EqualFold(spelling.Replace(has), spelling.Replace(fixed[1])) {
			return decl.Plan{}, fmt.Errorf("Database %s has wrong parameters which couldn't be changed on fly: %s is %s, not %s", a.Name, fixed[0], has, fixed[1])
		}
	}
	change := databaseHome{when(a.Tablespace != now.Text("Tablespace"), a.Tablespace), when(a.Owner != now.Text("Owner"), a.Owner)}
	if change == (databaseHome{}) {
		return k.satisfied(a.Name), nil
	}
	return decl.Steps(decl.Step{
		Would: "Database " + a.Name + " exists, but parameters need to be changed", Did: "Parameters for database " + a.Name + " have been changed",
		Changes: value.MapOf(a.Name, "Parameters changed"), Forecast: value.NewMap(),
		Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error {
			return change.alter(ctx, w, s, a.Name, a.Recurse)
		},
	}), nil
}
