package archive

import (
	"archive/zip"
	"compress/bzip2"
	"compress/flate"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/brine-cm/brine/internal/host"
)

const (
	zipEncrypted      = 1 << 0
	zipDataDescriptor = 1 << 3
	zipBzip2          = 12
	zipFromUnix       = 3
	zipFromMacOS      = 19
)

func walkZip(content io.ReadSeeker, password string, visit func(member) error) error {
	size, err := content.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	members, err := zip.NewReader(content.(io.ReaderAt), size)
	if err != nil {
		return err
	}
	for _, f := range members.File {
		m := member{
			entry: entry{Name: f.Name, Type: f.Mode() & (fs.ModeDir | fs.ModeSymlink), Encrypted: f.Flags&zipEncrypted != 0},
			size:  int64(f.UncompressedSize64), modified: f.Modified,
			open: func() (io.Reader, error) { return openZipped(f, password) },
		}
		if system, mode := f.CreatorVersion>>8, f.ExternalAttrs>>16; (system == zipFromUnix || system == zipFromMacOS) && mode&0o777 != 0 {
			m.perm = new(host.Perm(mode & 0o777))
		}
		if err := visit(m); err != nil {
			return err
		}
	}
	return nil
}

func openZipped(f *zip.File, password string) (io.Reader, error) {
	content, err := f.OpenRaw()
	if err != nil {
		return nil, err
	}
	if f.Method != zip.Store && f.Method != zip.Deflate && f.Method != zipBzip2 {
		return nil, fmt.Errorf("its compression or encryption (method %d) is not supported", f.Method)
	}
	if f.Flags&zipEncrypted != 0 {
		if content, err = decrypt(f, content, password); err != nil {
			return nil, err
		}
	}
	switch f.Method {
	case zip.Deflate:
		content = flate.NewReader(content)
	case zipBzip2:
		content = bzip2.NewReader(content)
	}
	return &checked{content: io.LimitReader(content, int64(f.UncompressedSize64)), want: f.CRC32}, nil
}

// checked fails at its end unless the content had the right CRC.
type checked struct {
	content   io.Reader
	sum, want uint32
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.content.Read(p)
	if c.sum = crc32.Update(c.sum, crc32.IEEETable, p[:n]); err == io.EOF && c.sum != c.want {
		return n, zip.ErrChecksum
	}
	return n, err
}

// zipCrypto is the traditional cipher, from section 6.1 of PKWARE's APPNOTE.
type zipCrypto struct {
	content io.Reader
	keys    [3]uint32
}

func decrypt(f *zip.File, content io.Reader, password string) (io.Reader, error) {
	z := &zipCrypto{content, [3]uint32{0x12345678, 0x23456789, 0x34567890}}
	for _, c := range []byte(password) {
		z.update(c)
	}
	var header [12]byte
	if _, err := io.ReadFull(z, header[:]); err != nil {
		return nil, err
	}
	want := byte(f.CRC32 >> 24)
	if f.Flags&zipDataDescriptor != 0 {
		want = byte(f.ModifiedTime >> 8)
	}
	if header[11] != want {
		return nil, errors.New("the password is wrong")
	}
	return z, nil
}

func (z *zipCrypto) update(c byte) {
	step := func(sum uint32, c byte) uint32 { return crc32.IEEETable[byte(sum)^c] ^ sum>>8 }
	z.keys[0] = step(z.keys[0], c)
	z.keys[1] = (z.keys[1]+z.keys[0]&0xff)*134775813 + 1
	z.keys[2] = step(z.keys[2], byte(z.keys[1]>>24))
}

func (z *zipCrypto) Read(p []byte) (int, error) {
	n, err := z.content.Read(p)
	for i := range n {
		key := z.keys[2] | 2
		p[i] ^= byte(key * (key ^ 1) >> 8)
		z.update(p[i])
	}
	return n, err
}
