package file

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/file/diff"
	"github.com/brine-cm/brine/internal/source"
)

// maxDiff is the size of the largest file whose changes are shown.
const maxDiff = 5 << 20

// content is what a file should hold. It is streamed, and fetched only when it is needed.
type content struct {
	open func() (io.ReadCloser, error)
	// isIn reports whether the file at path holds it already.
	isIn func(h host.Reader, path string) (bool, error)
}

func textContent(text string) content {
	return content{
		open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil },
		isIn: func(h host.Reader, path string) (bool, error) {
			held, err := fileContent(h, path).head(len(text) + 1)
			return string(held) == text, err
		},
	}
}

func hashedContent(open func() (io.ReadCloser, error), digest func() (source.Digest, error)) content {
	return content{open, func(h host.Reader, path string) (bool, error) {
		want, err := digest()
		if err != nil {
			return false, err
		}
		held, err := source.HashFile(h, path, want.Type)
		return held == want, err
	}}
}

func fileContent(h host.Reader, path string) content {
	return hashedContent(
		func() (io.ReadCloser, error) { return h.Open(path) },
		func() (source.Digest, error) { return source.HashFile(h, path, "sha256") })
}

func rootsContent(ctx context.Context, h decl.Reader, a source.Address) (content, error) {
	roots := h.Roots(a.SaltEnv)
	sum, err := roots.Hash(ctx, a.Path)
	return hashedContent(
		func() (io.ReadCloser, error) { return roots.Open(ctx, a.Path) },
		func() (source.Digest, error) { return source.Digest{Type: "sha256", Hex: sum}, nil }), a.Explain(err)
}

// downloadedContent downloads nothing for a file that has the expected hash.
func downloadedContent(ctx context.Context, h decl.Reader, address string, o source.Options) (content, error) {
	want, err := source.Expected(ctx, h, address, o)
	if err != nil {
		return content{}, err
	}
	o.Hash = want.Hex
	fetch := sync.OnceValues(func() (string, error) { return source.Fetch(ctx, h, address, o) })
	if want.Hex == "" {
		path, err := fetch()
		return fileContent(h.Reader, path), err
	}
	open := func() (io.ReadCloser, error) {
		path, err := fetch()
		if err != nil {
			return nil, err
		}
		return h.Open(path)
	}
	return hashedContent(open, func() (source.Digest, error) { return want, nil }), nil
}

// head returns at most limit bytes from the start.
func (c content) head(limit int) ([]byte, error) {
	stream, err := c.open()
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return io.ReadAll(io.LimitReader(stream, int64(limit)))
}

func (c content) use(consume func(io.Reader) error) error {
	stream, err := c.open()
	if err != nil {
		return err
	}
	defer stream.Close()
	return consume(stream)
}

// writeTo replaces the file at path atomically. A mount point, such as a
// container's /etc/hosts, and the kernel's own files can only be overwritten.
func (c content) writeTo(w host.Writer, path string, p perms) error {
	if !within("/proc", path) && !within("/sys", path) {
		err := c.use(func(r io.Reader) error { return w.WriteFile(path, r, p.attributes()) })
		if !errors.Is(err, syscall.EBUSY) {
			return err
		}
	}
	if err := p.enforce(w, path); err != nil {
		return err
	}
	return c.use(func(r io.Reader) error { return w.WriteInPlace(path, 0, r, true) })
}

// describeChange returns a diff, or says why there is none.
func describeChange(from, to content) (string, error) {
	before, err := from.head(maxDiff + 1)
	if err != nil {
		return "", err
	}
	after, err := to.head(maxDiff + 1)
	switch wasBinary, willBeBinary := isBinary(before), isBinary(after); {
	case err != nil:
		return "", err
	case wasBinary && willBeBinary:
		return "Replace binary file", nil
	case wasBinary:
		return "Replace binary file with text file", nil
	case willBeBinary:
		return "Replace text file with binary file", nil
	case max(len(before), len(after)) > maxDiff:
		return "Replace large file", nil
	}
	return diff.Text(string(before), string(after)), nil
}

// isBinary guesses from the start of a file: it has a NUL, or much of it is not UTF-8.
func isBinary(data []byte) bool {
	sample := data[:min(len(data), 512)]
	if bytes.IndexByte(sample, 0) >= 0 {
		return true
	}
	return !utf8.Valid(sample) && len(bytes.ToValidUTF8(sample, nil))*10 < len(sample)*7
}
