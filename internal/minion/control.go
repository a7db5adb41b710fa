package minion

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"path/filepath"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/wire"
)

var errInDaemon = errors.New("the job runs inside the minion daemon, so it can only be ended")

// request is what a job or salt-call asks of the daemon, as one JSON object on its socket.
type request struct {
	Refresh decl.Refreshable `json:"refresh,omitempty"`
	Changed *journal.Key     `json:"changed,omitempty"`
	Cancel  *journal.Key     `json:"cancel,omitempty"`
	Mine    bool             `json:"mine,omitempty"`
	Spooled bool             `json:"spooled,omitempty"`
	Tables  *tableRequest    `json:"tables,omitempty"`
	Status  bool             `json:"status,omitempty"`
	Relay   *relayRequest    `json:"relay,omitempty"`
}

type response struct {
	Error   string         `json:"error,omitempty"`
	Tables  tableResponse  `json:"tables,omitzero"`
	Status  Status         `json:"status,omitzero"`
	Relayed *relayResponse `json:"relayed,omitempty"`
}

const maxRequest = 1 << 20

func socketPath(c *config.Minion) string { return filepath.Join(c.DataDir, "minion.sock") }

func tellDaemon(ctx context.Context, c *config.Minion, r request) error {
	_, err := askDaemon(ctx, c, r)
	return err
}

func askDaemon(ctx context.Context, c *config.Minion, r request) (answer response, _ error) {
	conn, err := wire.DialUnix(ctx, socketPath(c))
	if errors.Is(err, fs.ErrPermission) {
		return answer, fmt.Errorf("%w, or this user may not use %s; run this as the user that the minion runs as", decl.ErrNoDaemon, socketPath(c))
	} else if err != nil {
		return answer, fmt.Errorf("%w: nothing listens on %s; start it with '%s', or name its configuration folder with -c",
			decl.ErrNoDaemon, socketPath(c), client.Command(c, "minion"))
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err = json.NewEncoder(conn).Encode(r); err == nil {
		err = json.NewDecoder(conn).Decode(&answer)
	}
	if err != nil {
		return answer, fmt.Errorf("%w: %w", decl.ErrNoDaemon, err)
	}
	if answer.Error != "" {
		return answer, errors.New(answer.Error)
	}
	return answer, nil
}

func (d *daemon) serveControl(ctx context.Context, listener net.Listener) {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if err != nil {
			pause.For(ctx, progressDelay)
			continue
		}
		d.tasks.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			var r request
			err := json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&r)
			var answer response
			switch {
			case err != nil:
			case r.Tables != nil:
				answer.Tables, err = d.tables.serve(ctx, *r.Tables)
			case r.Status:
				answer.Status = d.status()
			case r.Relay != nil:
				answer.Relayed, err = d.relay(ctx, *r.Relay)
			default:
				err = d.handle(ctx, r)
			}
			if err != nil {
				answer.Error = err.Error()
			}
			_ = json.NewEncoder(conn).Encode(answer) // the asker has gone
		})
	}
}
