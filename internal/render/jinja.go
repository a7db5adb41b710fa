package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/render/filters"
	"github.com/brine-cm/brine/internal/value"
)

func renderJinja(ctx context.Context, r *rendering, d *Document, text string) error {
	template, env, err := r.prepare(ctx, text, r.slsVariables(ctx))
	if err != nil {
		return err
	}
	output, sourceMap, err := template.RenderMapped(r.context(ctx), env, nil)
	if err != nil {
		return err
	}
	d.Value, d.maps = value.String(output+finalNewline(text)), append(d.maps, sourceMap)
	return nil
}

// finalNewline is what Salt adds to the output, since Jinja drops a template's last line break.
func finalNewline(template string) string {
	if strings.HasSuffix(template, "\n") {
		return "\n"
	}
	return ""
}

func (r *rendering) context(ctx context.Context) context.Context { return filters.WithEnv(ctx, r.env) }

func (r *rendering) prepare(ctx context.Context, text string, slsVariables *value.Map) (*jinja.Template, *jinja.Environment, error) {
	template, err := r.parse(r.src.Path, text)
	if err != nil {
		return nil, nil, err
	}
	variables, err := r.saltVariables(ctx)
	if err != nil {
		return nil, nil, err
	}
	// Salt makes every variable a global, so a file that is imported without context sees them too.
	return template, &jinja.Environment{
		Loader: r.load, Filters: filters.Filters(), Tests: filters.Tests(),
		Globals:        []*value.Map{r.vars, slsVariables, variables},
		AllowUndefined: r.env.Config.AllowUndefined,
		AfterImport:    r.timed,
		OnChance:       func(name string) { r.env.Reads.Add(decl.ReadOpaque, name) },
	}, nil
}

func (r *rendering) checkJinja(text string) error {
	template, err := r.parse(r.src.Path, text)
	if err != nil {
		return err
	}
	return template.Check(&jinja.Environment{Filters: filters.Filters(), Tests: filters.Tests()})
}

// hasJinja reports whether Jinja might change text.
func (r *rendering) hasJinja(text string) bool {
	o := r.options()
	starts := []string{cmp.Or(o.BlockStart, "{%"), cmp.Or(o.VariableStart, "{{"), cmp.Or(o.CommentStart, "{#"), o.LineStatementPrefix, o.LineCommentPrefix}
	return slices.ContainsFunc(starts, func(start string) bool { return start != "" && strings.Contains(text, start) })
}

func (r *rendering) options() jinja.Options {
	c := r.env.Config
	settings := c.JinjaEnv
	if r.src.SLS != "" {
		settings = c.JinjaSLSEnv
	}
	flag := func(name string, fallback bool) bool {
		if v, ok := settings.Lookup(name); ok {
			return value.Truthy(v)
		}
		return fallback
	}
	return jinja.Options{
		BlockStart: settings.Text("block_start_string"), BlockEnd: settings.Text("block_end_string"),
		VariableStart: settings.Text("variable_start_string"), VariableEnd: settings.Text("variable_end_string"),
		CommentStart: settings.Text("comment_start_string"), CommentEnd: settings.Text("comment_end_string"),
		LineStatementPrefix: settings.Text("line_statement_prefix"), LineCommentPrefix: settings.Text("line_comment_prefix"),
		NewlineSequence:     settings.Text("newline_sequence"),
		TrimBlocks:          flag("trim_blocks", c.JinjaTrimBlocks),
		LstripBlocks:        flag("lstrip_blocks", c.JinjaLstripBlocks),
		KeepTrailingNewline: flag("keep_trailing_newline", false),
	}
}

// load finds a template in the roots. A name that starts with ./ or ../ counts from the file that uses it.
func (r *rendering) load(ctx context.Context, name string, from *jinja.Template) (jinja.Loaded, error) {
	file := path.Clean(strings.TrimLeft(name, "/"))
	if (strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../")) && !path.IsAbs(from.Name()) {
		file = path.Join(path.Dir(from.Name()), name)
	}
	if !fs.ValidPath(file) || file == "." {
		return jinja.Loaded{}, fmt.Errorf("%w: '%s' is not a file inside the roots", jinja.ErrNotFound, name)
	}
	data, err := r.env.Roots(r.src.SaltEnv).Read(ctx, file)
	if errors.Is(err, fs.ErrNotExist) {
		return jinja.Loaded{}, fmt.Errorf("%w: '%s' in the environment '%s'", jinja.ErrNotFound, file, r.src.SaltEnv)
	} else if err != nil {
		return jinja.Loaded{}, err
	}
	template, err := r.parse(file, strings.TrimPrefix(string(data), byteOrderMark))
	return jinja.Loaded{Template: template, Globals: templateVariables(file)}, err
}
