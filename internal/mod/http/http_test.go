package http

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func TestQuery(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/gone" {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		sent, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `["%s %s %s"]`, r.Method, r.URL.RawQuery, sent)
	}))
	defer server.Close()
	dir := t.TempDir()
	decltest.WriteTree(t, dir, map[string]string{
		"ca": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), "body": "text",
	})
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
	decltest.Expect(t, env, strings.NewReplacer("URL", server.URL, "DIR", dir).Replace(`
		http.query | URL | raise_error=False => {'body': None}
		http.query | URL | ca_bundle=DIR/ca | status=True => {'body': '["GET  "]', 'status': 200}
		http.query | URL | ca_bundle=DIR/body => error: holds no certificate
		http.query | URL?z=1 | verify_ssl=False | params={b: 'x&y', a: 2} => {'body': '["GET z=1&b=x%26y&a=2 "]'}
		http.query | URL | verify_ssl=False | method=PUT | data_file=DIR/body | decode=True => {'body': '["PUT  text"]', 'dict': ['PUT  text']}
		http.query | URL | verify_ssl=False | decode=True | decode_type=xml => error: not supported
		http.query | URL/gone | verify_ssl=False => {'status': 404, 'error': 'HTTP 404: Not Found', 'body': ''}
		http.query | URL | header_list=[nonsense] => error: header_list
		http.query | URL | cookies=True => error: cookies
	`))
}
