package minion

import (
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/wire"
)

func TestOfferClock(t *testing.T) {
	const day, second = 24 * time.Hour, time.Second
	type offer struct {
		sent, received time.Duration // since the welcome, each on its own machine's clock
		expired        bool
	}
	for name, offers := range map[string][]offer{
		"prompt":                  {{second, second, false}, {day, day + 4*second, false}},
		"held up":                 {{second, 7 * second, true}, {8 * second, 8 * second, false}},
		"a frozen minion":         {{second, 60 * second, true}, {2 * second, 60 * second, true}, {58 * second, 60 * second, false}},
		"the minion's clock fast": {{day, day + 40*second, false}, {2 * day, 2*day + 80*second, false}},
		"the minion's clock slow": {{day, day - 40*second, false}, {day + second, day - 30*second, true}},
	} {
		welcomed := time.Now()
		clock := NewOfferClock(welcomed)
		for i, o := range offers {
			if got := clock.expired(welcomed.Add(o.received), &wire.Offer{SentAfterMs: o.sent.Milliseconds(), ExpiresInMs: 5000}); got != o.expired {
				t.Errorf("%s: offer %d: expired is %v", name, i, got)
			}
		}
	}
}
