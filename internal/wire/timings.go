package wire

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/profile"
	"github.com/brine-cm/brine/internal/secret"
)

const (
	maxTimingName = 300
	// These leave room for what a later release may send.
	maxTimings, maxTimingSize = 100, 2 << 10
)

// NewTimings returns the slowest of each kind, or nil without a profile.
func NewTimings(p *profile.Profile, secrets *secret.Set) (timings []*Timing) {
	for _, t := range append(p.Slowest(profile.Template), p.Slowest(profile.State)...) {
		name := secrets.Hide(t.Name)
		name = strings.ToValidUTF8(name[:min(len(name), maxTimingName)], "?")
		timings = append(timings, &Timing{Kind: string(t.Kind), Name: name, Microseconds: t.Total.Microseconds(), Count: int64(t.Count)})
	}
	return timings
}

func checkTimings(timings []*Timing) error {
	if len(timings) > maxTimings || slices.ContainsFunc(timings, func(t *Timing) bool { return proto.Size(t) > maxTimingSize }) {
		return fmt.Errorf("a job's timings are %w", ErrTooLarge)
	}
	return nil
}
