package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
)

// Options say how a source is fetched. The zero Options fetch it unchecked.
type Options struct {
	// SaltEnv is the environment of an address that names none. By default it is the job's.
	SaltEnv string
	// Hash is source_hash: a hash, or the address of a checksum file. HashName is source_hash_name.
	Hash, HashName string
	// Target is the path that the source is meant for, which a checksum file may list.
	Target string
	// RequireHash refuses a download that has no Hash, unless SkipVerify or UseETag is set.
	RequireHash bool
	// SkipVerify ignores Hash.
	SkipVerify bool
	// UseETag keeps the cached copy for as long as the server reports the same ETag.
	UseETag     bool
	InsecureTLS bool
}

// Fetch returns a file on this machine that holds the source, checked against
// o.Hash. The caller must not change it. A source that is not there gives fs.ErrNotExist.
func Fetch(ctx context.Context, h decl.Reader, address string, o Options) (localPath string, err error) {
	a, err := Parse(h, address, o.SaltEnv)
	if err != nil {
		return "", err
	}
	want, err := Expected(ctx, h, address, o)
	if err != nil {
		return "", err
	}
	switch a.Kind {
	case HTTP:
		return a.download(ctx, h, want, o)
	case Salt:
		localPath, err = h.Roots(a.SaltEnv).Locate(ctx, a.Path)
	case Local:
		localPath, err = a.Path, a.checkLocal(h)
	}
	if err == nil && want.Hex != "" && !want.Describes(h.Reader, localPath) {
		err = fmt.Errorf("its %s checksum is not %s", want.Type, want.Hex)
	}
	if err != nil {
		return "", a.Explain(err)
	}
	return localPath, nil
}

// Open is Fetch for a caller that wants to stream the content.
func Open(ctx context.Context, h decl.Reader, address string, o Options) (io.ReadCloser, error) {
	if a, err := Parse(h, address, o.SaltEnv); err == nil && a.Kind == Salt && o.Hash == "" {
		file, err := h.Roots(a.SaltEnv).Open(ctx, a.Path)
		return file, a.Explain(err)
	}
	path, err := Fetch(ctx, h, address, o)
	if err != nil {
		return nil, err
	}
	return h.Open(path)
}

// Read is Fetch for a caller that wants the content, of at most decl.MaxRead bytes.
func Read(ctx context.Context, h decl.Reader, address string, o Options) ([]byte, error) {
	file, err := Open(ctx, h, address, o)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return decl.ReadWhole(file)
}

func (a Address) checkLocal(h decl.Reader) error {
	info, err := h.Stat(a.Path)
	if err == nil && info.IsDir() {
		return errors.New("it is a directory")
	}
	return err
}

// Explain names the source in an error that came from reading it. It keeps nil.
func (a Address) Explain(err error) error {
	switch {
	case err == nil:
		return nil
	case !host.IsAbsent(err) || a.Kind == HTTP:
		return fmt.Errorf("Unable to fetch %s: %w", a, err)
	case a.Kind == Salt:
		return notFound(fmt.Sprintf("Source file %s not found in saltenv '%s'", a, a.SaltEnv))
	}
	return notFound(fmt.Sprintf("Local file source %s does not exist", a.Path))
}

type notFound string

func (e notFound) Error() string { return string(e) }
func (notFound) Unwrap() error   { return fs.ErrNotExist }

func (a Address) download(ctx context.Context, h decl.Reader, want Digest, o Options) (string, error) {
	if o.RequireHash && want.Hex == "" && !o.SkipVerify && !o.UseETag {
		return "", fmt.Errorf("Unable to verify upstream hash of source file %s: give source_hash, or set skip_verify or use_etag", a)
	}
	cache, name := h.Cache(h.Config.CacheDir), a.cacheName()
	path := cache.Path(name)
	if want.Hex != "" && want.Describes(h.Reader, path) {
		return path, nil
	}
	request := host.Download{URL: a.url, Proxy: Proxy(h, a.url), InsecureTLS: o.InsecureTLS}
	if o.UseETag && want.Hex == "" && h.Exists(path) {
		etag, _ := h.ReadFile(path + etagSuffix)
		request.ETag = string(etag)
	}
	err := h.Get(ctx, request, func(body io.Reader, etag string) error {
		// The old tag goes first, so that it never vouches for other content.
		if err := cache.Remove(name + etagSuffix); err != nil {
			return err
		}
		if err := cache.Put(name, want.Verify(body)); err != nil || !o.UseETag || etag == "" {
			return err
		}
		return cache.Put(name+etagSuffix, strings.NewReader(etag))
	})
	if err != nil && (request.ETag == "" || !errors.Is(err, host.ErrNotModified)) {
		return "", a.Explain(err)
	}
	return path, nil
}

// Proxy returns the proxy that the minion's configuration gives for an address, or nil.
func Proxy(h decl.Reader, target *url.URL) *url.URL {
	c := h.Config
	if c.ProxyHost == "" || c.ProxyPort == 0 || slices.Contains(c.NoProxy, target.Hostname()) {
		return nil
	}
	proxy := &url.URL{Scheme: "http", Host: net.JoinHostPort(c.ProxyHost, strconv.Itoa(c.ProxyPort))}
	if c.ProxyUsername != "" {
		proxy.User = url.UserPassword(c.ProxyUsername, c.ProxyPassword)
	}
	return proxy
}
