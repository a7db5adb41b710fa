package sqldb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/brine-cm/brine/internal/pause"
)

const pollInterval = time.Second

// Listen makes Committed also tell of other processes' commits, until ctx ends. A notification is only a hint, so it polls as well.
func (db *DB) Listen(ctx context.Context) {
	p, shared := db.engine.(*postgres)
	if !shared {
		return
	}
	go func() {
		for pause.For(ctx, pollInterval) {
			db.announce()
		}
	}()
	settings := p.settings.Copy()
	settings.OnNotification = func(_ *pgconn.PgConn, n *pgconn.Notification) {
		if n.Payload != p.token {
			db.announce()
		}
	}
	for ok := true; ok; ok = pause.For(ctx, pollInterval) {
		if conn, err := pgconn.ConnectConfig(ctx, settings); err == nil {
			for err = conn.Exec(ctx, "LISTEN brine").Close(); err == nil; {
				err = conn.WaitForNotification(ctx)
			}
			_ = conn.Close(ctx) // it has failed already
		}
	}
}
