package localfleet

import (
	"context"
	"fmt"
	"net/http"
	"os"
)

// AddAPI lays out salt-api beside the first master, on a loopback port, without TLS and with every client enabled.
// It shares the master's folder and settings, which must name an external_auth. Fleet.Start starts it last.
func (f *Fleet) AddAPI() (*Node, error) { return f.AddAPIBeside(f.Master) }

// AddAPIBeside is AddAPI for any of the masters.
func (f *Fleet) AddAPIBeside(master *Node) (n *Node, err error) {
	n = &Node{Name: master.Name, role: "api", fleet: f}
	f.APIs = append(f.APIs, n)
	if n.port, err = reservePort(); err != nil {
		return nil, err
	}
	return n, os.WriteFile(n.Path("master.d", "api.conf"), fmt.Appendf(nil, `rest_cherrypy: {host: 127.0.0.1, port: %d, disable_ssl: True}
netapi_enable_clients: [local, local_async, local_batch, local_subset, runner, runner_async, wheel, wheel_async]
`, n.port.number), 0o644)
}

// URL is where an API listens, without a trailing slash.
func (n *Node) URL() string { return "http://" + n.Address() }

// reachesMaster takes any reply but 503, because root_prefix may have moved the route.
func (n *Node) reachesMaster(ctx context.Context) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, n.URL()+"/readyz", nil)
	if err != nil {
		return false
	}
	reply, err := http.DefaultClient.Do(request)
	return err == nil && reply.Body.Close() == nil && reply.StatusCode != http.StatusServiceUnavailable
}
