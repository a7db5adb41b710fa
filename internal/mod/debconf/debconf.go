// Package debconf is Salt's debconf module: answers to the questions that Debian's packages ask.
package debconf

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the debconf functions and states.
var Module = decl.Module{Name: "debconf", Defs: []decl.Def{&getSelections, &show, &set, &setFile, &setTemplate, &setState, &setFileState}}

// answer is a line of debconf-set-selections(1).
type answer struct{ owner, question, kind, text string }

func (a answer) String() string {
	return a.owner + " " + a.question + " " + a.kind + " " + a.text + "\n"
}

// check refuses an answer that would be read as another, or as several.
func (a answer) check() error {
	for _, word := range []string{a.owner, a.question, a.kind} {
		if word == "" || word[0] == '#' || strings.ContainsAny(word, " \t\r\n") {
			return fmt.Errorf("the package, question and type must each be one word, but one is %q", word)
		}
	}
	if strings.ContainsAny(a.text, "\r\n") || strings.HasSuffix(a.text, `\`) {
		return fmt.Errorf("the answer to %s must be one line, and not end in a backslash", a.question)
	}
	return nil
}

func command(name string, input io.Reader) host.Command {
	return host.Command{Args: []string{name}, Stdin: input, Dir: "/", Env: []string{"DEBIAN_FRONTEND=noninteractive"}}
}

// load checks the answers first, because debconf-set-selections skips a bad line and takes the rest.
func load(ctx context.Context, w host.Writer, answers string) error {
	exit, err := w.Probe(ctx, host.Command{Args: []string{"debconf-set-selections", "--checkonly"}, Stdin: strings.NewReader(answers), Dir: "/"})
	if err == nil && (strings.Contains(exit.Stderr, "skipping line") || strings.Contains(exit.Stderr, "parse error")) {
		complaint, _, _ := strings.Cut(strings.TrimSpace(exit.Stderr), ": '") // the line itself may hold a password
		return fmt.Errorf("debconf-set-selections: %s", complaint)
	}
	_, err = program.Succeed(ctx, w.Run, command("debconf-set-selections", strings.NewReader(answers)))
	return err
}

// selections needs the package debconf-utils.
func selections(ctx context.Context, h host.Reader) (answers []answer, err error) {
	if _, err := h.LookPath("debconf-get-selections"); err != nil {
		return nil, decl.Missing("debconf-get-selections is missing: install the package debconf-utils")
	}
	output, err := program.Succeed(ctx, h.Probe, command("debconf-get-selections", nil))
	for line := range strings.Lines(output) {
		if f := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 4); len(f) == 4 && line[0] != '#' {
			answers = append(answers, answer{f[0], f[1], f[2], f[3]})
		}
	}
	return answers, err
}

func byPackage(answers []answer, withEmpty bool) *value.Map {
	packages := value.NewMap()
	for _, a := range answers {
		if a.text != "" || withEmpty {
			packages.AppendTo(a.owner, value.Strings([]string{a.question, a.kind, a.text}))
		}
	}
	return packages
}

type selectionsArgs struct {
	WithEmpty bool `arg:"fetchempty" default:"true" doc:"Include the questions without an answer."`
}

var getSelections = decl.Query[selectionsArgs, *value.Map]{
	Name: "debconf.get_selections", Doc: "List each package's questions, each with its type and answer.",
	Run: func(ctx context.Context, h decl.Reader, a selectionsArgs) (*value.Map, error) {
		answers, err := selections(ctx, h.Reader)
		return byPackage(answers, a.WithEmpty), err
	},
}

type showArgs struct {
	Name string `arg:"name,required" doc:"The package."`
}

var show = decl.Query[showArgs, value.Value]{
	Name: "debconf.show", Doc: "List a package's questions, each with its type and answer, or return None.",
	Run: func(ctx context.Context, h decl.Reader, a showArgs) (value.Value, error) {
		answers, err := selections(ctx, h.Reader)
		return byPackage(answers, true).Get(a.Name), err
	},
}

type setArgs struct {
	Package  string      `arg:"package,required" doc:"The package."`
	Question string      `arg:"question,required" doc:"The question."`
	Type     string      `arg:"type,required" doc:"Its type, such as string, boolean or select."`
	Value    value.Value `arg:"value,required" doc:"The answer."`
	More     []string    `arg:"*" doc:"Further words of the answer."`
}

// textOf writes an answer as debconf does.
func textOf(v value.Value, kind string) string {
	switch v.(type) {
	case nil:
		return ""
	case *value.List:
		return strings.Join(value.CommaList(v), ", ")
	}
	if kind == "boolean" {
		return strings.ToLower(value.Str(v))
	}
	return value.Str(v)
}

var set = decl.Action[setArgs, bool]{
	Name: "debconf.set", Doc: "Answer a question.",
	Run: func(ctx context.Context, w decl.Writer, a setArgs) (bool, error) {
		given := answer{a.Package, a.Question, a.Type, strings.Join(append([]string{textOf(a.Value, a.Type)}, a.More...), " ")}
		if err := given.check(); err != nil {
			return false, err
		}
		return true, load(ctx, w.Writer, given.String())
	},
}

// templating says how a file of answers is read.
type templating struct {
	Template string     `arg:"template" doc:"The template engine: jinja."`
	Context  *value.Map `arg:"context" doc:"Variables for the template."`
	Defaults *value.Map `arg:"defaults" doc:"Variables that context overrides."`
	SaltEnv  string     `arg:"saltenv" doc:"The environment of salt:// addresses."`
	Others   *value.Map `arg:"**" doc:"Further variables for the template."`
}

func (t templating) load(ctx context.Context, w decl.Writer, address string) error {
	parsed, err := source.Parse(w.Reader(), address, t.SaltEnv)
	if err != nil {
		return err
	}
	content, err := source.Read(ctx, w.Reader(), address, source.Options{SaltEnv: t.SaltEnv})
	if err != nil {
		return err
	}
	text := strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
	if t.Template != "" {
		vars := value.NewMap()
		for _, layer := range []*value.Map{t.Others, t.Defaults, t.Context} {
			vars.Update(layer)
		}
		src := render.Source{SaltEnv: cmp.Or(parsed.SaltEnv, t.SaltEnv), Path: parsed.Path, Text: text}
		if w.State != nil {
			src.SLS = w.State.SLS
		}
		if text, err = render.Text(ctx, w.In(src.SaltEnv), t.Template, src, vars); err != nil {
			return err
		}
	}
	if err := load(ctx, w.Writer, text); err != nil {
		return fmt.Errorf("%s: %w", parsed, err)
	}
	return nil
}

type setFileArgs struct {
	Path    string `arg:"path,required" doc:"The address of a file in the format of debconf-set-selections."`
	SaltEnv string `arg:"saltenv" doc:"The environment of salt:// addresses."`
}

var setFile = decl.Action[setFileArgs, bool]{
	Name: "debconf.set_file", Doc: "Load answers from a file.",
	Run: func(ctx context.Context, w decl.Writer, a setFileArgs) (bool, error) {
		return true, templating{SaltEnv: a.SaltEnv}.load(ctx, w, a.Path)
	},
}

type setTemplateArgs struct {
	Path string `arg:"path,required" doc:"The address of the template."`
	templating
}

var setTemplate = decl.Action[setTemplateArgs, bool]{
	Name: "debconf.set_template", Doc: "Load answers from a template.",
	Run: func(ctx context.Context, w decl.Writer, a setTemplateArgs) (bool, error) {
		return true, a.load(ctx, w, a.Path)
	},
}
