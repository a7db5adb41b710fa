package rest

import (
	"context"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/metrics"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

func (x *exchange) welcome() error {
	switch {
	case !strings.Contains(x.r.Header.Get("Accept"), "text/html"):
		return x.reply(http.StatusOK, value.MapOf("return", "Welcome", "clients", Clients()))
	case x.App != "":
		x.serveApp(x.w, x.r)
	default:
		http.Redirect(x.w, x.r, x.Prefix+consolePath+"/", http.StatusFound)
	}
	return nil
}

func (x *exchange) showStats() error { return x.reply(http.StatusOK, x.traffic.figures()) }

func (x *exchange) showMetrics() error {
	figures, err := x.master.GetMetrics(x.guest.ctx, &wire.Done{})
	if err == nil {
		x.send(http.StatusOK, metrics.ContentType, string(figures.GetText()))
	}
	return err
}

func (x *exchange) showAlive() error { return x.reply(http.StatusOK, value.MapOf("return", "alive")) }

// showReady keeps the obstacle for the log: it may name hosts and files, and anyone can ask.
func (x *exchange) showReady() error {
	ctx, cancel := context.WithTimeout(x.guest.ctx, headerPatience)
	defer cancel()
	readiness, err := x.master.Ready(ctx, &wire.Done{})
	if err != nil {
		return err
	} else if readiness.GetObstacle() != "" {
		return status.Error(codes.Unavailable, readiness.GetObstacle())
	}
	return x.reply(http.StatusOK, value.MapOf("return", "ready"))
}
