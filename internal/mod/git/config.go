package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

type globalArg struct {
	Global bool `arg:"global" doc:"Use the user's configuration instead of a repository's."`
}

type scopeArgs struct {
	Dir string `arg:"cwd" doc:"The repository; not needed with global."`
	runArgs
	globalArg
}

func (a scopeArgs) folder() string { return cmp.Or(a.Dir, "/") }

// configuration is the settings of a repository or of a user.
type configuration struct {
	*repository
	scope string
}

func (r *repository) configuration(dir string, global bool) configuration {
	switch {
	case global:
		r.dir = "/"
		return configuration{r, "--global"}
	case dir == "":
		r.fail(errors.New("the repository's path is required unless global=True"))
	case !r.h.Exists(dir):
		r.fail(decl.Missing("Repository %s does not exist", dir))
	}
	return configuration{r, "--local"}
}

func (r *repository) setting(key string) string {
	text, _ := r.ask("config", "--get", "--", key)
	return text
}

func (c configuration) records(mode string, patterns ...string) []string {
	listing, _ := c.ask(append(words("config", c.scope, "--null", mode, "--"), patterns...)...)
	records := strings.Split(listing, "\x00")
	return records[:len(records)-1]
}

func (c configuration) values(key string) []string { return c.records("--get-all", key) }

func (c configuration) matching(keys, values string) *value.Map {
	found := value.NewMap()
	for _, record := range c.records("--get-regexp", append(words(keys), program.If(values != "", values)...)...) {
		key, text, _ := strings.Cut(record, "\n")
		found.AppendTo(key, value.String(text))
	}
	return found
}

func (c configuration) set(key string, texts []string, add bool) {
	for i, text := range texts {
		mode := "--replace-all"
		if add || i > 0 {
			mode = "--add"
		}
		c.git("config", c.scope, mode, "--", key, text)
	}
}

func (c configuration) unset(key, values string, all bool) {
	mode := "--unset"
	if all {
		mode = "--unset-all"
	}
	c.run("config", words(c.scope, mode, "--", key), program.If(values != "", values))
}

type keyArg struct {
	Key string `arg:"key,required" doc:"The setting's name."`
}

type valuesArgs struct {
	Value    decl.Opt[string] `arg:"value" doc:"The one value."`
	Multivar decl.Names       `arg:"multivar" doc:"Several values, in order."`
}

func (a valuesArgs) wanted(r *repository) []string {
	if a.Value.Set == (len(a.Multivar) > 0) {
		r.fail(errors.New("Exactly one of 'value' and 'multivar' is required"))
	}
	return append(program.If(a.Value.Set, a.Value.Value), a.Multivar...)
}

type valueRegexArg struct {
	ValueRegex string `arg:"value_regex" doc:"Only the values that match this."`
}

type allArg struct {
	All bool `arg:"all" doc:"Take every value of a setting that has several."`
}

type configGetArgs struct {
	keyArg
	scopeArgs
	allArg
}

type configMatchArgs struct {
	keyArg
	valueRegexArg
	scopeArgs
	allArg
}

type configSetArgs struct {
	keyArg
	valuesArgs
	scopeArgs
	Add bool `arg:"add" doc:"Keep the values that it has."`
}

func configFunctions() []decl.Def {
	matching := func(r *repository, a configMatchArgs) *value.Map {
		return r.configuration(a.Dir, a.Global).matching(a.Key, a.ValueRegex)
	}
	return []decl.Def{
		query("git.config_get", "Return a setting, or None.", func(r *repository, a configGetArgs) value.Value {
			switch texts := r.configuration(a.Dir, a.Global).values(a.Key); {
			case len(texts) == 0:
				return nil
			case a.All:
				return value.Strings(texts)
			default:
				return value.String(texts[len(texts)-1])
			}
		}),
		query("git.config_get_regexp", "Return the settings whose names match a pattern.", matching),
		query("git.config_get_regex", "The same as git.config_get_regexp.", matching),
		action("git.config_set", "Change a setting, and return its values.", func(r *repository, a configSetArgs) []string {
			c := r.configuration(a.Dir, a.Global)
			c.set(a.Key, a.wanted(r), a.Add)
			return c.values(a.Key)
		}),
		action("git.config_unset", "Remove a setting.", func(r *repository, a configMatchArgs) bool {
			c := r.configuration(a.Dir, a.Global)
			if len(c.values(a.Key)) == 0 {
				r.fail(fmt.Errorf("Key '%s' does not exist", a.Key))
			}
			c.unset(a.Key, a.ValueRegex, a.All)
			return true
		}),
	}
}

type settingArgs struct {
	Name string `arg:"name,required" doc:"The setting's name; for git.config_unset, a pattern for whole names."`
	Repo string `arg:"repo" doc:"The repository; not needed with global."`
	userArgs
	encodingArg
	globalArg
}

func (a settingArgs) inspect(ctx context.Context, h decl.Reader) configuration {
	return inspect(ctx, h, cmp.Or(a.Repo, "/"), a.User).configuration(a.Repo, a.Global)
}

func (a settingArgs) change(ctx context.Context, w decl.Writer) configuration {
	return change(ctx, w, cmp.Or(a.Repo, "/"), a.User).configuration(a.Repo, a.Global)
}

type configSetStateArgs struct {
	settingArgs
	valuesArgs
}

var configSetState = decl.State[configSetStateArgs]{
	Name: "git.config_set",
	Doc:  "Ensure that a git setting has the given values.",
	Plan: func(ctx context.Context, h decl.Reader, a configSetStateArgs) (decl.Plan, error) {
		c := a.inspect(ctx, h)
		wanted, have := a.wanted(c.repository), c.values(a.Name)
		subject, shown, verb := "'"+a.Name+"'", value.Repr(value.Strings(wanted)), "added as"
		if a.Global {
			subject = "Global key " + subject
		}
		if a.Value.Set {
			shown = "'" + a.Value.Value + "'"
		}
		if c.err != nil || value.Equal(value.Strings(have), value.Strings(wanted)) {
			return decl.Satisfied("%s is already set to %s", subject, shown), c.err
		}
		difference := value.MapOf("old", nil, "new", wanted)
		if len(have) > 0 {
			verb, difference = "set to", value.MapOf("old", have, "new", wanted)
		}
		return decl.Steps(decl.Step{
			Would: fmt.Sprintf("%s would be %s %s", subject, verb, shown), Forecast: difference,
			Did: fmt.Sprintf("%s was %s %s", subject, verb, shown), Changes: value.MapOf(a.Name, difference),
			Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error {
				c := a.change(ctx, w)
				c.set(a.Name, wanted, false)
				return c.err
			},
		}), nil
	},
}

type configUnsetStateArgs struct {
	settingArgs
	valueRegexArg
	allArg
}

var configUnsetState = decl.State[configUnsetStateArgs]{
	Name: "git.config_unset",
	Doc:  "Ensure that git settings are absent.",
	Plan: func(ctx context.Context, h decl.Reader, a configUnsetStateArgs) (decl.Plan, error) {
		c := a.inspect(ctx, h)
		found := c.matching("^("+a.Name+")$", a.ValueRegex)
		if c.err != nil || found.Len() == 0 {
			return decl.Satisfied("No matching keys are set"), c.err
		}
		for key, texts := range found.Fields() {
			if len(value.Listed(texts)) > 1 && !a.All {
				return decl.Plan{}, fmt.Errorf("Multiple values are matched for %s: set 'all' to True to unset them all", key)
			}
		}
		return decl.Steps(decl.Step{
			Would:   fmt.Sprintf("%d key(s) would have value(s) unset", found.Len()),
			Did:     fmt.Sprintf("%d key(s) had value(s) unset", found.Len()),
			Changes: found,
			Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error {
				c := a.change(ctx, w)
				for key := range found.Fields() {
					c.unset(key, a.ValueRegex, true)
				}
				return c.err
			},
		}), nil
	},
}
