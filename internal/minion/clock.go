package minion

import (
	"time"

	"github.com/brine-cm/brine/internal/wire"
)

// Two machines' clocks are taken to drift apart by at most one part in this many.
const driftDivisor = 1000

// OfferClock tells how long an offer was held up on its way, as by a stalled
// connection or a frozen minion, without trusting the two clocks to agree.
type OfferClock struct {
	welcomed, updated time.Time
	// leastLag is the gap between the two ends' stopwatches when nothing is held up.
	leastLag time.Duration
}

// NewOfferClock starts a clock when the master's first message arrives.
func NewOfferClock(now time.Time) OfferClock { return OfferClock{welcomed: now, updated: now} }

func (c *OfferClock) expired(now time.Time, offer *wire.Offer) bool {
	return c.HeldUp(now, offer.GetSentAfterMs()) > time.Duration(offer.GetExpiresInMs())*time.Millisecond
}

// HeldUp returns the delay of a message that the master sent so long after its first.
func (c *OfferClock) HeldUp(now time.Time, sentAfterMs int64) time.Duration {
	lag := now.Sub(c.welcomed) - time.Duration(sentAfterMs)*time.Millisecond
	c.leastLag = min(lag, c.leastLag+now.Sub(c.updated)/driftDivisor)
	c.updated = now
	return lag - c.leastLag
}
