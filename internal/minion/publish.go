package minion

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/wire"
)

// Publish serves decl.Publisher.
func (n *node) Publish(ctx context.Context, p decl.Publication) (results map[string]decl.Result, err error) {
	via := n.link
	if p.Via != "" {
		other := n.nodeAt(p.Via)
		if other == nil {
			return nil, fmt.Errorf("%s is not one of this minion's masters", p.Via)
		}
		via = other.link
	}
	message := &wire.Publication{TargetType: p.TargetType, TimeoutMs: p.Timeout.Milliseconds(), Key: rand.Text(), Returners: p.Returners}
	if message.Call, err = wire.NewCall(p.Function, p.Args); err == nil && p.Target != nil {
		message.Target, err = wire.Pack(p.Target)
	}
	if err != nil {
		return nil, err
	}
	err = via.request(ctx, func(fleet wire.FleetClient) error {
		stream, err := fleet.Publish(ctx, message)
		for err == nil {
			var returned *wire.PeerReturn
			if returned, err = stream.Recv(); err == nil && results == nil {
				results = map[string]decl.Result{}
			}
			if result := returned.GetResult(); result != nil {
				results[returned.GetMinion()] = decl.Result{
					Value: wire.Readable(result.GetValue()), Retcode: int(result.GetRetcode()), Outputter: result.GetOutputter(),
				}
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	return results, err
}
