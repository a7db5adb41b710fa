package syndic

import (
	"crypto/sha256"
	"log/slog"
	"time"

	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	// A census is followed by this many times its own duration of rest, so that a large fleet's costs little.
	censusRest = 10
	// retellInterval is how often every minion is named again, so that a claim that was refused can succeed later.
	retellInterval = 30 * time.Second
)

// told is what the upper ledger has heard of a minion on this stream.
type told struct {
	fresh, connected, refused bool
	grains                    [sha256.Size]byte
}

// census keeps an upper ledger's list of the minions below equal to this ledger's.
type census struct {
	ledger *ledger.Ledger
	out    *outbox
	log    *slog.Logger

	told           map[string]told
	absent         map[string]bool // named in the log, but deleted since
	factsRevision  int64
	owed           bool // something may have changed during the rest
	restEnd, again time.Time
}

func newCensus(l *ledger.Ledger, out *outbox, knownAbove []string, log *slog.Logger) *census {
	c := &census{ledger: l, out: out, log: log, told: map[string]told{}, absent: map[string]bool{}}
	for _, minion := range knownAbove {
		c.told[minion] = told{}
	}
	return c
}

// wait is how long the next census can be put off, if the ledger does not change.
func (c *census) wait() time.Duration {
	if c.owed {
		return time.Until(c.restEnd)
	}
	return time.Second
}

// introduce makes sure that the upper ledger hears of a minion before it hears from it.
func (c *census) introduce(minion string) error {
	if c.told[minion].fresh || c.absent[minion] {
		return nil
	}
	err := c.take(true)
	c.absent[minion] = !c.told[minion].fresh
	return err
}

func (c *census) refused(minions []string) {
	var news []string
	for _, minion := range minions {
		if t, ok := c.told[minion]; ok && !t.refused {
			t.refused, news = true, append(news, minion)
			c.told[minion] = t
		}
	}
	if len(news) > 0 {
		c.log.Warn("the upper master does not take these minions from this syndic: it has their ids already, or syndic_max_minions is reached",
			"count", len(news), "first", news[:min(len(news), 10)])
	}
}

// take tells what has changed. Unless it is urgent, it does nothing during its rest.
func (c *census) take(urgent bool) error {
	began := time.Now()
	if c.owed = !urgent && began.Before(c.restEnd); c.owed {
		return nil
	}
	present, revision, err := c.ledger.Presences()
	if err != nil {
		return err
	}
	retell := began.After(c.again)
	if retell {
		c.again = began.Add(retellInterval)
		clear(c.absent)
	}
	grains := map[string][]byte{}
	readAll := retell || revision != c.factsRevision
	if readAll {
		all, err := c.ledger.AllFacts(true, false)
		if err != nil {
			return err
		}
		for _, facts := range all {
			grains[facts.Minion] = facts.Grains
		}
	}
	before := c.told
	c.told, c.factsRevision = make(map[string]told, len(present)), revision
	var members []*wire.Member
	for _, p := range present {
		old := before[p.Minion]
		now := told{fresh: true, connected: p.Connected, refused: old.refused, grains: old.grains}
		if readAll || !old.fresh { // a minion with grains would have changed the revision
			now.grains = sha256.Sum256(grains[p.Minion])
		}
		member := &wire.Member{Id: p.Minion, Connected: p.Connected, GraceMs: max(0, time.Until(p.SeenAt).Milliseconds())}
		if now.grains != old.grains || retell && old.refused {
			member.Grains = append([]byte{}, grains[p.Minion]...)
		}
		if c.told[p.Minion] = now; now != old || retell {
			members = append(members, member)
		}
	}
	c.restEnd = time.Now().Add(censusRest * time.Since(began))
	for minion := range before {
		switch {
		case c.told[minion].fresh:
		case urgent: // its last returns may be yet to go up
			c.told[minion] = told{}
		default:
			c.out.gone(minion)
		}
	}
	for _, member := range members {
		c.out.member(member)
	}
	return nil
}
