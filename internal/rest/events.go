package rest

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// streamEvents queues nothing: events wait in the ledger, and a reader that is dropped resumes from there.
func (x *exchange) streamEvents() error {
	request, err := x.eventsStart()
	if err != nil {
		return err
	}
	x.w.Header().Set("Content-Type", "text/event-stream;charset=utf-8")
	x.w.Header().Set("X-Accel-Buffering", "no")
	write := func(text string) error {
		if _, err := io.WriteString(x.w, text); err != nil {
			return err
		}
		return http.NewResponseController(x.w).Flush()
	}
	open := func(ctx context.Context) (grpc.ServerStreamingClient[wire.Event], error) {
		return x.master.Events(ctx, request)
	}
	if err = write(fmt.Sprintf("retry: 400\nid: %d\n\n", request.GetAfter())); err == nil && x.r.Method != http.MethodHead {
		err = client.Stream(x.guest.ctx, x.master, open, func(event *wire.Event) error {
			if request.After = new(event.GetSeq()); event.GetTag() == "" {
				return nil
			}
			return write(formatEvent(event))
		})
	}
	x.log.Debug("an event stream ended", "user", x.guest.user, "cause", err)
	return nil
}

// eventsStart asks the master where the stream starts, while a refusal can still be the reply's status.
func (x *exchange) eventsStart() (*wire.EventsRequest, error) {
	request := &wire.EventsRequest{Tag: "*"}
	if last := x.r.Header.Get("Last-Event-ID"); last != "" {
		seq, err := strconv.ParseInt(last, 10, 64)
		if err != nil || seq < 0 {
			return nil, malformed("Last-Event-ID must be the id of an event, not %.40q", last)
		}
		request.After = &seq
	}
	ctx, cancel := context.WithCancel(x.guest.ctx)
	defer cancel()
	stream, err := x.master.Events(ctx, request)
	if err != nil {
		return nil, err
	}
	start, err := stream.Recv()
	return &wire.EventsRequest{Tag: "*", After: new(start.GetSeq())}, err
}

// formatEvent puts the id last, because scripts take a record's first line for the tag and its second for the data.
func formatEvent(event *wire.Event) string {
	data, err := toJSON(value.MapOf("tag", event.GetTag(), "data", wire.Readable(event.GetData())))
	if err != nil {
		data, _ = toJSON(value.MapOf("tag", event.GetTag(), "data", value.MapOf("error", err.Error()))) // texts can always be written
	}
	// A minion chooses its tags, and must not add lines to the stream.
	tag := strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(event.GetTag())
	return fmt.Sprintf("tag: %s\ndata: %s\nid: %d\n\n", tag, data, event.GetSeq())
}

func (x *exchange) hook() error {
	if x.OpenHook && fromOtherOrigin(x.r) {
		if _, err := x.identify(); err != nil {
			return err
		}
	}
	text, data, err := x.readBody()
	if err != nil {
		return err
	}
	packed, err := wire.Pack(value.MapOf("body", text, "post", data, "headers", hookHeaders(x.r)))
	if err != nil {
		return malformed("the body cannot be an event: %v", err)
	}
	tag := strings.ToValidUTF8(x.r.PathValue("tag"), "\uFFFD")
	if _, err := x.master.Hook(x.guest.ctx, &wire.Event{Tag: tag, Data: packed}); err != nil {
		return err
	}
	return x.reply(http.StatusOK, value.MapOf("success", true))
}

// hookHeaders leaves out what would let a reader of the event act as its sender.
func hookHeaders(r *http.Request) *value.Map {
	headers := value.MapOf("Remote-Addr", peer(r).String(), "Host", r.Host)
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		switch name {
		case tokenHeader, "Cookie", "Authorization", "Proxy-Authorization", "Remote-Addr":
		default:
			headers.Set(name, value.String(strings.ToValidUTF8(strings.Join(r.Header[name], ", "), "\uFFFD")))
		}
	}
	return headers
}
