package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/profile"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// A renderer replaces a document's value with what it makes of it.
type renderer struct {
	name string
	run  func(context.Context, *rendering, *Document) error
}

// renderers lists every renderer that a pipe may name.
func renderers() []renderer {
	return []renderer{
		{"gpg", renderGPG},
		{"jinja", ofText(renderJinja)},
		{"json", ofText(renderJSON)},
		{"py", ofText(renderPython)},
		{"yaml", ofText(renderYAML)},
	}
}

func rendererNames() (names []string) {
	for _, r := range renderers() {
		names = append(names, r.name)
	}
	return names
}

func ofText(run func(context.Context, *rendering, *Document, string) error) func(context.Context, *rendering, *Document) error {
	return func(ctx context.Context, r *rendering, d *Document) error {
		text, ok := d.Value.(value.String)
		if !ok {
			return diag.Errorf(diag.Position{File: d.file}, "a renderer that reads text was given a %s; check the order of the pipe", value.TypeOf(d.Value))
		}
		return run(ctx, r, d, string(text))
	}
}

// startPipe prepares to render src as data, and returns the renderers to use.
func startPipe(env *decl.Env, fallback string, src Source, vars *value.Map) (*rendering, []renderer, error) {
	src.Text = strings.TrimPrefix(src.Text, byteOrderMark)
	fault := &diag.Error{At: diag.Position{File: src.Path}}
	pipe := cmp.Or(fallback, env.Config.Renderer)
	if line := diag.SourceLine(src.Text, 1); strings.HasPrefix(line, "#!") && !strings.HasPrefix(line, "#!/") {
		pipe, fault.At.Line, fault.Excerpt = line[len("#!"):], 1, line
	}
	var stages []renderer
	for _, name := range splitPipe(pipe) {
		stage, err := findRenderer(env, name)
		if err != nil {
			fault.Cause = err
			return nil, nil, fault
		}
		stages = append(stages, stage)
	}
	return newRendering(env, src, vars), stages, nil
}

func splitPipe(pipe string) []string {
	// The old spelling yaml_jinja means jinja|yaml.
	if format, engine, ok := strings.Cut(strings.TrimSpace(pipe), "_"); ok && (format == "yaml" || format == "json") {
		pipe = engine + "|" + format
	}
	names := strings.Split(pipe, "|")
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return names
}

func findRenderer(env *decl.Env, name string) (renderer, error) {
	allowed, denied := env.Config.RendererWhitelist, env.Config.RendererBlacklist
	if slices.Contains(denied, name) || len(allowed) > 0 && !slices.Contains(allowed, name) {
		return renderer{}, fmt.Errorf("renderer_whitelist or renderer_blacklist forbids the renderer '%s'", name)
	}
	for _, r := range renderers() {
		if r.name == name {
			return r, nil
		}
	}
	return renderer{}, &UnsupportedError{name}
}

func (r *rendering) run(ctx context.Context, stages []renderer) (*Document, error) {
	defer r.timed(time.Now(), r.src.Path)
	d := &Document{Value: value.String(r.src.Text), file: r.src.Path}
	if strings.TrimSpace(r.src.Text) == "" {
		d.Value = value.NewMap()
		return d, nil
	}
	for _, stage := range stages {
		if err := stage.run(ctx, r, d); err != nil {
			return nil, err
		}
	}
	if _, isText := d.Value.(value.String); d.wasEncrypted && !isText {
		KeepSecret(r.env, d.Value)
	}
	return d, nil
}

func (r *rendering) timed(began time.Time, file string) {
	r.env.Profile.Since(began, profile.Template, cmp.Or(file, "(inline)"))
}

func renderYAML(_ context.Context, _ *rendering, d *Document, text string) (err error) {
	if d.lines, err = yaml.LoadDocument(text); err != nil {
		return d.locate(err)
	}
	if d.Value = d.lines.Value; !value.Truthy(d.Value) {
		d.Value = value.NewMap()
	}
	return nil
}

func renderJSON(_ context.Context, _ *rendering, d *Document, text string) (err error) {
	if strings.HasPrefix(text, "#!") {
		text = text[len(diag.SourceLine(text, 1)):]
	}
	if strings.TrimSpace(text) == "" {
		text = "{}"
	}
	if d.Value, err = value.ParseJSON(text); err != nil {
		return d.locate(err)
	}
	return nil
}
