package cp

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// maxChunk is the most bytes that one chunk may unpack to.
const maxChunk = 64 << 20

type recvArgs struct {
	Files *value.Map `arg:"files,required" doc:"The content of each file, by its path on the sender."`
	Dest  string     `arg:"dest,required" doc:"The file or directory that receives them."`
}

var recv = decl.Action[recvArgs, value.Value]{
	Name: "cp.recv",
	Doc:  "Write the files that salt-cp sent.",
	Run: func(_ context.Context, w decl.Writer, a recvArgs) (value.Value, error) {
		written := value.NewMap()
		for name, v := range a.Files.Fields() {
			content := value.Str(v)
			if raw, ok := v.(value.Bytes); ok {
				content = string(raw)
			}
			dest := destination(w.Writer.Reader, a.Dest, name)
			stored, err := store(w, dest, false, strings.NewReader(content), host.Attributes{})
			if err != nil {
				return nil, err
			} else if !value.Truthy(stored) {
				return value.String("Destination unavailable"), nil
			}
			written.Set(dest, value.Bool(true))
		}
		return written, nil
	},
}

type recvChunkedArgs struct {
	Dest       string           `arg:"dest,required" doc:"The file that receives the chunk."`
	Chunk      decl.Opt[string] `arg:"chunk,required" doc:"The bytes, in base64. With None, dest becomes a directory."`
	Append     bool             `arg:"append" doc:"Add to the file instead of replacing it."`
	Compressed bool             `arg:"compressed" default:"true" doc:"The bytes are packed with gzip."`
	Mode       decl.Opt[int]    `arg:"mode" doc:"The file's st_mode, as a number."`
}

var recvChunked = decl.Action[recvChunkedArgs, bool]{
	Name: "cp.recv_chunked",
	Doc:  "Write one chunk that salt-cp --chunked sent.",
	Run: func(_ context.Context, w decl.Writer, a recvChunkedArgs) (bool, error) {
		if !a.Chunk.Set {
			return true, w.MkdirAll(a.Dest, 0o777)
		}
		data, err := a.unpack()
		if err != nil {
			return false, fmt.Errorf("the chunk for %s is damaged: %w", filepath.Base(a.Dest), err)
		}
		if a.Append {
			return true, w.Append(a.Dest, data)
		}
		var attrs host.Attributes
		if a.Mode.Set {
			attrs.Perm = new(host.Perm(a.Mode.Value & 0o7777))
		}
		_, err = store(w, a.Dest, true, bytes.NewReader(data), attrs)
		return true, err
	},
}

func (a recvChunkedArgs) unpack() (_ []byte, err error) {
	stream := base64.NewDecoder(base64.StdEncoding, strings.NewReader(a.Chunk.Value))
	if a.Compressed {
		if stream, err = gzip.NewReader(stream); err != nil {
			return nil, err
		}
	}
	data, err := io.ReadAll(io.LimitReader(stream, maxChunk+1))
	if len(data) > maxChunk {
		return nil, fmt.Errorf("it is larger than %d MiB", maxChunk>>20)
	}
	return data, err
}
