package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
)

const variantsShown = 3

type planFlags struct {
	pillar, target string
	replace        []string
	kind           *targetFlags
	all            *bool
}

func planCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:   "plan [flags] [DIR]",
		Short: "Show which minions and states a change would touch, and apply nothing",
		Long: "Show which minions and states a change would touch, with dry-run diffs, and apply nothing.\n" +
			"DIR is a checkout: a state tree, or a folder with salt/ and pillar/. Without it, the plan is for the roots as they are.\n" +
			"It exits with 1 if a dry run failed or gave no answer, and otherwise with 3 if an affected minion is offline.",
		Example: "  brine plan\n  brine plan ~/checkout\n  brine plan --pillar-root ~/pillar -G --target role:web --out=json",
		Args:    cobra.MaximumNArgs(1),
	}
	flags := command.Flags()
	f := &planFlags{kind: addTargetFlags(flags), all: addAllFlag(command)}
	flags.StringVar(&f.pillar, "pillar-root", "", "a checkout of the pillar")
	flags.StringVar(&f.target, "target", "", "the only minions to plan for")
	flags.StringArrayVar(&f.replace, "replace", nil, "the folder of file_roots or pillar_roots that a checkout stands in for (default: the first)")
	return withConsole(p, command, f.run)
}

func (f *planFlags) run(ctx context.Context, c *console, words []string) error {
	spec, err := f.kind.job(cmp.Or(f.target, "*"))
	if err != nil {
		return err
	} else if f.target == "" && spec.GetTargetType() != string(target.Glob) {
		return usagef("a kind of target needs --target; a checkout of the pillar is given with --pillar-root")
	}
	var files, pillar string
	if len(words) > 0 {
		files, pillar = foldersOfCheckout(absolute(words[0]))
	}
	if f.pillar != "" {
		pillar = absolute(f.pillar)
	}
	for i, folder := range f.replace {
		f.replace[i] = absolute(folder)
	}
	plan, err := c.ask(ctx, "plan", "files", files, "pillar_dir", pillar, "replace", f.replace,
		"tgt", spec.Tgt(), "tgt_type", spec.GetTargetType(), "delimiter", spec.GetDelimiter())
	if err != nil {
		return err
	}
	if err := c.show(plan, func(p *page) { writePlan(p, plan, *f.all) }); err != nil {
		return err
	}
	if counts := plan.Map("counts"); counts.Has("fail") || counts.Has("unanswered") {
		return exit(job.ExitFailure)
	} else if counts.Has("offline") {
		return exit(exitUnfinished)
	}
	return nil
}

// foldersOfCheckout goes by the top file, because a state tree may have a folder called salt too.
func foldersOfCheckout(dir string) (files, pillar string) {
	existing := func(name string) string {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return ""
		}
		return filepath.Join(dir, name)
	}
	if files, pillar = existing("salt"), existing("pillar"); existing("top.sls") != "" || files+pillar == "" {
		return dir, ""
	}
	return files, pillar
}

type outcomeWords struct {
	ink  ink
	text string
}

func describeOutcome(outcome string) outcomeWords {
	return cmp.Or(map[string]outcomeWords{
		"fail":       {red, "would fail"},
		"unanswered": {red, "gave no answer"},
		"change":     {yellow, "would change"},
		"held":       {yellow, "would wait for a highstate"},
		"offline":    {yellow, "affected but offline"},
		"unchanged":  {green, "checked, with nothing to change"},
	}[outcome], outcomeWords{plain, outcome})
}

func writePlan(p *page, plan *value.Map, all bool) {
	if p.causes("Changed:", plan.Get("causes"), all); !value.Truthy(plan.Get("causes")) {
		p.line(plain, "Nothing that starts a rollout has changed since the newest revision.")
	}
	for _, alike := range byStates(mapsIn(plan.Get("groups"))) {
		outcome := alike[0].Text("outcome")
		if outcome == "unaffected" && !all {
			continue
		}
		words, others := describeOutcome(outcome), []string(nil)
		for i, group := range alike {
			if minions := textsIn(group.Get("minions")); i < variantsShown || all {
				p.gap()
				p.line(words.ink, "%s: %s", some(minions, all), words.text)
				writeForecast(p, group)
			} else {
				others = append(others, minions...)
			}
		}
		if len(others) > 0 {
			p.gap()
			p.line(words.ink, "%s: %s likewise, but the details differ; --all shows each", some(others, false), words.text)
		}
	}
	var counts []string
	for outcome, count := range plan.Map("counts").Fields() {
		counts = append(counts, value.Str(count)+" "+describeOutcome(outcome).text)
	}
	p.gap()
	p.line(bold, "%s. Nothing was applied.", strings.Join(counts, "; "))
}

// byStates joins the groups that differ only in details, as when each minion's own name is in a file.
func byStates(groups []*value.Map) [][]*value.Map {
	return grouped(groups, func(group *value.Map) string {
		key := []string{group.Text("outcome")}
		for _, state := range mapsIn(group.Get("states")) {
			key = append(key, state.Text("sls"), state.Text("function"), state.Text("result"))
		}
		return strings.Join(key, "\n")
	})
}

func writeForecast(p *page, group *value.Map) {
	for _, fact := range [][2]string{{"reason", "Because"}, {"job_state", "Its dry run is"}, {"sls", "Changed SLS:"}, {"held", "Held SLS:"}} {
		if texts := textsIn(group.Get(fact[0])); len(texts) > 0 {
			p.line(plain, "  %s %s", fact[1], strings.Join(texts, ", "))
		}
	}
	for _, message := range textsIn(group.Get("errors")) {
		writeLines(p, "  ", message, func(string) ink { return red })
	}
	for _, state := range mapsIn(group.Get("states")) {
		mark, in := "~", yellow
		if state.Get("result") == value.Bool(false) {
			mark, in = "!", red
		}
		p.gap()
		p.line(in, "  %s %s (%s in %s)", mark, state.Text("id"), state.Text("function"), state.Text("sls"))
		writeLines(p, "      ", state.Text("comment"), func(string) ink { return plain })
		writeChanges(p, "      ", state.Map("changes"))
	}
}

func writeChanges(p *page, indent string, changes *value.Map) {
	for key, change := range changes.Fields() {
		if inner, ok := change.(*value.Map); ok {
			p.line(plain, "%s%s:", indent, key)
			writeChanges(p, indent+"  ", inner)
		} else if text := value.Str(change); strings.Contains(text, "\n") {
			p.line(plain, "%s%s:", indent, key)
			writeLines(p, indent+"  ", strings.TrimPrefix(text, "--- \n+++ \n"), diffInk)
		} else {
			p.line(plain, "%s%s: %s", indent, key, text)
		}
	}
}

func diffInk(line string) ink { return map[byte]ink{'+': green, '-': red}[line[0]] }

func writeLines(p *page, indent, text string, inkOf func(line string) ink) {
	for line := range strings.Lines(text) {
		p.line(inkOf(line), "%s%s", indent, strings.TrimSuffix(line, "\n"))
	}
}
