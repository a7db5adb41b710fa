package wire

import (
	"context"
	"fmt"

	"google.golang.org/grpc/metadata"

	"github.com/brine-cm/brine/internal/value"
)

// What vouches for a key travels in headers, because a master reads no body from a key that it has not accepted.
const (
	grainsHeader     = "brine-grains-bin"
	saltProofHeader  = "brine-salt-proof-bin"
	maxOfferedGrains = 4 << 10
)

// OfferGrains returns the context for an Enrol call that offers the given grains.
func OfferGrains(ctx context.Context, grains *value.Map) (context.Context, error) {
	encoded, err := value.Encode(grains)
	if err != nil {
		return ctx, err
	}
	if len(encoded) > maxOfferedGrains {
		return ctx, fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, len(encoded), maxOfferedGrains)
	}
	return metadata.AppendToOutgoingContext(ctx, grainsHeader, string(encoded)), nil
}

// OfferedGrains returns the grains that came with an Enrol call. Those that cannot be read count as none.
func OfferedGrains(ctx context.Context) *value.Map {
	headers := metadata.ValueFromIncomingContext(ctx, grainsHeader)
	if len(headers) != 1 || len(headers[0]) > maxOfferedGrains {
		return nil
	}
	decoded, _ := value.Decode([]byte(headers[0]))
	grains, _ := decoded.(*value.Map)
	return grains
}

// OfferSaltProof returns the context for an Enrol call that proves the minion holds its Salt key.
func OfferSaltProof(ctx context.Context, proof []byte) context.Context {
	return metadata.AppendToOutgoingContext(ctx, saltProofHeader, string(proof))
}

// OfferedSaltProof returns the proof that came with an Enrol call, or nil.
func OfferedSaltProof(ctx context.Context) []byte {
	if headers := metadata.ValueFromIncomingContext(ctx, saltProofHeader); len(headers) == 1 {
		return []byte(headers[0])
	}
	return nil
}
