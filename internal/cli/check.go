package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/builtin"
	"github.com/brine-cm/brine/internal/check"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/grains"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/orch"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

type checkFlags struct {
	settings               *settingsFlags
	fileRoots, pillarRoots []string
	id, saltenv, pillarenv string
	grains, pillar, format string
	strict                 bool
}

func checkCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:   "check [flags] [SLS...]",
		Short: "Find the faults in a state tree, without a master and without running a state",
		Long: "Check the syntax of every template, then compile the given SLS files, or else the highstate, for one minion.\n" +
			"No command that a template asks for is run. The exit code is 1 if there are errors, and otherwise 0.",
		Example: "  brine check --file-root ./salt --pillar-root ./pillar --id web1\n" +
			"  brine check --file-root . --grains '{os_family: RedHat}' --out json nginx",
	}
	flags := command.Flags()
	f := &checkFlags{settings: addSettingsFlags(flags, p)}
	flags.StringArrayVar(&f.fileRoots, "file-root", nil, "a folder of the state tree; may be repeated")
	flags.StringArrayVar(&f.pillarRoots, "pillar-root", nil, "a folder of the pillar; may be repeated")
	flags.StringVar(&f.id, "id", "", "the minion's id")
	flags.StringVar(&f.saltenv, "saltenv", "", "the only environment to compile")
	flags.StringVar(&f.pillarenv, "pillarenv", "", "the only pillar environment to use")
	flags.StringVar(&f.grains, "grains", "", "grains that replace this machine's: a YAML or JSON file, or a {mapping}")
	flags.StringVar(&f.pillar, "pillar", "", "data to merge over the pillar: a YAML or JSON file, or a {mapping}")
	flags.StringVar(&f.format, "out", "text", "text or json")
	flags.BoolVar(&f.strict, "strict", false, "also exit with 1 for warnings, and for anything that Brine lacks")
	command.RunE = f.run
	return command
}

func (f *checkFlags) run(command *cobra.Command, words []string) error {
	if f.format != "text" && f.format != "json" {
		return usagef("--out must be text or json, not '%s'", f.format)
	}
	c, err := f.load()
	if err != nil {
		return err
	}
	report, err := f.check(command.Context(), c, words)
	if err != nil {
		return err
	}
	text := report.Text()
	if f.format == "json" {
		if text, err = value.JSON(report.Value(), value.JSONOptions{}); err != nil {
			return err
		}
	}
	if _, err := fmt.Println(strings.TrimSuffix(text, "\n")); err != nil {
		return err
	}
	if len(report.Errors) > 0 || f.strict && len(report.Warnings)+len(report.Lacking) > 0 {
		return exit(job.ExitFailure)
	}
	return nil
}

func (f *checkFlags) load() (*config.Minion, error) {
	s := f.settings
	s.override("id", f.id)
	s.override("saltenv", f.saltenv)
	s.override("pillarenv", f.pillarenv)
	s.overrides.Set("minion_id_caching", value.Bool(false))
	for key, dirs := range map[string][]string{"file_roots": f.fileRoots, "pillar_roots": f.pillarRoots} {
		for i, dir := range dirs {
			if info, err := os.Stat(dir); err != nil || !info.IsDir() {
				return nil, usagef("%s is not a folder", dir)
			}
			dirs[i] = absolute(dir)
		}
		if len(dirs) > 0 {
			s.overrides.Set(key, value.MapOf(cmp.Or(f.saltenv, "base"), dirs))
		}
	}
	return config.LoadMinion(s.source("salt-call"))
}

func (f *checkFlags) check(ctx context.Context, c *config.Minion, words []string) (none check.Report, err error) {
	o := check.Options{Steps: orch.Steps}
	for _, word := range words {
		o.SLS = append(o.SLS, strings.Split(word, ",")...)
	}
	given, err := readMapping("--grains", f.grains)
	if err != nil {
		return none, err
	}
	if o.Pillar.Override, err = readMapping("--pillar", f.pillar); err != nil {
		return none, err
	}
	roots, err := files.NewLocal(c.FileRoots, c)
	if err != nil {
		return none, err
	}
	defer roots.Close()
	pillarRoots, err := files.NewLocal(c.PillarRoots, c)
	if err != nil {
		return none, err
	}
	defer pillarRoots.Close()
	log, err := newLog(c, f.settings.logFile != "")
	if err != nil {
		return none, err
	}
	roots.Escapes = &files.Escapes{Log: log}
	pillarRoots.Escapes = roots.Escapes
	env := decl.NewEnv(decl.Services{Config: c, Registry: builtin.Registry(), Files: roots, Log: log})
	if o.Grains, err = grains.Collect(ctx, env.Host(), c); err != nil {
		return none, err
	}
	o.Grains.Update(given)
	o.PillarRoots = pillarRoots
	return check.Tree(ctx, env, o)
}

// readMapping reads a flag that holds a mapping in braces, or the name of a file with one.
func readMapping(flag, text string) (*value.Map, error) {
	origin := flag
	if text != "" && !strings.HasPrefix(text, "{") {
		content, err := os.ReadFile(text)
		if err != nil {
			return nil, usagef("%s: %w", flag, err)
		}
		origin, text = text, string(content)
	}
	data, err := yaml.Load(text)
	if err != nil {
		return nil, usagef("%s: %w", origin, err)
	}
	m, ok := data.(*value.Map)
	if !ok && data != nil {
		return nil, usagef("%s must hold a mapping, not a %s", origin, value.TypeOf(data))
	}
	return m, nil
}
