package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/wire"
)

// A job's file is this line, then entries: a length and a CRC-32, each 4 bytes big-endian, and a Record.
const (
	magic      = "brine journal 1\n"
	headerSize = 8
)

// ErrDamaged says that a file in the journal is not one that this release can read.
var ErrDamaged = errors.New("is damaged, or is from a newer release")

// Run is a job that this process holds.
type Run struct {
	Key     Key
	file    *os.File
	durable bool
}

// Inherit takes up a job from the descriptor that the parent process passed on.
func Inherit(file *os.File) (*Run, *Record, error) {
	record, _, err := readRecord(file)
	if err != nil {
		return nil, nil, err
	}
	key, err := NewKey(record.GetLedger(), record.GetJob().GetJid())
	return &Run{key, file, record.GetDeliver()}, record, err
}

// File is the descriptor to pass to a child, which then holds the job too.
func (r *Run) File() *os.File { return r.file }

// Close lets go of the job.
func (r *Run) Close() { r.file.Close() }

// Note adds facts that need not survive a loss of power.
func (r *Run) Note(facts *Record) error { return r.write("", facts, false) }

// Start returns once it is on disk that the job has started.
func (r *Run) Start() error { return r.write("", &Record{Started: true}, true) }

// Finish returns once the result is on disk.
func (r *Run) Finish(result *wire.Result) error { return r.write("", &Record{Result: result}, true) }

func (r *Run) write(prefix string, entry *Record, sync bool) error {
	body, err := proto.Marshal(entry)
	if err != nil {
		return err
	}
	data := binary.BigEndian.AppendUint32([]byte(prefix), uint32(len(body)))
	data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(body))
	if written, err := r.file.Write(append(data, body...)); err != nil {
		// Half an entry, as a full disk leaves, would hide every later one.
		if info, statErr := r.file.Stat(); statErr == nil {
			_ = r.file.Truncate(info.Size() - int64(written))
		}
		return err
	}
	if sync && r.durable {
		return r.file.Sync()
	}
	return nil
}

// readRecord also returns how many bytes of the file are whole entries.
func readRecord(file *os.File) (*Record, int64, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, 0, err
	}
	data := make([]byte, info.Size())
	size, err := file.ReadAt(data, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, err
	}
	record, whole := parseRecord(data[:size])
	if record.GetJob() == nil {
		return nil, 0, fmt.Errorf("%s %w", file.Name(), ErrDamaged)
	}
	return record, int64(whole), nil
}

func parseRecord(data []byte) (_ *Record, whole int) {
	rest, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok {
		return nil, 0
	}
	record := &Record{}
	for len(rest) >= headerSize {
		size, sum := int64(binary.BigEndian.Uint32(rest)), binary.BigEndian.Uint32(rest[4:])
		if size == 0 || size > int64(len(rest)-headerSize) {
			break
		}
		body := rest[headerSize : headerSize+size]
		if crc32.ChecksumIEEE(body) != sum || (proto.UnmarshalOptions{Merge: true}).Unmarshal(body, record) != nil {
			break
		}
		rest = rest[headerSize+size:]
	}
	return record, len(data) - len(rest)
}
