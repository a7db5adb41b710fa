package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

type patchArgs struct {
	pathArg
	Source source.List `arg:"source,required" doc:"The patch. Of a list, the first that exists."`
	hashArgs
	Template optional `arg:"template" doc:"The engine that renders the patch."`
	contextArgs
	Options    string        `arg:"options" doc:"Further options for patch, separated by spaces."`
	RejectFile string        `arg:"reject_file" doc:"Where the hunks go that do not apply."`
	Strip      decl.Opt[int] `arg:"strip" doc:"How many directories to strip from the patch's paths."`
	SaltEnv    string        `arg:"saltenv" doc:"The patch's environment; by default the state's."`
}

var patchState = decl.State[patchArgs]{
	Name: "file.patch",
	Doc:  "Ensure that a patch has been applied to a file or directory.",
	Plan: atPath(planPatch),
}

// patcher builds the commands that apply one patch.
type patcher struct {
	target  entry
	text    string
	options []string
	dry     bool
}

func (p patcher) command(options ...string) host.Command {
	args := []string{"patch", "--force"}
	if p.dry { // first, or an option of the user's could take it for its value
		args = append(args, "--dry-run")
	}
	command := host.Command{Args: slices.Concat(args, p.options, options), Stdin: strings.NewReader(p.text)}
	if p.target.IsDir() {
		command.Dir = p.target.path
	} else {
		command.Args = append(command.Args, p.target.path)
	}
	return command
}

func (p patcher) trial(options ...string) host.Command {
	p.dry = true
	return p.command(options...)
}

func (a patchArgs) patcher(ctx context.Context, h decl.Reader, path string) (p patcher, err error) {
	p.options = strings.Fields(a.Options)
	for _, option := range p.options {
		reserved := []string{"-N", "-r", "-o", "--forward", "--reject-file", "--output"}
		if slices.ContainsFunc(reserved, func(name string) bool { return strings.HasPrefix(option, name) }) {
			return p, fmt.Errorf("the option %s is not allowed, because the state sets it", option)
		}
	}
	if a.Strip.Set {
		p.options = append(p.options, "-p"+strconv.Itoa(a.Strip.Value))
	}
	if p.target, err = lookThrough(h.Reader, path); err != nil || !p.target.exists {
		return p, cmp.Or(err, fmt.Errorf("%s does not exist", path))
	}
	o := a.options("")
	o.SaltEnv = a.SaltEnv
	address, o, err := a.Source.First(ctx, h, o)
	if err == nil {
		p.text, err = readSource(ctx, h, address, o, a.Template, a.over(a.Template, value.MapOf("name", path)))
	}
	return p, err
}

func planPatch(ctx context.Context, h decl.Reader, path string, a patchArgs) (decl.Plan, error) {
	p, err := a.patcher(ctx, h, path)
	if err != nil {
		return decl.Plan{}, err
	}
	trial, err := h.Probe(ctx, p.trial())
	if err != nil {
		return decl.Plan{}, err
	}
	// With fuzz, a patch that only adds lines would apply again and again. So an exact reverse decides first.
	reverse := []string{"--reverse"}
	if trial.Code == 0 {
		reverse = append(reverse, "--fuzz=0")
	}
	undo, err := h.Probe(ctx, p.trial(reverse...))
	exact := func(exit host.Exit) bool { return exit.Code == 0 && !strings.Contains(exit.Stdout, "Hunk #") }
	switch {
	case err != nil || exact(undo) || undo.Code == 0 && !exact(trial):
		return decl.Satisfied("Patch was already applied"), err
	case trial.Code != 0:
		return p.planRejection(a.RejectFile, trial)
	}
	trial.PID = 0 // so that equal forecasts compare as equal
	return decl.Steps(decl.Step{
		Would: "The patch would be applied", Did: "Patch successfully applied", Forecast: describeExit(trial),
		Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
			exit, err := w.Run(ctx, p.command("--reject-file=-"))
			report.Changes = describeExit(exit)
			return cmp.Or(err, exit.Failure("patch"))
		},
	}), nil
}

func (p patcher) planRejection(rejectFile string, trial host.Exit) (decl.Plan, error) {
	failure := fmt.Errorf("Patch would not apply cleanly, no changes made:\n%s", strings.TrimSpace(trial.Stdout+trial.Stderr))
	if rejectFile == "" {
		return decl.Plan{}, failure
	}
	return decl.Steps(decl.Step{
		Would: failure.Error(), Expect: decl.Failed,
		Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error {
			scratch, err := w.WriteTemp("", "__brine.tmp.*", strings.NewReader(""))
			if err != nil {
				return err
			}
			_, err = w.Run(ctx, p.command("--output="+scratch, "--reject-file="+rejectFile))
			return errors.Join(failure, err, w.Remove(scratch))
		},
	}), nil
}

type patchCallArgs struct {
	Original string `arg:"originalfile,required" doc:"The file or directory to patch."`
	Patch    string `arg:"patchfile,required" doc:"The path of the patch."`
	Options  string `arg:"options" doc:"Further options for patch, separated by spaces."`
	DryRun   bool   `arg:"dry_run" doc:"Change nothing."`
}

var patchFunction = decl.Action[patchCallArgs, *value.Map]{
	Name: "file.patch",
	Doc:  "Apply a patch to a file or directory.",
	Run: func(ctx context.Context, w decl.Writer, a patchCallArgs) (_ *value.Map, err error) {
		p := patcher{options: strings.Fields(a.Options), dry: a.DryRun}
		if _, p.text, err = readWhole(w.Writer.Reader, a.Patch); err != nil {
			return nil, err
		}
		if p.target, err = lookFor(w.Writer.Reader, a.Original, true); err != nil {
			return nil, err
		}
		exit, err := w.Run(ctx, p.command("--forward", "--reject-file=-"))
		return describeExit(exit), err
	},
}
