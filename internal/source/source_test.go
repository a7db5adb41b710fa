package source

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func reader(t *testing.T, config string) decl.Reader {
	env := decltest.NewEnv(t, decltest.Setup{Files: map[string]string{"a/b.txt": "bee"}, Config: config})
	return decl.Reader{Reader: env.Host(), Env: env}
}

// serve answers /tool with "tool", and counts the bodies that it sends.
func serve(t *testing.T) (address string, sent *atomic.Int32) {
	sent = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/SUMS":
			fmt.Fprintf(w, "%s  other\n%s *tool\n", Sum("other").Hex, Sum("tool").Hex)
		case r.URL.Path == "/broken":
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Path != "/tool":
			http.NotFound(w, r)
		case r.Header.Get("If-None-Match") == `"1"`:
			w.WriteHeader(http.StatusNotModified)
		default:
			sent.Add(1)
			w.Header().Set("ETag", `"1"`)
			fmt.Fprint(w, "tool")
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, sent
}

func TestRead(t *testing.T) {
	web, _ := serve(t)
	dir := t.TempDir()
	decltest.WriteTree(t, dir, map[string]string{"a b": "local"})
	for _, c := range []struct {
		address      string
		options      Options
		want, reason string
	}{
		{address: "salt://a/b.txt", want: "bee"},
		{address: "salt://a/b.txt?saltenv=base", options: Options{SaltEnv: "dev"}, want: "bee"},
		{address: dir + "/a b", want: "local"},
		{address: "file://" + dir + "/a%20b", want: "local"},
		{address: web + "/tool", options: Options{Hash: web + "/SUMS", RequireHash: true}, want: "tool"},
		{address: web + "/tool", options: Options{Hash: Sum("x").Hex, SkipVerify: true, RequireHash: true}, want: "tool"},
		{address: web + "/tool", options: Options{RequireHash: true}, reason: "give source_hash"},
		{address: web + "/tool", options: Options{Hash: "md5=" + Sum("tool").Hex}, reason: "is not an md5"},
		{address: "salt://a/b.txt", options: Options{Hash: Sum("x").Hex}, reason: "checksum is not"},
		{address: "salt://a/b.txt?saltenv=dev", reason: "not found in saltenv 'dev'"},
		{address: strings.Replace(web, "//", "//me:secret@", 1) + "/gone", reason: "me:xxxxx@"},
		{address: "relative", reason: "neither an absolute path"},
		{address: "s3://bucket/key", reason: "not supported"},
	} {
		got, err := Read(t.Context(), reader(t, ""), c.address, c.options)
		if string(got) != c.want || (err == nil) != (c.reason == "") || !strings.Contains(fmt.Sprint(err), c.reason) {
			t.Errorf("%s gave %q, %v; want %q, %q", c.address, got, err, c.want, c.reason)
		}
	}
}

func TestADownloadIsReusedByHashOrETag(t *testing.T) {
	for _, o := range []Options{{Hash: Sum("tool").Hex}, {UseETag: true}} {
		h := reader(t, "")
		web, sent := serve(t)
		for range 2 {
			if got, err := Read(t.Context(), h, web+"/tool", o); string(got) != "tool" {
				t.Fatalf("got %q, %v", got, err)
			}
		}
		if sent.Load() != 1 {
			t.Errorf("%+v: downloaded %d times", o, sent.Load())
		}
	}
}

func TestAWrongDownloadIsNotCached(t *testing.T) {
	h := reader(t, "")
	web, _ := serve(t)
	_, err := Fetch(t.Context(), h, web+"/tool", Options{Hash: Sum("x").Hex})
	a, _ := Parse(h, web+"/tool", "")
	if left, _ := os.ReadDir(filepath.Dir(a.CachePath(h))); err == nil || len(left) > 0 {
		t.Errorf("error %v, and the cache holds %v", err, left)
	}
}

func TestDownloadsUseTheConfiguredProxy(t *testing.T) {
	web, _ := serve(t)
	proxy, _ := url.Parse(web)
	h := reader(t, fmt.Sprintf("{proxy_host: %s, proxy_port: %s}", proxy.Hostname(), proxy.Port()))
	empty := httptest.NewServer(http.NotFoundHandler())
	defer empty.Close()
	if got, err := Read(t.Context(), h, empty.URL+"/tool", Options{}); string(got) != "tool" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCachePathsStayInTheCache(t *testing.T) {
	h := reader(t, "")
	for _, text := range []string{"salt://../../x?saltenv=../..", "http://../../../x?/../../../y"} {
		a, err := Parse(h, text, "")
		if name := a.cacheName(); err != nil || !strings.Contains(name, "files/") || !filepath.IsLocal(name) {
			t.Errorf("%s is cached as %s (%v)", text, name, err)
		}
	}
}

func TestFirst(t *testing.T) {
	h := reader(t, "")
	web, _ := serve(t)
	absent := List{{Address: "salt://none"}, {Address: t.TempDir() + "/none"}, {Address: web + "/none"}}
	if _, _, err := absent.First(t.Context(), h, Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	address, o, err := append(absent, Candidate{web + "/tool", "abc"}).First(t.Context(), h, Options{})
	if address != web+"/tool" || o.Hash != "abc" || err != nil {
		t.Errorf("got %s, %+v, %v", address, o, err)
	}
	mirrors := List{{Address: web + "/broken"}, {Address: web + "/tool"}}
	if address, _, err := mirrors.First(t.Context(), h, o); address != web+"/tool" {
		t.Errorf("a failing mirror gave %q, %v", address, err)
	}
}

func TestFindDigest(t *testing.T) {
	a, b, weak := Sum("a").Hex, Sum("b").Hex, strings.Repeat("c", 32)
	for _, c := range []struct{ sums, entry, want string }{
		{a + "\r\n", "", a},
		{a + "  other\n" + weak + "  tool\n" + b + " *./tool\n", "", b},
		{"other " + a + "\n/opt/tool sha256=" + b, "", b},
		{"SHA256 (other) = " + a + "\nSHA256 (tool) = " + b, "", b},
		{" " + a + " 12 other\n " + b + " 34 tool\n", "", b},
		{a + " ./1/tool\n" + b + " ./2/tool\n", "./2/tool", b},
		{"<html>", "", ""},
	} {
		if got := FindDigest(c.sums, c.entry, "", "salt://dir/tool"); got.Hex != c.want {
			t.Errorf("%q gave %q", c.sums, got.Hex)
		}
	}
}
