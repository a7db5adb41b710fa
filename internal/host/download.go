package host

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"
)

// stallLimit is how long a server may send nothing.
const stallLimit = 2 * time.Minute

// ErrNotModified says that the server still has the version that Download.ETag names.
var ErrNotModified = errors.New("not modified")

// Download is an HTTP GET.
type Download struct {
	URL *url.URL
	// Proxy replaces the proxy that the environment names.
	Proxy       *url.URL
	ETag        string
	InsecureTLS bool
}

// Get hands a download's body and ETag to receive. A 404 or 410 gives os.ErrNotExist.
func (Reader) Get(ctx context.Context, d Download, receive func(body io.Reader, etag string) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("the server sent nothing for %s", stallLimit)) })
	defer stall.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.URL.String(), nil)
	if err != nil {
		return err
	}
	if d.ETag != "" {
		request.Header.Set("If-None-Match", d.ETag)
	}
	response, err := d.client().Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the address, which the caller knows
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return receive(progressReader{response.Body, stall}, response.Header.Get("ETag"))
	case http.StatusNotModified:
		return ErrNotModified
	case http.StatusNotFound, http.StatusGone:
		return fmt.Errorf("HTTP %s: %w", response.Status, os.ErrNotExist)
	}
	return fmt.Errorf("HTTP %s", response.Status)
}

func (d Download) client() *http.Client {
	transport := newTransport(d.Proxy, &tls.Config{InsecureSkipVerify: d.InsecureTLS})
	// Some servers call a .tar.gz "encoded", and its published hash is of the bytes as they are.
	transport.DisableCompression = true
	return &http.Client{Transport: transport}
}

type progressReader struct {
	body  io.Reader
	stall *time.Timer
}

func (r progressReader) Read(p []byte) (int, error) {
	r.stall.Reset(stallLimit)
	return r.body.Read(p)
}
