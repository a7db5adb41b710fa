package control

import (
	"context"

	"github.com/brine-cm/brine/internal/wire"
)

func (s *server) GetMetrics(context.Context, *wire.Done) (*wire.Metrics, error) {
	text, err := s.Metrics.Text()
	return &wire.Metrics{Text: text}, err
}
