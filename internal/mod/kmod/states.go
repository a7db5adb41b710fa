package kmod

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/phased"
	"github.com/brine-cm/brine/internal/value"
)

type presentArgs struct {
	Name    string          `arg:"name,required" doc:"The kernel module."`
	Persist bool            `arg:"persist" doc:"Change the list of modules that are loaded at boot too."`
	Mods    []conffile.Word `arg:"mods" doc:"Several modules, instead of name."`
}

// goal is one of the two states.
type goal struct {
	already, verb, key string
	reached            func(name string, loaded, persistent []string) bool
	do                 func(context.Context, decl.Writer, loadArgs) ([]string, error)
}

// subject returns such as "module a is" and "modules a, b are".
func subject(names []string) (noun, verb string) {
	if len(names) == 1 {
		return "module " + names[0], " is "
	}
	return "modules " + strings.Join(names, ", "), " are "
}

func (a presentArgs) plan(ctx context.Context, h decl.Reader, g goal) (decl.Plan, error) {
	if a.Mods == nil {
		a.Mods = make([]conffile.Word, 1)
		if err := a.Mods[0].Parse(value.String(a.Name)); err != nil {
			return decl.Plan{}, fmt.Errorf("name %w", err)
		}
	}
	now, loadedErr := loaded(ctx, h)
	atBoot, err := persistent(h)
	var plan phased.Plan
	var done, left []string
	for _, mod := range slices.Sorted(slices.Values(a.Mods)) {
		if g.reached(canonical(mod), now, atBoot) {
			done = append(done, string(mod))
			continue
		}
		left = append(left, string(mod))
		changes := value.MapOf(string(mod), g.key)
		plan.Add("", "", changes, func(ctx context.Context, w decl.Writer) error {
			affected, err := g.do(ctx, w, loadArgs{modArg{mod}, a.Persist})
			for _, name := range without(affected, []string{canonical(mod)}) {
				changes.Set(name, value.String(g.key))
			}
			return err
		})
	}
	if noun, verb := subject(done); done != nil {
		plan.Note("Kernel " + noun + verb + "already " + g.already)
	}
	if noun, verb := subject(left); left != nil {
		plan.Add("Kernel "+noun+verb+"set to be "+g.key, g.verb+" kernel "+noun, nil, nil)
	}
	return plan.Join("\n"), cmp.Or(loadedErr, err)
}

var present = decl.State[presentArgs]{
	Name: "kmod.present", Doc: "Ensure that kernel modules are loaded.",
	Plan: func(ctx context.Context, h decl.Reader, a presentArgs) (decl.Plan, error) {
		always, err := builtIn(h)
		if err != nil {
			return decl.Plan{}, err
		}
		return a.plan(ctx, h, goal{"present", "Loaded", "loaded", func(name string, loaded, persistent []string) bool {
			return slices.Contains(slices.Concat(loaded, always), name) && (!a.Persist || slices.Contains(persistent, name))
		}, load.Run})
	},
}

type absentArgs struct {
	presentArgs
	commentArg
}

var absent = decl.State[absentArgs]{
	Name: "kmod.absent", Doc: "Ensure that kernel modules are not loaded.",
	Plan: func(ctx context.Context, h decl.Reader, a absentArgs) (decl.Plan, error) {
		return a.plan(ctx, h, goal{"removed", "Removed", "removed", func(name string, loaded, persistent []string) bool {
			return !slices.Contains(loaded, name) && (!a.Persist || !slices.Contains(persistent, name))
		}, func(ctx context.Context, w decl.Writer, one loadArgs) ([]string, error) {
			return remove.Run(ctx, w, removeArgs{one, a.commentArg})
		}})
	},
}
