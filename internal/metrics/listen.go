package metrics

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/net/netutil"

	"github.com/brine-cm/brine/internal/config"
)

const (
	// Strangers must not use up the files that the minions' connections need.
	maxConnections = 64
	maxHeaderBytes = 16 << 10
	readTimeout    = 5 * time.Second
	writeTimeout   = 10 * time.Second
	readyPatience  = 4 * time.Second
)

// Listen serves the routes at metrics_listen, if that is set, until stop is called.
func (m *Metrics) Listen(c *config.Master, log *slog.Logger) (stop func(), _ error) {
	if c.MetricsListen == "" {
		return func() {}, nil
	}
	_, port, err := net.SplitHostPort(c.MetricsListen)
	if number, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || number == 0 {
		return nil, c.Errorf("metrics_listen", "%q is not HOST:PORT, such as 127.0.0.1:4507", c.MetricsListen)
	}
	listener, err := net.Listen("tcp", c.MetricsListen)
	if err != nil {
		return nil, c.Errorf("metrics_listen", "%v; stop what uses the port, which may be another master, or choose another address of this machine", err)
	}
	server := &http.Server{
		Handler: m.routes(), MaxHeaderBytes: maxHeaderBytes, ReadTimeout: readTimeout, WriteTimeout: writeTimeout,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	server.SetKeepAlivesEnabled(false) // an idle client would hold one of the few connections
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := server.Serve(netutil.LimitListener(listener, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
			log.Error("metrics are no longer served", "error", err)
		}
	}()
	log.Info("serving metrics", "address", listener.Addr())
	return func() {
		_ = server.Close() // it only fails to close what is closed
		<-stopped
	}, nil
}

// routes ignore failed writes, which say only that the client has gone.
func (m *Metrics) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		text, err := m.Text()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", ContentType)
		_, _ = w.Write(text)
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "alive\n") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if t := m.term.Load(); t == nil || !t.ready.get() {
			// The reason may name the database and its user, and anyone can ask here.
			http.Error(w, "not ready; 'brine ready' on the master says why", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ready\n")
	})
	return mux
}
