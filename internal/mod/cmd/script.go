package cmd

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

// executeTemplate is execute, after rendering the line and cwd if a template engine is named.
func (o options) executeTemplate(ctx context.Context, w decl.Writer, l line, vars *value.Map) (outcome, error) {
	if o.Template.Value == "" {
		return o.execute(ctx, w, l)
	}
	texts := []*string{&l.text, &o.Cwd}
	for i := range l.words {
		texts = append(texts, &l.words[i])
	}
	for _, text := range texts {
		rendered, err := o.render(ctx, w, render.Source{Text: *text}, vars)
		if err != nil {
			return outcome{}, err
		}
		*text = rendered
	}
	return o.execute(ctx, w, l)
}

func (o options) render(ctx context.Context, w decl.Writer, src render.Source, vars *value.Map) (string, error) {
	env := w.In(o.SaltEnv)
	src.SaltEnv = cmp.Or(src.SaltEnv, env.SaltEnv)
	if w.State != nil {
		src.SLS = w.State.SLS
	}
	return render.Text(ctx, env, o.Template.Value, src, vars)
}

// executeFile runs the line that invoke makes for a private temporary file with the given content.
func (o options) executeFile(ctx context.Context, w decl.Writer, content, suffix string, invoke func(path string) line) (outcome, error) {
	who, err := o.account(ctx, w.Reader())
	if err != nil {
		return outcome{}, err
	}
	if _, err := o.directory(w.Reader(), who.Home); err != nil {
		return outcome{}, err
	}
	// As in Salt, the file is in cwd if that is given, which serves where /tmp is mounted noexec.
	file, err := w.WriteTemp(o.Cwd, ".brine-script-*"+suffix, strings.NewReader(content))
	if err != nil {
		return outcome{}, err
	}
	o.temporary = file
	err = cmp.Or(w.Chmod(file, 0o500), w.Lchown(file, host.Owner{UID: who.UID, GID: -1}))
	var r outcome
	if err == nil {
		r, err = o.execute(ctx, w, invoke(file))
	}
	if err != nil || !r.detached {
		_ = w.Remove(file) // the script may have removed itself
	}
	return r, err
}

// scriptOptions say how a script is rendered and run.
type scriptOptions struct {
	Args line `arg:"args" doc:"The script's arguments, as text that is split into words or as a list."`
	options
	Defaults *value.Map `arg:"defaults" doc:"Variables for the template."`
	Context  *value.Map `arg:"context" doc:"Variables for the template, which override defaults."`
}

func (o scriptOptions) executeScript(ctx context.Context, w decl.Writer, address string, others *value.Map) (outcome, error) {
	content, err := o.fetch(ctx, w, address, others)
	if err != nil {
		return outcome{}, err
	}
	name, _, _ := strings.Cut(address, "?")
	return o.executeFile(ctx, w, content, strings.ReplaceAll(path.Ext(name), "*", ""), func(file string) line {
		if o.Args.words == nil {
			return line{text: quoteWord(file) + " " + o.Args.text}
		}
		text := quoteWord(file)
		for _, word := range o.Args.words {
			text += " " + quoteWord(word)
		}
		return line{text: text}
	})
}

func (o scriptOptions) fetch(ctx context.Context, w decl.Writer, address string, others *value.Map) (string, error) {
	h := w.Reader()
	content, err := source.Read(ctx, h, address, source.Options{SaltEnv: o.SaltEnv})
	if err != nil {
		return "", fmt.Errorf("Unable to cache script: %w", err)
	}
	if o.Template.Value == "" {
		return string(content), nil
	}
	vars := others.Clone()
	vars.Update(o.Defaults)
	vars.Update(o.Context)
	src := render.Source{Text: string(content)}
	if at, err := source.Parse(h, address, o.SaltEnv); err == nil && at.Kind == source.Salt {
		src.Path, src.SaltEnv = at.Path, at.SaltEnv
	}
	return o.render(ctx, w, src, vars)
}

type scriptArgs struct {
	Source string `arg:"source,required" doc:"The script's address: salt://, http(s):// or a local path."`
	scriptOptions
	Variables *value.Map `arg:"**" doc:"Further variables for the template."`
}

var script = decl.Action[scriptArgs, decl.Result]{
	Name: "cmd.script", Doc: "Fetch a script and run it, and return its pid, retcode, stdout and stderr.",
	Run: func(ctx context.Context, w decl.Writer, a scriptArgs) (decl.Result, error) {
		r, err := a.executeScript(ctx, w, a.Source, a.Variables)
		return a.result(r, allOf), err
	},
}

var scriptRetcode = decl.Action[scriptArgs, decl.Result]{
	Name: "cmd.script_retcode", Doc: "Fetch a script, render it with Jinja unless template says otherwise, run it, and return its exit code.",
	Run: func(ctx context.Context, w decl.Writer, a scriptArgs) (decl.Result, error) {
		if !a.Template.Given {
			a.Template.Value = "jinja"
		}
		r, err := a.executeScript(ctx, w, a.Source, a.Variables)
		return a.result(r, outcome.retcode), err
	},
}
