package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/program"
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

// decompress goes by the content, since names lie.
func decompress(content io.Reader) (io.ReadCloser, error) {
	buffered := bufio.NewReaderSize(content, 64<<10)
	head, _ := buffered.Peek(262)
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	var plain io.Reader = buffered
	var err error
	switch {
	case len(head) == 0:
		err = errors.New("it is empty")
	case len(head) == 262 && string(head[257:]) == "ustar":
	case starts("\x1f\x8b"):
		return gzip.NewReader(buffered)
	case starts("BZh"):
		plain = bzip2.NewReader(buffered)
	case starts("\xfd7zXZ\x00"):
		plain, err = xz.NewReader(buffered)
	case starts("\x5d\x00\x00"):
		plain, err = lzma.NewReader(buffered)
	case starts("\x28\xb5\x2f\xfd"), starts("\x50\x2a\x4d\x18"):
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(plain), err
}

func walkTar(content io.Reader, visit func(member) error) error {
	plain, err := decompress(content)
	if err != nil {
		return err
	}
	defer plain.Close()
	for members := tar.NewReader(plain); ; {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			// The checksum follows the padding. What else follows is ignored, as tar does.
			if _, err = io.CopyN(io.Discard, plain, 1<<20); errors.Is(err, io.EOF) || errors.Is(err, gzip.ErrHeader) {
				return nil
			}
			return err
		}
		if err != nil {
			return err
		}
		m := member{
			entry: entry{Name: header.Name, Type: header.FileInfo().Mode().Type()},
			size:  header.Size, perm: new(host.Perm(header.Mode & 0o7777)), modified: header.ModTime, tar: header,
			open: func() (io.Reader, error) { return members, nil },
		}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader, 'V': // a comment, or a volume's label
			continue
		case tar.TypeLink:
			m.HardLink = header.Linkname
		case tar.TypeSymlink:
			m.open = func() (io.Reader, error) { return strings.NewReader(header.Linkname), nil }
		}
		if err := visit(m); err != nil {
			return err
		}
	}
}

func rarProgram(h host.Reader) string {
	if _, err := h.LookPath("rar"); err == nil {
		return "rar"
	}
	return "unrar"
}

// walkRar only lists: its members cannot be opened.
func walkRar(ctx context.Context, h host.Reader, path string, visit func(member) error) error {
	rar := rarProgram(h)
	exit, err := h.Probe(ctx, host.Command{Args: []string{rar, "lt", "-p-", "--", path}})
	if err = errors.Join(err, exit.Failure(rar)); err != nil {
		return err
	}
	var members []member
	for _, line := range program.Lines(exit.Stdout) {
		key, text, _ := strings.Cut(strings.TrimLeft(line, " "), ": ")
		if key == "Name" {
			members = append(members, member{entry: entry{Name: text}})
		}
		if len(members) == 0 {
			continue
		}
		switch m := &members[len(members)-1]; {
		case key == "Size":
			_, _ = fmt.Sscan(text, &m.size) // it may be unknown
		case key == "Type" && text == "Directory":
			m.Type = fs.ModeDir
		case key == "Type" && strings.Contains(text, "symbolic link"):
			m.Type = fs.ModeSymlink
		case key == "Target" && m.Type == 0:
			m.HardLink = text
		}
	}
	for _, m := range members {
		if err := visit(m); err != nil {
			return err
		}
	}
	return nil
}
