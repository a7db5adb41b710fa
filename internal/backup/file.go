package backup

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/brine-cm/brine/internal/sqldb"
)

// A file is the line "Brine backup 1", one zstd stream, and the SHA-256 of both. The stream holds
// the Header as a text cell of JSON, and then each table's rows in the header's order, and an end tag after each table.
const (
	magic     = "Brine backup "
	firstLine = magic + "%d\n"
	layout    = 1
	maxCell   = 1 << 30 // neither database stores more
)

// A cell is a tag, and for all but the first four a varint: the number itself, or the count of the bytes that follow.
const (
	tagEnd byte = iota
	tagNull
	tagFalse
	tagTrue
	tagInteger
	tagReal
	tagText
	tagBytes
)

// Header describes a backup. Its JSON names are a stored format.
type Header struct {
	Release   string    `json:"release"`
	Taken     time.Time `json:"taken"`
	Migration int64     `json:"migration"`
	// Fingerprint is that of the cluster key, and ClusterKey is its file, if that is included.
	Fingerprint string        `json:"fingerprint"`
	ClusterKey  []byte        `json:"cluster_key,omitempty"`
	Tables      []sqldb.Table `json:"tables"`
}

var errDamaged = errors.New("it is damaged or cut short; use another backup")

func encode(w io.Writer, header Header, from sqldb.Source) error {
	sum := sha256.New()
	summed := io.MultiWriter(w, sum)
	described, err1 := json.Marshal(header)
	_, err2 := fmt.Fprintf(summed, firstLine, layout)
	stream, err3 := zstd.NewWriter(summed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	if _, err := stream.Write(appendCell(nil, string(described))); err != nil {
		return err
	}
	var encoded []byte
	for _, table := range header.Tables {
		for row, err := range from.Rows(table) {
			if err != nil {
				return fmt.Errorf("reading the table %s: %w", table.Name, err)
			}
			encoded = encoded[:0]
			for _, cell := range row {
				encoded = appendCell(encoded, cell)
			}
			if _, err := stream.Write(encoded); err != nil {
				return err
			}
		}
		if _, err := stream.Write([]byte{tagEnd}); err != nil {
			return err
		}
	}
	if err := stream.Close(); err != nil {
		return err
	}
	_, err := w.Write(sum.Sum(nil))
	return err
}

func appendCell(to []byte, cell any) []byte {
	switch cell := cell.(type) {
	case bool:
		if cell {
			return append(to, tagTrue)
		}
		return append(to, tagFalse)
	case int64:
		return binary.AppendVarint(append(to, tagInteger), cell)
	case float64:
		return binary.AppendVarint(append(to, tagReal), int64(math.Float64bits(cell)))
	case string:
		return append(binary.AppendVarint(append(to, tagText), int64(len(cell))), cell...)
	case []byte:
		return append(binary.AppendVarint(append(to, tagBytes), int64(len(cell))), cell...)
	}
	return append(to, tagNull) // a sqldb.Source gives no other type
}

// decoder is a sqldb.Source whose tables can be read once, in order.
type decoder struct {
	Header
	stream *zstd.Decoder
	cells  *bufio.Reader
}

// decode checks the whole file's sum before it reads anything but the first line.
func decode(file io.ReaderAt, size int64) (*decoder, error) {
	var stated int
	start := make([]byte, 32)
	n, err := file.ReadAt(start, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if _, err := fmt.Sscanf(string(start[:n]), firstLine, &stated); err != nil {
		return nil, errors.New("it is not a backup of Brine's, or its start is damaged")
	} else if stated > layout {
		return nil, fmt.Errorf("its format is %d, and this release reads up to %d; upgrade Brine", stated, layout)
	}
	from, to := int64(len(fmt.Sprintf(firstLine, layout))), size-sha256.Size
	if to < from {
		return nil, errDamaged
	}
	sum, stored := sha256.New(), make([]byte, sha256.Size)
	_, err1 := io.Copy(sum, io.NewSectionReader(file, 0, to))
	_, err2 := io.ReadFull(io.NewSectionReader(file, to, sha256.Size), stored)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	} else if !bytes.Equal(sum.Sum(nil), stored) {
		return nil, errDamaged
	}
	d := &decoder{}
	if d.stream, err = zstd.NewReader(io.NewSectionReader(file, from, to-from), zstd.WithDecoderConcurrency(1)); err != nil {
		return nil, err
	}
	d.cells = bufio.NewReader(d.stream)
	cell, err := d.cell()
	if described, _ := cell.(string); err != nil || json.Unmarshal([]byte(described), &d.Header) != nil {
		d.stream.Close()
		return nil, errDamaged
	}
	return d, nil
}

func (d *decoder) Tables() []sqldb.Table { return d.Header.Tables }

func (d *decoder) Rows(table sqldb.Table) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		for {
			next, err := d.cells.Peek(1)
			if err == nil && next[0] == tagEnd {
				_, _ = d.cells.Discard(1) // it is in the buffer
				return
			}
			row := make([]any, len(table.Columns))
			for i := 0; i < len(row) && err == nil; i++ {
				row[i], err = d.cell()
			}
			if err != nil || len(row) == 0 {
				yield(nil, errDamaged)
				return
			}
			if !yield(row, nil) {
				return
			}
		}
	}
}

func (d *decoder) cell() (any, error) {
	tag, err := d.cells.ReadByte()
	switch {
	case err != nil || tag == tagNull:
		return nil, err
	case tag == tagFalse || tag == tagTrue:
		return tag == tagTrue, nil
	case tag == tagEnd || tag > tagBytes:
		return nil, errDamaged
	}
	number, err := binary.ReadVarint(d.cells)
	switch {
	case err != nil || tag == tagInteger:
		return number, err
	case tag == tagReal:
		return math.Float64frombits(uint64(number)), nil
	case number < 0 || number > maxCell:
		return nil, errDamaged
	}
	content := make([]byte, number)
	if _, err = io.ReadFull(d.cells, content); tag == tagText {
		return string(content), err
	}
	return content, err
}
