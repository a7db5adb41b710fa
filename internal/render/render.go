// Package render turns templates into text, and state and pillar files into
// data, with the variables and functions that Salt gives them.
package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

const byteOrderMark = "\ufeff"

// Source is text to render, and where it is from.
type Source struct {
	// SaltEnv is where imports are found. If empty, it is the job's default.
	SaltEnv string
	// Path is relative to the roots, absolute for a local file, or empty for a string.
	Path string
	// SLS is the dotted name of the SLS that the text is, if it is one.
	SLS  string
	Text string
}

// Data runs src through the renderers that its #! line names, or else through
// those of the renderer setting. The vars, which may be nil, hide Salt's own variables.
func Data(ctx context.Context, env *decl.Env, src Source, vars *value.Map) (*Document, error) {
	return Pipe(ctx, env, "", src, vars)
}

// Pipe is Data with another default pipe, such as "jinja". The value is a
// string if the last renderer makes text, and an empty map if src is blank.
func Pipe(ctx context.Context, env *decl.Env, pipe string, src Source, vars *value.Map) (*Document, error) {
	r, stages, err := startPipe(env, pipe, src, vars)
	if err != nil {
		return nil, err
	}
	return r.run(ctx, stages)
}

// Text renders the template of a managed file, which has no SLS variables. As
// in Salt, content that is not UTF-8 is taken to be binary, and left as it is.
func Text(ctx context.Context, env *decl.Env, engine string, src Source, vars *value.Map) (string, error) {
	r := newRendering(env, src, vars)
	defer r.timed(time.Now(), src.Path)
	if engine == "py" {
		return r.pythonText(ctx)
	}
	if engine != "jinja" {
		return "", &diag.Error{At: diag.Position{File: src.Path}, Cause: &UnsupportedError{engine}}
	}
	if !utf8.ValidString(src.Text) {
		return src.Text, nil
	}
	r.src.SLS = ""
	template, jinjaEnv, err := r.prepare(ctx, src.Text, nil)
	if err != nil {
		return "", err
	}
	text, err := template.Render(r.context(ctx), jinjaEnv, nil)
	if err != nil {
		return "", err
	}
	return text + finalNewline(src.Text), nil
}

// CheckSyntax reports what is wrong with src, as far as can be told without
// evaluating it. A file that is not an SLS is taken to be a Jinja template.
func CheckSyntax(env *decl.Env, src Source) error {
	if src.SLS == "" && !strings.HasSuffix(src.Path, ".sls") {
		if !utf8.ValidString(src.Text) {
			return nil
		}
		return newRendering(env, src, nil).checkJinja(src.Text)
	}
	r, stages, err := startPipe(env, "", src, nil)
	if err != nil {
		return err
	}
	for len(stages) > 0 && stages[0].name == "jinja" {
		if r.hasJinja(r.src.Text) {
			return r.checkJinja(r.src.Text)
		}
		stages = stages[1:]
	}
	if slices.ContainsFunc(stages, func(stage renderer) bool { return stage.name == "py" }) {
		return nil
	}
	if i := slices.IndexFunc(stages, func(stage renderer) bool { return stage.name == "gpg" }); i >= 0 {
		stages = stages[:i] // it needs keys
	}
	_, err = r.run(context.Background(), stages)
	return err
}

// UnsupportedError says that Brine lacks a renderer or template engine.
type UnsupportedError struct{ Name string }

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("the renderer '%s' is unsupported%s", e.Name, diag.DidYouMean(e.Name, rendererNames()))
}

// rendering is the work on one Source.
type rendering struct {
	env  *decl.Env
	src  Source
	vars *value.Map
}

func newRendering(env *decl.Env, src Source, vars *value.Map) *rendering {
	src.SaltEnv = cmp.Or(src.SaltEnv, env.SaltEnv)
	return &rendering{env, src, vars}
}
