package http

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/version"
)

const defaultTimeout = time.Hour

type requestArgs struct {
	Method     string         `arg:"method" default:"GET" doc:"The HTTP method."`
	Params     *value.Map     `arg:"params" doc:"Parameters to add to the address."`
	Data       value.Value    `arg:"data" doc:"The body: text, or a mapping to send as a form."`
	DataFile   string         `arg:"data_file" doc:"A local file that holds the body."`
	HeaderDict *value.Map     `arg:"header_dict" doc:"Headers to send."`
	HeaderList []string       `arg:"header_list" doc:"Headers to send, each as 'Name: text'."`
	Username   string         `arg:"username" doc:"The user for basic authentication."`
	Password   string         `arg:"password" doc:"The password for basic authentication."`
	Agent      string         `arg:"agent" doc:"The User-Agent header."`
	VerifySSL  decl.Opt[bool] `arg:"verify_ssl" doc:"Whether to check the server's certificate. By default, it is checked."`
	CABundle   string         `arg:"ca_bundle" doc:"A file of the certificate authorities to trust."`
	Cert       []string       `arg:"cert" doc:"A file with a client certificate and its key, or a list of both files."`
	Timeout    float64        `arg:"timeout" doc:"Seconds for the whole exchange. By default, an hour."`
	Backend    string         `arg:"backend" doc:"Salt's choice of Python library. Every choice behaves as tornado does."`
}

func (a requestArgs) request(ctx context.Context, h decl.Reader, address string) (host.Request, error) {
	body, err := a.body(h)
	if err != nil {
		return host.Request{}, err
	}
	r, err := http.NewRequestWithContext(ctx, strings.ToUpper(a.Method), address, strings.NewReader(body))
	if err != nil {
		return host.Request{}, err
	}
	if a.Params.Len() > 0 {
		r.URL.RawQuery = strings.TrimPrefix(r.URL.RawQuery+"&"+form(a.Params), "&")
	}
	if err := a.setHeaders(r); err != nil {
		return host.Request{}, err
	}
	request := host.Request{Request: r, Proxy: source.Proxy(h, r.URL), Timeout: defaultTimeout}
	if a.Timeout > 0 {
		request.Timeout = time.Duration(a.Timeout * float64(time.Second))
	}
	request.TLS, err = a.security(h)
	return request, err
}

func (a requestArgs) body(h decl.Reader) (string, error) {
	if a.DataFile != "" {
		content, err := h.ReadFile(a.DataFile)
		return string(content), err
	}
	if fields, ok := a.Data.(*value.Map); ok {
		return form(fields), nil
	}
	if !value.Truthy(a.Data) {
		return "", nil
	}
	return value.Str(a.Data), nil
}

// form keeps the order of its fields, which url.Values would sort.
func form(fields *value.Map) string {
	var pairs []string
	for name, v := range fields.All() {
		pairs = append(pairs, url.QueryEscape(value.Str(name))+"="+url.QueryEscape(value.Str(v)))
	}
	return strings.Join(pairs, "&")
}

func (a requestArgs) setHeaders(r *http.Request) error {
	r.Header.Set("User-Agent", strings.TrimSpace(a.Agent+" Brine/"+version.Brine))
	if r.Method == http.MethodPost {
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if a.Username != "" {
		r.SetBasicAuth(a.Username, a.Password)
	}
	for name, v := range a.HeaderDict.All() {
		r.Header.Set(value.Str(name), value.Str(v))
	}
	for _, header := range a.HeaderList {
		name, text, ok := strings.Cut(header, ":")
		if !ok {
			return errors.New("each item of header_list must be written as 'Name: text'")
		}
		r.Header.Set(strings.TrimSpace(name), strings.TrimSpace(text))
	}
	r.Host = r.Header.Get("Host")
	return nil
}

func (a requestArgs) security(h decl.Reader) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: !a.VerifySSL.Or(true)}
	if a.CABundle != "" {
		bundle, err := h.ReadFile(a.CABundle)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(bundle) {
			return nil, fmt.Errorf("%s holds no certificate", a.CABundle)
		}
	}
	if len(a.Cert) > 0 {
		pair, err := tls.LoadX509KeyPair(a.Cert[0], a.Cert[len(a.Cert)-1])
		if err != nil {
			return nil, fmt.Errorf("cert: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
