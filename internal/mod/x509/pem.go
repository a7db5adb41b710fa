package x509

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

func pemText(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// pemEntries reads PEM whose line breaks may have been lost or escaped, as happens in YAML and the mine.
func pemEntries(text string) (entries []*pem.Block) {
	for _, entry := range strings.Split(strings.ReplaceAll(text, `\n`, "\n"), "-----BEGIN ")[1:] {
		kind, rest, _ := strings.Cut(entry, "-----")
		body, _, closed := strings.Cut(rest, "-----END "+kind+"-----")
		block, words := &pem.Block{Type: kind, Headers: map[string]string{}}, strings.Fields(body)
		for len(words) > 1 && strings.HasSuffix(words[0], ":") {
			block.Headers[strings.TrimSuffix(words[0], ":")], words = words[1], words[2:]
		}
		var err error
		if block.Bytes, err = base64.StdEncoding.DecodeString(strings.Join(words, "")); closed && err == nil {
			entries = append(entries, block)
		}
	}
	return entries
}

// tidyPEM returns the well-formed entries of a type, or of any type, in a text or a file.
func tidyPEM(h host.Reader, text reference, kind string) ([]string, error) {
	return load(h, "text", text, func(data []byte) (entries []string, err error) {
		all := pemEntries(string(data))
		if len(all) != strings.Count(string(data), "-----BEGIN ") {
			return nil, errors.New("a PEM entry is cut short, or is not base64")
		}
		for _, block := range all {
			if kind == "" || block.Type == kind || kind == "PRIVATE KEY" && strings.HasSuffix(block.Type, kind) {
				entries = append(entries, string(pem.EncodeToMemory(block)))
			}
		}
		if len(entries) == 0 {
			return nil, errors.New(strings.TrimSpace("it holds no PEM entry " + kind))
		}
		return entries, nil
	})
}

func firstPEM(h host.Reader, text reference, kind string) (string, error) {
	entries, err := tidyPEM(h, text, kind)
	if err != nil {
		return "", err
	}
	return entries[0], nil
}

func holdsKey(text string) bool { return strings.Contains(text, "PRIVATE KEY-----") }

type pemEntryArgs struct {
	Text reference `arg:"text,required" doc:"The PEM text, or a file that holds it."`
	Type string    `arg:"pem_type" doc:"The type of entry, such as CERTIFICATE."`
}

var getPEMEntry = decl.Query[pemEntryArgs, string]{
	Name: "x509.get_pem_entry",
	Doc:  "Return the first PEM entry, with its line breaks mended.",
	Run: func(_ context.Context, h decl.Reader, a pemEntryArgs) (string, error) {
		return firstPEM(h.Reader, a.Text, a.Type)
	},
}

type globArgs struct {
	Pattern string `arg:"glob_path,required" doc:"A glob of files."`
}

// each maps the matching files to what read finds in them, and leaves out those that hold something else.
func (a globArgs) each(h host.Reader, read func(reference) (value.Value, error)) (*value.Map, error) {
	paths, err := h.Glob(a.Pattern)
	found := value.NewMap()
	for _, path := range paths {
		if v, err := read(reference(path)); err == nil {
			found.Set(path, v)
		}
	}
	return found, err
}

var getPEMEntries = decl.Query[globArgs, *value.Map]{
	Name: "x509.get_pem_entries",
	Doc:  "Return the first PEM entry of each matching file.",
	Run: func(_ context.Context, h decl.Reader, a globArgs) (*value.Map, error) {
		return a.each(h.Reader, func(path reference) (value.Value, error) {
			entry, err := firstPEM(h.Reader, path, "")
			return value.String(entry), err
		})
	},
}

type writePEMArgs struct {
	Text      reference `arg:"text,required" doc:"The PEM text."`
	Path      string    `arg:"path,required" doc:"The file to write."`
	Overwrite bool      `arg:"overwrite" default:"true" doc:"If false, a certificate keeps the key and DH parameters that are in the file."`
	Type      string    `arg:"pem_type" doc:"The type of entry to write."`
}

var writePEM = decl.Action[writePEMArgs, string]{
	Name: "x509.write_pem",
	Doc:  "Write a PEM entry, with its line breaks mended.",
	Run: func(_ context.Context, w decl.Writer, a writePEMArgs) (string, error) {
		text, err := firstPEM(w.Writer.Reader, a.Text, a.Type)
		if err != nil {
			return "", err
		}
		if !a.Overwrite && a.Type == "CERTIFICATE" {
			key, _ := tidyPEM(w.Writer.Reader, reference(a.Path), "PRIVATE KEY")
			parameters, _ := tidyPEM(w.Writer.Reader, reference(a.Path), "DH PARAMETERS")
			text = strings.Join(slices.Concat(key, []string{text}, parameters), "")
		}
		return "PEM written to " + a.Path, writeFile(w.Writer, a.Path, text, holdsKey(text))
	},
}

type pemManagedArgs struct {
	Name string     `arg:"name,required" doc:"The file."`
	Text reference  `arg:"text,required" doc:"The PEM text."`
	Rest *value.Map `arg:"**" doc:"Arguments of file.managed."`
}

var pemManaged = decl.State[pemManagedArgs]{
	Name: "x509.pem_managed",
	Doc:  "Ensure that a file holds the given PEM entries, well formed.",
	Plan: func(ctx context.Context, h decl.Reader, a pemManagedArgs) (decl.Plan, error) {
		entries, err := tidyPEM(h.Reader, a.Text, "")
		if err != nil {
			return decl.Plan{}, err
		}
		text := strings.Join(entries, "")
		file, err := openManaged(h, a.Name, a.Rest)
		if err != nil {
			return decl.Plan{}, err
		}
		warnUnknown(h, file.others)
		file.args.Set("contents", value.String(text))
		if holdsKey(text) && !file.exists {
			file.defaultMode("0400")
		}
		if holdsKey(text) || holdsKey(string(file.content)) {
			file.args.Set("show_changes", value.Bool(false))
		}
		return file.delegate(ctx, h, "")
	},
}

// encode wraps DER in the given encoding.
func encode(kind string, der []byte, encoding string) (string, error) {
	if encoding == "der" {
		return string(der), nil
	}
	return pemText(kind, der), checkEncoding(encoding)
}

func checkEncoding(encoding string, more ...string) error {
	if known := append([]string{"pem", "der"}, more...); !slices.Contains(known, encoding) {
		return fmt.Errorf("the encoding '%s' is not supported: use one of %s", encoding, strings.Join(known, ", "))
	}
	return nil
}

type outputArgs struct {
	Path string `arg:"path" doc:"A file to write instead of returning the result."`
	Raw  bool   `arg:"raw" doc:"Return bytes, and not text or base64."`
	Text bool   `arg:"text" doc:"From the older module: return the result, as happens without path."`
}

func (a outputArgs) deliver(w host.Writer, what, content string, private bool) (value.Value, error) {
	isPEM := strings.HasPrefix(content, "-----BEGIN")
	switch {
	case a.Path != "" && isPEM:
		return value.String("PEM written to " + a.Path), writeFile(w, a.Path, content, private)
	case a.Path != "":
		return value.String(what + " written to " + a.Path), writeFile(w, a.Path, content, private)
	case a.Raw:
		return value.Bytes(content), nil
	case isPEM:
		return value.String(content), nil
	}
	return value.String(base64.StdEncoding.EncodeToString([]byte(content))), nil
}

func writeFile(w host.Writer, path, content string, private bool) error {
	var attributes host.Attributes
	if private {
		attributes.Perm = new(host.Perm(0o600))
	}
	return w.WriteFile(w.Followed(path), strings.NewReader(content), attributes)
}
