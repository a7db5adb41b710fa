package control

import (
	"context"
	"os"
	"time"

	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/version"
	"github.com/brine-cm/brine/internal/wire"
)

// readyPatience is how long the ledger has to commit a write.
const readyPatience = 3 * time.Second

// Ready need not look at the port, because the socket is served only once that is open.
func (s *server) Ready(ctx context.Context, _ *wire.Done) (*wire.Readiness, error) {
	return &wire.Readiness{Pid: int64(os.Getpid()), Obstacle: Obstacle(ctx, s.Ledger)}, nil
}

// Obstacle says why a master that listens is not ready, or is empty.
func Obstacle(ctx context.Context, book *ledger.Ledger) string {
	ctx, cancel := context.WithTimeout(ctx, readyPatience)
	defer cancel()
	written := make(chan error, 1)
	// A write that has begun cannot be cancelled. The ledger runs one group at a time, so these do not pile up.
	go func() { written <- book.TryWrite(ctx) }()
	select {
	case err := <-written:
		if err != nil {
			return "the ledger cannot be written: " + err.Error()
		}
	case <-ctx.Done():
		return "the ledger did not take a write within " + readyPatience.String()
	}
	return ""
}

func (s *server) GetHealth(context.Context, *wire.Done) (*wire.Health, error) {
	health := &wire.Health{Version: version.Brine, Fingerprint: s.Fingerprint}
	for _, remotes := range s.Git {
		for _, fault := range remotes.Faults() {
			health.GitFaults = append(health.GitFaults, fault.Err.Error())
		}
	}
	return health, nil
}

func (s *server) GetMetrics(context.Context, *wire.Done) (*wire.Metrics, error) {
	text, err := s.Metrics.Text()
	return &wire.Metrics{Text: text}, err
}
