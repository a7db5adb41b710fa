package hashutil

import (
	"bytes"
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

var encode = decl.Query[textArgs, string]{
	Name:   "hashutil.base64_b64encode",
	Doc:    "Encode a text as base64, on one line.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a textArgs) (string, error) {
		return base64.StdEncoding.EncodeToString([]byte(a.Text)), nil
	},
}

var encodeLines = decl.Query[textArgs, string]{
	Name:   "hashutil.base64_encodestring",
	Doc:    "Encode a text as base64, in lines of 76 characters.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a textArgs) (string, error) {
		return inLines([]byte(a.Text)), nil
	},
}

type encodeFileArgs struct {
	Path string `arg:"fname,required" doc:"The file."`
}

var encodeFile = decl.Query[encodeFileArgs, string]{
	Name: "hashutil.base64_encodefile",
	Doc:  "Encode a file as base64, in lines of 76 characters.",
	Run: func(_ context.Context, h decl.Reader, a encodeFileArgs) (string, error) {
		content, err := h.ReadFile(a.Path)
		return inLines(content), err
	},
}

func inLines(data []byte) string {
	const bytesPerLine = 57
	var lines []byte
	for chunk := range slices.Chunk(data, bytesPerLine) {
		lines = append(base64.StdEncoding.AppendEncode(lines, chunk), '\n')
	}
	return string(lines)
}

func (a textArgs) decoded() ([]byte, error) {
	return base64.StdEncoding.DecodeString(strings.Join(strings.Fields(a.Text), ""))
}

var decode = decl.Query[textArgs, value.Value]{
	Name:   "hashutil.base64_b64decode",
	Doc:    "Decode base64 to text, or to bytes if it is not UTF-8.",
	Traits: decl.Traits{Tracked: true, Aliases: []string{"hashutil.base64_decodestring"}},
	Run: func(_ context.Context, _ decl.Reader, a textArgs) (value.Value, error) {
		data, err := a.decoded()
		if !utf8.Valid(data) {
			return value.Bytes(data), err
		}
		return value.String(data), err
	},
}

type decodeFileArgs struct {
	textArgs
	Path string `arg:"outfile,required" doc:"The file to write."`
}

var decodeFile = decl.Action[decodeFileArgs, bool]{
	Name: "hashutil.base64_decodefile",
	Doc:  "Decode base64 into a file.",
	Run: func(_ context.Context, w decl.Writer, a decodeFileArgs) (bool, error) {
		data, err := a.decoded()
		if err != nil {
			return false, err
		}
		return true, w.WriteFile(w.Followed(a.Path), bytes.NewReader(data), host.Attributes{})
	},
}
