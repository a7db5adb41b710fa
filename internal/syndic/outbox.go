package syndic

import (
	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/wire"
)

// messageSize is what one message holds, unless a single part is larger.
const messageSize = 1 << 20

// outbox gathers parts into messages, in order. After a send has failed it sends nothing, and flush says why.
type outbox struct {
	ledger string
	send   func(*wire.Upward) error
	// position is the last event whose parts are all in the outbox, or sent.
	position int64
	err      error

	message      *wire.Upward
	parts, size  int
	started      bool
	sentPosition int64
}

// room returns the message that takes more parts of the given size.
func (o *outbox) room(parts, size int) *wire.Upward {
	if o.parts > 0 && (o.parts+parts > ledger.MaxUpwardParts || o.size+size > messageSize) {
		o.err = o.flush()
	}
	if o.parts, o.size = o.parts+parts, o.size+size; o.message == nil {
		o.message = &wire.Upward{}
	}
	return o.message
}

func (o *outbox) gone(minion string) {
	if len(o.message.GetNews()) > 0 { // they come first
		o.err = o.flush()
	}
	m := o.room(1, len(minion))
	m.Gone = append(m.Gone, minion)
}

func (o *outbox) member(member *wire.Member) {
	m := o.room(1, proto.Size(member))
	m.Members = append(m.Members, member)
}

func (o *outbox) event(news *wire.EventNews) {
	m := o.room(1, proto.Size(news))
	m.News = append(m.News, &wire.News{News: &wire.News_Event{Event: news}})
}

func (o *outbox) job(news *wire.JobNews) {
	m := o.room(max(1, len(news.GetTargets())), proto.Size(news))
	if count := len(m.GetNews()); count > 0 && !news.GetPublished() && !news.GetUnknown() {
		if last := m.GetNews()[count-1].GetJob(); !last.GetPublished() && !last.GetUnknown() && proto.Equal(last.GetRef(), news.GetRef()) {
			last.Targets = append(last.Targets, news.GetTargets()...)
			return
		}
	}
	m.News = append(m.News, &wire.News{News: &wire.News_Job{Job: news}})
}

// flush sends what has gathered. The first message goes even if it is empty, because it opens the link.
func (o *outbox) flush() error {
	if o.err == nil && (o.parts > 0 || !o.started || o.position != o.sentPosition) {
		if o.message == nil {
			o.message = &wire.Upward{}
		}
		o.message.Ledger, o.message.Position = o.ledger, o.position
		o.err, o.started, o.sentPosition = o.send(o.message), true, o.position
	}
	o.message, o.parts, o.size = nil, 0, 0
	return o.err
}
