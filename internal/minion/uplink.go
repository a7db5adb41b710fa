package minion

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/wire"
)

// Conversation is what a caller of KeepLinked does with a master. It calls connected once that has answered.
type Conversation func(ctx context.Context, conn grpc.ClientConnInterface, connected func()) error

// KeepLinked connects and enrols as a minion does, but runs no jobs: it keeps a
// conversation going with each master until ctx ends. Their key is pinned in pinFile, in pki_dir.
func KeepLinked(ctx context.Context, c *config.Minion, pinFile string, log *slog.Logger, converse Conversation) error {
	links, err := newLinks(c, log)
	var all sync.WaitGroup
	for _, l := range links {
		l.pinFile = pinFile
		all.Go(func() {
			defer l.close()
			l.keepConversing(ctx, converse)
		})
	}
	all.Wait()
	return err
}

func (l *link) keepConversing(ctx context.Context, converse Conversation) {
	for ctx.Err() == nil {
		err := l.attempt(ctx, func(wire.FleetClient) error {
			conn, err := l.connect()
			if err != nil {
				return err
			}
			return converse(ctx, conn, func() {
				l.reached()
				l.log.Info("connected", "master", l.name)
			})
		})
		l.complain(ctx, notConnected, err)
		if status.Code(err) == codes.Unavailable {
			waiting, cancel := context.WithTimeout(ctx, max(l.firstDelay(), 5*time.Second))
			l.awaitMaster(waiting)
			cancel()
		} else {
			l.awaitAcceptance(ctx)
		}
	}
}
