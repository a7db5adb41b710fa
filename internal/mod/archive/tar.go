package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"github.com/brine-cm/brine/internal/host"
)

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
