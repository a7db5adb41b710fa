package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/file/diff"
	"github.com/brine-cm/brine/internal/mod/file/edit"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

// snippetArgs name files whose text goes into the managed one.
type snippetArgs struct {
	Source       source.List `arg:"source" doc:"A file that holds the text. Of a list, the first that exists."`
	SourceHash   optional    `arg:"source_hash" doc:"The hash of a download, or the address of a checksum file."`
	Template     optional    `arg:"template" default:"jinja" doc:"The engine that renders the sources."`
	Sources      []string    `arg:"sources" doc:"Several files that hold the text."`
	SourceHashes []string    `arg:"source_hashes" doc:"Their hashes, in the same order."`
	contextArgs
}

func (a snippetArgs) read(ctx context.Context, h decl.Reader, path string) (texts []string, _ error) {
	var lists []source.List
	for i, address := range a.Sources {
		lists = append(lists, source.List{{Address: address}})
		if i < len(a.SourceHashes) {
			lists[i][0].Hash = a.SourceHashes[i]
		}
	}
	if len(a.Source) > 0 {
		if lists = append(lists, a.Source); len(lists) > 1 {
			return nil, errors.New("source and sources are mutually exclusive")
		}
	}
	for _, list := range lists {
		address, o, err := list.First(ctx, h, hashArgs{SourceHash: a.SourceHash}.options(path))
		if err != nil {
			return nil, err
		}
		text, err := readSource(ctx, h, address, o, a.Template, a.over(a.Template, value.MapOf("name", path)))
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

type additionArgs struct {
	pathArg
	Text     []value.Value `arg:"text" doc:"The text, or texts, to add."`
	MakeDirs bool          `arg:"makedirs" doc:"Create missing parent directories."`
	snippetArgs
}

func (a additionArgs) chunks(ctx context.Context, h decl.Reader, path string) ([]string, error) {
	chunks, err := a.read(ctx, h, path)
	if err != nil || len(chunks) > 0 {
		return chunks, err
	}
	for _, text := range a.Text {
		if _, isMap := text.(*value.Map); isMap {
			return nil, errors.New("an item of 'text' is a mapping: quote a line that holds ': '")
		}
		chunks = append(chunks, value.Str(text))
	}
	return chunks, nil
}

// lacking returns the lines of those chunks that text does not hold.
func lacking(text string, chunks []string, holds func(text, chunk string) bool) (lines []string) {
	for _, chunk := range chunks {
		if !holds(text, chunk) {
			lines = append(lines, edit.Lines(chunk)...)
		}
	}
	return lines
}

func (a additionArgs) plan(r revision, path, did, diff string) decl.Plan {
	if r.file.exists && !r.changed() {
		return decl.Satisfied("File %s is in correct state", path)
	}
	plan := oneStep("File "+path+" is set to be updated", did, value.MapOf("diff", diff), func(w host.Writer) error {
		if err := needParent(w, r.file.path, a.MakeDirs, perms{}); err != nil {
			return err
		}
		return r.save(w)
	})
	if !r.file.exists {
		plan.Steps[0].Would, plan.Steps[0].Forecast = "File "+path+" is set to be created", value.MapOf("new", path)
	}
	return plan
}

type appendArgs struct {
	additionArgs
	IgnoreWhitespace bool `arg:"ignore_whitespace" default:"true" doc:"Find the text however it is spaced."`
}

var appendState = decl.State[appendArgs]{
	Name: "file.append",
	Doc:  "Ensure that a file holds some text, by adding it at the end.",
	Plan: atPath(func(ctx context.Context, h decl.Reader, path string, a appendArgs) (decl.Plan, error) {
		chunks, err := a.chunks(ctx, h, path)
		if err != nil {
			return decl.Plan{}, err
		}
		holds := edit.HoldsWords
		if !a.IgnoreWhitespace {
			holds = func(text, chunk string) bool {
				return strings.Contains(edit.Ended(text), strings.ReplaceAll(chunk, "\r\n", "\n"))
			}
		}
		var added []string
		r, err := revise(h.Reader, path, true, edit.Cleanly(func(text string) (string, error) {
			if added = lacking(text, chunks, holds); len(added) == 0 {
				return text, nil
			}
			return edit.Ended(text) + edit.Join(added), nil
		}))
		// Salt joins this one diff with newlines, so its headers are followed by empty lines.
		change := strings.Join(diff.Lines(edit.Lines(r.before), edit.Lines(r.after)), "\n")
		return a.plan(r, path, fmt.Sprintf("Appended %d lines", len(added)), change), err
	}),
}
