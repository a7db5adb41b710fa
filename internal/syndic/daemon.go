// Package syndic puts one master below another. The daemon holds no state: it
// joins a stream to its own master with one to each upper master.
package syndic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/minion"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	// pinFile is not the minion's, which may hold the key of the syndic's own master.
	pinFile    = "brine-syndic-master.pub"
	localRetry = 200 * time.Millisecond
)

var errStandingBy = errors.New("standing by, because another master with the same ledger is connected")

// Daemon is the syndic of the master that Own configures.
type Daemon struct {
	Own *config.Master

	log    *slog.Logger
	linked sync.Map // the ids of the upper ledgers that have a stream
}

// Obstacle says why the daemon is not ready, or is "".
func (d *Daemon) Obstacle() string {
	for range d.linked.Range {
		return ""
	}
	return "it does not join two masters; its log says why"
}

// Run connects upwards as up says, until ctx ends.
func (d *Daemon) Run(ctx context.Context, up *config.Minion, log *slog.Logger) error {
	lock, err := host.LockFile(filepath.Join(d.Own.DataDir, "syndic.lock"), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, host.ErrLocked) {
		return fmt.Errorf("a syndic is already running on %s", d.Own.DataDir)
	} else if err != nil {
		return err
	}
	defer lock.Close()
	d.log = log
	return minion.KeepLinked(ctx, up, pinFile, log, d.join)
}

// join carries messages both ways until either master's stream ends.
func (d *Daemon) join(ctx context.Context, conn grpc.ClientConnInterface, connected func()) error {
	local, err := d.dial(ctx)
	if err != nil {
		return err
	}
	defer local.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	above, err := wire.NewUpperClient(conn).Link(ctx)
	if err != nil {
		return err
	}
	first, err := above.Recv()
	if err != nil {
		return err
	}
	upper := first.GetBookmark().GetLedger()
	if _, taken := d.linked.LoadOrStore(upper, true); taken {
		return errStandingBy
	}
	defer d.linked.Delete(upper)
	below, err := local.Lower().Link(ctx)
	if err == nil {
		err = below.Send(first)
	}
	if err != nil {
		return fromOwn(err)
	}
	connected()
	ended := make(chan error, 2)
	go func() { ended <- pipe(ctx, above.Recv, below.Send) }()
	go func() { ended <- fromOwn(pipe(ctx, below.Recv, above.Send)) }()
	return <-ended
}

// fromOwn keeps the code, which says how soon to try again.
func fromOwn(err error) error {
	return status.Errorf(status.Code(err), "the syndic's own master: %s", status.Convert(err).Message())
}

func pipe[T any](ctx context.Context, receive func() (T, error), send func(T) error) error {
	for {
		message, err := receive()
		if err != nil {
			return err
		}
		if err := send(message); errors.Is(err, io.EOF) {
			<-ctx.Done() // the other pipe reads why that stream ended
			return ctx.Err()
		} else if err != nil {
			return err
		}
	}
}

// dial waits for the syndic's own master.
func (d *Daemon) dial(ctx context.Context) (*client.Client, error) {
	for first := true; ; first = false {
		local, err := client.Dial(ctx, d.Own)
		if !errors.Is(err, client.ErrNoMaster) {
			return local, err
		}
		if first {
			d.log.Warn("waiting for the syndic's own master", "reason", err)
		}
		if !pause.For(ctx, localRetry) {
			return nil, ctx.Err()
		}
	}
}
