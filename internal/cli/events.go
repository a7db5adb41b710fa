package cli

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

type eventArgs struct {
	Match   string `arg:"tagmatch" default:"*"`
	Count   int    `arg:"count" default:"-1"`
	Quiet   bool   `arg:"quiet"`
	SockDir string `arg:"sock_dir,unsupported"`
	Pretty  bool   `arg:"pretty"`
	Node    string `arg:"node,unsupported" default:"master"`
}

// printEvents is the runner state.event. It runs here, so that it goes on where it was when the master restarts.
func printEvents(ctx context.Context, master *client.Client, given value.Args) error {
	args, err := decl.Bind[eventArgs](given)
	if err != nil {
		return &decl.InvocationError{Function: "state.event", Cause: err}
	}
	format := value.JSONOptions{EnsureASCII: true, Fallback: func(v value.Value) (value.Value, error) { return value.String(value.Str(v)), nil }}
	if args.Pretty {
		format.Indent, format.SortKeys = new(4), true
	}
	request := &wire.EventsRequest{Tag: args.Match}
	open := func(ctx context.Context) (grpc.ServerStreamingClient[wire.Event], error) {
		return master.Events(ctx, request)
	}
	err = client.Stream(ctx, master, open, func(event *wire.Event) error {
		if request.After = new(event.GetSeq()); event.GetTag() == "" {
			return nil
		}
		if !args.Quiet {
			data, err := value.JSON(wire.Readable(event.GetData()), format)
			if err != nil {
				data = fmt.Sprintf(`{"error": %q}`, err)
			}
			if _, err := fmt.Printf("%s\t%s\n", event.GetTag(), data); err != nil {
				return err
			}
		}
		if args.Count--; args.Count == 0 {
			return client.ErrStop
		}
		return nil
	})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
