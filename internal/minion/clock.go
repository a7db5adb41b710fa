package minion

import (
	"time"

	"github.com/brine-cm/brine/internal/wire"
)

// Two machines' clocks are taken to drift apart by at most one part in this many.
const driftDivisor = 1000

// offerClock tells how long an offer was held up on its way, as by a stalled
// connection or a frozen minion, without trusting the two clocks to agree.
type offerClock struct {
	welcomed, updated time.Time
	// leastLag is the gap between the two ends' stopwatches when nothing is held up.
	leastLag time.Duration
}

func newOfferClock(now time.Time) offerClock { return offerClock{welcomed: now, updated: now} }

func (c *offerClock) expired(now time.Time, offer *wire.Offer) bool {
	lag := now.Sub(c.welcomed) - time.Duration(offer.GetSentAfterMs())*time.Millisecond
	c.leastLag = min(lag, c.leastLag+now.Sub(c.updated)/driftDivisor)
	c.updated = now
	return lag-c.leastLag > time.Duration(offer.GetExpiresInMs())*time.Millisecond
}
