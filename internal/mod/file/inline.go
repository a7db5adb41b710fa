package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// inlineArgs give a file's content without a source.
type inlineArgs struct {
	Contents          value.Value `arg:"contents" doc:"The content: a text, or a list of lines."`
	ContentsPillar    texts       `arg:"contents_pillar" doc:"The pillar key, or keys, that hold the content."`
	ContentsGrains    texts       `arg:"contents_grains" doc:"The grain, or grains, that hold the content."`
	ContentsNewline   bool        `arg:"contents_newline" default:"true" doc:"End the content with a newline."`
	ContentsDelimiter string      `arg:"contents_delimiter" default:":" doc:"What separates the parts of such a key."`
	AllowEmpty        bool        `arg:"allow_empty" default:"true" doc:"Accept content that is empty."`
}

func (a inlineArgs) origins() int {
	count := min(len(a.ContentsPillar), 1) + min(len(a.ContentsGrains), 1)
	if a.Contents != nil {
		count++
	}
	return count
}

func (a inlineArgs) data(ctx context.Context, h decl.Reader) (value.Value, error) {
	kind, keys, load := "Pillar", a.ContentsPillar, h.Pillar
	if len(a.ContentsGrains) > 0 {
		kind, keys, load = "Grain", a.ContentsGrains, h.Grains
	}
	if len(keys) == 0 {
		return a.Contents, nil
	}
	found := value.ListOf()
	for _, key := range keys {
		v, err := lookUp(ctx, kind, load, key, a.ContentsDelimiter)
		if err != nil || len(keys) == 1 {
			return v, err
		}
		found.Append(v)
	}
	return found, nil
}

func lookUp(ctx context.Context, kind string, load func(context.Context) (*value.Map, error), key, delimiter string) (value.Value, error) {
	data, err := load(ctx)
	if err != nil {
		return nil, err
	}
	v, ok := value.Traverse(data, key, delimiter)
	if !ok {
		return nil, fmt.Errorf("%s %s does not exist", kind, key)
	}
	return v, nil
}

// text returns the content. Binary content is taken as it is.
func (a inlineArgs) text(ctx context.Context, h decl.Reader) (text string, binary bool, err error) {
	data, err := a.data(ctx, h)
	switch raw, isBytes := data.(value.Bytes); {
	case err != nil:
		return "", false, err
	case !a.AllowEmpty && !value.Truthy(data):
		return "", false, errors.New("The contents are empty, and allow_empty is False")
	case isBytes:
		return string(raw), true, nil
	case data == nil:
		return "", false, nil
	}
	items, isList := value.Items(data)
	if !isList {
		if text = value.Str(data); strings.Contains(text, "\x00") {
			return text, true, nil
		}
		items = []value.Value{data}
	}
	var lines strings.Builder
	for _, item := range items {
		// As in Salt, an empty item adds no line.
		if text := value.Str(item); text != "" {
			lines.WriteString(strings.TrimSuffix(text, "\n") + "\n")
		}
	}
	if !a.ContentsNewline {
		return strings.TrimRight(lines.String(), "\n"), false, nil
	}
	return lines.String(), false, nil
}
