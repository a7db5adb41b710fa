package host

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// Request is an HTTP request of any method, whose answer is read into memory.
type Request struct {
	*http.Request
	// Proxy replaces the proxy that the environment names.
	Proxy   *url.URL
	TLS     *tls.Config
	Timeout time.Duration
}

// Response is a server's whole answer.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// Send sends a request and follows redirects. No status is an error, but a body past MaxOutput is.
func (Writer) Send(r Request) (Response, error) {
	answer, err := (&http.Client{Transport: newTransport(r.Proxy, r.TLS), Timeout: r.Timeout}).Do(r.Request)
	if err != nil {
		return Response{}, errors.Unwrap(err) // without the address, which may hold a secret
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(io.LimitReader(answer.Body, MaxOutput+1))
	if len(body) > MaxOutput {
		return Response{}, fmt.Errorf("the answer is larger than %d MiB", MaxOutput>>20)
	}
	return Response{answer.StatusCode, answer.Header, string(body)}, err
}

func newTransport(proxy *url.URL, config *tls.Config) *http.Transport {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true}
	if proxy != nil {
		transport.Proxy = http.ProxyURL(proxy)
	}
	return transport
}

// Dial opens a connection, as net.Dial does.
func (Writer) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, address)
}
