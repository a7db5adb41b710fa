package sqldb

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"
)

const scratchTimeout = time.Minute

// Scratch creates an empty database on a PostgreSQL server. It returns the string that connects to it, and the function that drops it.
func Scratch(ctx context.Context, server string) (connection string, drop func() error, _ error) {
	name := "brine_scratch_" + strings.ToLower(rand.Text())
	run := func(statement string) error {
		// Not cancelled with ctx, so that no database is left behind.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), scratchTimeout)
		defer cancel()
		conn, err := ConnectPostgres(ctx, server)
		if err == nil {
			defer conn.Close(ctx)
			_, _, err = conn.Query(ctx, statement)
		}
		if err != nil {
			return fmt.Errorf("PostgreSQL: %s: %w", statement, err)
		}
		return nil
	}
	if err := run("CREATE DATABASE " + name); err != nil {
		return "", nil, err
	}
	return withDatabase(server, name), func() error { return run("DROP DATABASE " + name + " WITH (FORCE)") }, nil
}

// withDatabase relies on the last dbname winning, also over a URL's path.
func withDatabase(connection, name string) string {
	if !strings.HasPrefix(connection, "postgres://") && !strings.HasPrefix(connection, "postgresql://") {
		return connection + " dbname=" + name
	}
	if strings.Contains(connection, "?") {
		return connection + "&dbname=" + name
	}
	return connection + "?dbname=" + name
}
