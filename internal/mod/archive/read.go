package archive

import (
	"archive/tar"
	"context"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/brine-cm/brine/internal/host"
)

const (
	maxEntries   = 1_000_000
	maxNameBytes = 4096
	maxBytes     = 128 << 30
)

// entry is what a listing keeps of an archive's member.
type entry struct {
	Name      string
	Type      fs.FileMode // only the type bits
	HardLink  string      // the member that it is another name for
	Encrypted bool
}

// member is an entry with what it takes to unpack it.
type member struct {
	entry
	size     int64
	perm     *host.Perm // nil if the archive does not say
	modified time.Time
	tar      *tar.Header
	// open yields a file's content, or the target of a symbolic link.
	open func() (io.Reader, error)
}

// file is an archive on this machine.
type file struct {
	path     string
	format   format
	password string
}

// walk visits the members in order, up to the limits.
func (f file) walk(ctx context.Context, h host.Reader, visit func(member) error) error {
	var entries, size int64
	limited := func(m member) error {
		entries++
		switch {
		case entries > maxEntries:
			return fmt.Errorf("it has more than %d entries, which is the limit", maxEntries)
		case m.size < 0 || m.size > maxBytes-size:
			return fmt.Errorf("it unpacks to more than %d GiB, which is the limit", maxBytes>>30)
		case max(len(m.Name), len(m.HardLink)) > maxNameBytes:
			return fmt.Errorf("it has a name of more than %d bytes, which is the limit", maxNameBytes)
		case ctx.Err() != nil:
			return context.Cause(ctx)
		}
		size += m.size
		return visit(m)
	}
	if f.format == rarFormat {
		return walkRar(ctx, h, f.path, limited)
	}
	content, err := h.Open(f.path)
	if err != nil {
		return err
	}
	defer content.Close()
	if f.format == zipFormat {
		return walkZip(content, f.password, limited)
	}
	return walkTar(content, limited)
}

func (f file) list(ctx context.Context, h host.Reader) (entries listing, err error) {
	err = f.walk(ctx, h, func(m member) error {
		entries = append(entries, m.entry)
		return nil
	})
	return entries, err
}
