package postgres

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

const schemas catalog = "SELECT nspname AS key, pg_catalog.pg_get_userbyid(nspowner) AS owner, nspacl AS acl FROM pg_catalog.pg_namespace"

type dbNameArg struct {
	DBName string `arg:"dbname,required" doc:"The database."`
}

func (a dbNameArg) through(l stateLogin) login {
	l.Database = a.DBName
	return l.connection()
}

type listSchemasArgs struct {
	dbNameArg
	stateLogin
}

func (a listSchemasArgs) connection() login { return a.through(a.stateLogin) }

type schemaArgs struct {
	dbNameArg
	nameArg
	stateLogin
}

func (a schemaArgs) connection() login { return a.through(a.stateLogin) }

type createSchemaArgs struct {
	dbNameArg
	nameArg
	Owner string `arg:"owner" doc:"The role that owns a new schema."`
	stateLogin
}

func (a createSchemaArgs) connection() login { return a.through(a.stateLogin) }

func schemaDefs() []decl.Def {
	k := kind{"schema", "Schema", schemas, dropping("SCHEMA")}
	return []decl.Def{
		state("schema.present", "Ensure that a schema exists.", k.planSchema),
		state("schema.absent", "Ensure that a schema does not exist.", k.planNoSchema),
		action("schema_create", "Make a schema.", k.createSchema),
		action("schema_remove", "Drop a schema.", func(ctx context.Context, s server, a schemaArgs) ([]string, error) {
			return k.removal(ctx, s, a.Name)
		}),
		query("schema_exists", "Report whether a schema exists.", func(ctx context.Context, s server, a schemaArgs) (bool, error) {
			return k.exists(ctx, s, a.Name)
		}),
		query("schema_get", "Describe one schema.", func(ctx context.Context, s server, a schemaArgs) (value.Value, error) {
			return orNone(s.find(ctx, schemas, a.Name))
		}),
		query("schema_list", "Describe every schema of a database.", func(ctx context.Context, s server, _ listSchemasArgs) (*value.Map, error) {
			return s.list(ctx, schemas)
		}),
	}
}

func (k kind) createSchema(ctx context.Context, s server, a createSchemaArgs) ([]string, error) {
	if exists, err := k.exists(ctx, s, a.Name); exists || err != nil {
		return nil, err
	}
	return []string{"CREATE SCHEMA " + identifier(a.Name) + clause("AUTHORIZATION", a.Owner, identifier)}, nil
}

func (k kind) planSchema(ctx context.Context, s server, a createSchemaArgs) (decl.Plan, error) {
	statements, err := k.createSchema(ctx, s, a)
	would := "Schema " + a.Name + " is set to be created in database " + a.DBName + "."
	if len(statements) == 0 {
		return decl.Satisfied("Schema %s already exists in database %s", a.Name, a.DBName), foresee(err, would)
	}
	return decl.Steps(s.step(would, "Schema "+a.Name+" has been created in database "+a.DBName, value.MapOf(a.Name, "Present"), statements...)), nil
}

func (k kind) planNoSchema(ctx context.Context, s server, a schemaArgs) (decl.Plan, error) {
	statements, err := k.removal(ctx, s, a.Name)
	if len(statements) == 0 {
		return decl.Satisfied("Schema %s is not present in database %s, so it cannot be removed", a.Name, a.DBName), s.unlessGone(ctx, err)
	}
	return decl.Steps(s.step("Schema "+a.Name+" is set to be removed from database "+a.DBName,
		"Schema "+a.Name+" has been removed from database "+a.DBName, value.MapOf(a.Name, "Absent"), statements...)), nil
}
