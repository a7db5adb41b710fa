// Package rest is salt-api. It turns HTTP requests into calls on a master's guest socket, and so has no rights of its own.
package rest

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/console"
)

const (
	headerPatience = 10 * time.Second
	bodyPatience   = time.Minute
	idlePatience   = 2 * time.Minute
	// writePatience is how long a reader may take over each writeChunk before it is dropped.
	writePatience = 30 * time.Second
	writeChunk    = 64 << 10
	stopPatience  = 2 * time.Second
	maxHeaders    = 64 << 10
)

// Daemon is salt-api.
type Daemon struct {
	Config    *config.Master
	listening atomic.Bool
}

// Obstacle is empty once the daemon listens. It does so whether or not the master is up.
func (d *Daemon) Obstacle() string {
	if d.listening.Load() {
		return ""
	}
	return "the API does not listen yet"
}

// Run serves until the context ends.
func (d *Daemon) Run(ctx context.Context, log *slog.Logger) error {
	s, err := newServer(d.Config, log)
	if err != nil {
		return err
	}
	defer s.close()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(s.Host, strconv.Itoa(s.Port)))
	if err != nil {
		return fmt.Errorf("listening for the API: %w", err)
	}
	d.listening.Store(true)
	log.Info("the API listens", "address", listener.Addr().String(), "tls", !s.DisableTLS)
	return s.serve(ctx, listener)
}

type server struct {
	*settings
	enabled []string
	log     *slog.Logger
	master  *client.Client
	mux     http.ServeMux
	console http.Handler
	traffic traffic
}

func newServer(c *config.Master, log *slog.Logger) (_ *server, err error) {
	s := &server{enabled: c.RESTClients, log: log}
	if s.settings, err = readSettings(c); err != nil {
		return nil, err
	}
	for _, warning := range s.warnings {
		log.Warn(warning.Error())
	}
	if err := s.traffic.open(s.AccessLog); err != nil {
		return nil, c.Errorf(settingsKey, "log_access_file: %w", err)
	}
	if s.master, err = client.StandingGuest(c); err != nil {
		s.traffic.close()
		return nil, err
	}
	var backends []string
	for name := range c.ExternalAuth.Fields() {
		backends = append(backends, name)
	}
	s.console = console.Handler(s.caller, backends...)
	s.mountRoutes()
	return s, nil
}

func (s *server) close() {
	s.master.Close()
	s.traffic.close()
}

func (s *server) serve(ctx context.Context, listener net.Listener) error {
	web := &http.Server{
		Handler:           s.traffic.count(s.route),
		TLSConfig:         &tls.Config{Certificates: s.certificates, MinVersion: tls.VersionTLS12},
		ReadHeaderTimeout: headerPatience, ReadTimeout: bodyPatience, IdleTimeout: idlePatience, MaxHeaderBytes: maxHeaders,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(s.log.Handler(), slog.LevelInfo),
	}
	ended := make(chan error, 1)
	go func() {
		if s.DisableTLS {
			ended <- web.Serve(listener)
		} else {
			ended <- web.ServeTLS(listener, "", "")
		}
	}()
	defer web.Close()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopPatience)
	defer cancel()
	_ = web.Shutdown(grace) // whoever still holds a connection is cut off
	return nil
}
