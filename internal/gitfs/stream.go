package gitfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
)

// stream is a session over SSH or with git's own daemon. go-git's cannot be cancelled while they connect.
type stream struct {
	in    io.Reader
	out   io.Writer
	close func() error
	// complaint returns what the other end said before it hung up.
	complaint func() string
	asked     bool
}

func (o origin) address(usualPort int) string {
	return net.JoinHostPort(strings.Trim(o.Host, "[]"), strconv.Itoa(cmp.Or(o.Port, usualPort)))
}

// dialFor returns a connection that is closed when ctx ends.
func dialFor(ctx context.Context, address string) (_ net.Conn, hangUp func() error, _ error) {
	conn, err := dial(ctx, "tcp", address)
	if err != nil {
		return nil, nil, err
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	return conn, func() error { stop(); return conn.Close() }, nil
}

func (r *remote) connectDaemon(ctx context.Context) (session, error) {
	conn, hangUp, err := dialFor(ctx, r.origin.address(9418))
	if err != nil {
		return nil, err
	}
	if err := pktline.NewEncoder(conn).Encodef("git-upload-pack %s\x00host=%s\x00", r.origin.Path, r.origin.Host); err != nil {
		return nil, errors.Join(err, hangUp())
	}
	return &stream{in: conn, out: conn, close: hangUp, complaint: func() string { return "" }}, nil
}

func (s *stream) AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error) {
	refs := packp.NewAdvRefs()
	err := refs.Decode(s.in)
	if errors.Is(err, packp.ErrEmptyInput) {
		err = errors.New(cmp.Or(s.complaint(), "the server hung up"))
	}
	return refs, err
}

func (s *stream) UploadPack(_ context.Context, request *packp.UploadPackRequest) (*packp.UploadPackResponse, error) {
	s.asked = true
	err := errors.Join(request.UploadRequest.Encode(s.out), request.UploadHaves.Encode(s.out, false), pktline.NewEncoder(s.out).EncodeString("done\n"))
	if err != nil {
		return nil, err
	}
	response := packp.NewUploadPackResponse(request)
	return response, response.Decode(io.NopCloser(s.in))
}

func (s *stream) Close() error {
	if !s.asked {
		_ = pktline.NewEncoder(s.out).Flush() // so that the server logs no fault
	}
	return s.close()
}
