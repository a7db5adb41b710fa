// Package postgres manages PostgreSQL through psql, so that peer authentication works.
package postgres

import (
	"context"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// Module returns the postgres functions, and the postgres_* states.
func Module() decl.Module {
	return decl.Module{Name: "postgres", Defs: slices.Concat(
		[]decl.Def{&psqlQuery, query("version", "Return the server's version.", version)},
		roleDefs(), databaseDefs(), tablespaceDefs(), schemaDefs(), extensionDefs(), languageDefs(), privilegeDefs(), clusterDefs())}
}

func version(ctx context.Context, s server, _ login) (value.Value, error) {
	row, err := s.find(ctx, "SELECT name AS key, setting FROM pg_catalog.pg_settings", "server_version")
	return row.Get("setting"), err
}

type queryArgs struct {
	Query string `arg:"query,required" doc:"One statement that returns rows."`
	login
	Write bool `arg:"write" doc:"Let it change data."`
}

var psqlQuery = decl.Action[queryArgs, []*value.Map]{
	Name: "postgres.psql_query",
	Doc:  "Run a query, and return its rows.",
	Run: func(ctx context.Context, w decl.Writer, a queryArgs) ([]*value.Map, error) {
		s, err := connect(ctx, w.Reader(), a)
		if err != nil {
			return nil, err
		}
		if a.Write {
			return parseRows(s.send(ctx, w.Run, "START TRANSACTION READ WRITE;\n"+copyOut(a.Query)+";\nCOMMIT;"))
		}
		return s.rows(ctx, a.Query)
	},
}
