package ledger

import "github.com/brine-cm/brine/internal/wire"

// What a syndic may send up at once. The ledger commits a message as one transaction, which holds up all others.
const (
	// MaxUpwardParts bounds the minions, events and targets in one message.
	MaxUpwardParts = 1000
	// MaxCopiedJob bounds a job that started below, in bytes. A larger one is copied up without its arguments.
	MaxCopiedJob = 512 << 10
	// MaxForwardedEvent bounds an event's data, before compression.
	MaxForwardedEvent = 2 << 20
)

// Parts counts a message against MaxUpwardParts.
func Parts(up *wire.Upward) int {
	parts := len(up.GetGone()) + len(up.GetMembers())
	for _, news := range up.GetNews() {
		parts += max(1, len(news.GetJob().GetTargets()))
	}
	return parts
}
