// Package locale is Salt's locale module: which locales are compiled, and which one the machine uses.
package locale

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/phased"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the module's functions and states.
var Module = decl.Module{Name: "locale", Defs: []decl.Def{&system, &present, &listAvail, &avail, &get, &set, &generate}}

// name is a locale as language[.codeset][@modifier], perhaps followed by its charmap as in locale.gen(5).
type name struct{ text, language, codeset, modifier, charmap string }

func parseName(text string) (n name) {
	n.text = strings.Join(strings.Fields(text), " ")
	n.language, n.charmap, _ = strings.Cut(n.text, " ")
	if at := strings.Index(n.language, "@"); at >= 0 {
		n.language, n.modifier = n.language[:at], n.language[at:]
	}
	n.language, n.codeset, _ = strings.Cut(n.language, ".")
	return n
}

// Parse reads the argument. The files that hold it are read by shells.
func (n *name) Parse(v value.Value) error {
	if *n = parseName(value.Str(v)); !regexp.MustCompile(`^[A-Za-z][\w.@-]*( \w[\w.-]*)?$`).MatchString(value.Str(v)) {
		return fmt.Errorf("%s is not the name of a locale", value.Repr(v))
	}
	return nil
}

func (n name) locale() string { return strings.TrimSuffix(n.text, " "+n.charmap) }

// same compares as the C library does, to which UTF-8 and utf8 are one.
func (n name) same(other name) bool {
	fold := func(codeset string) string { return strings.ToLower(strings.ReplaceAll(codeset, "-", "")) }
	return n.language == other.language && n.modifier == other.modifier && fold(n.codeset) == fold(other.codeset)
}

func (n name) isOn(line string) bool { return n.same(parseName(line)) }

func (n name) isCompiled(ctx context.Context, h decl.Reader) (bool, error) {
	all, err := listAvail.Run(ctx, h, decl.NoArgs{})
	return slices.ContainsFunc(all, n.isOn), err
}

func (n name) compile(ctx context.Context, w decl.Writer) error {
	supported, err := conffile.Read(w.Writer.Reader, "/usr/share/i18n/SUPPORTED")
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(supported, n.isOn); at >= 0 {
		n = parseName(supported[at])
	} else if !w.Exists("/usr/share/i18n/locales/" + n.language + n.modifier) {
		return fmt.Errorf("the locale %s is not defined in /usr/share/i18n; is the package locales or glibc-locale-source installed?", n.text)
	}
	charmap := cmp.Or(n.charmap, strings.Replace(n.codeset, "utf8", "UTF-8", 1), "UTF-8")
	if _, err = program.Run(ctx, w, "localedef", "-i", n.language+n.modifier, "-f", charmap, n.locale()); err != nil || !w.Exists("/etc/locale.gen") {
		return err
	}
	// An upgrade runs locale-gen, which keeps only what is listed.
	return conffile.Edit(w, "/etc/locale.gen", func(lines []string) []string {
		entry := n.locale() + " " + charmap
		if slices.ContainsFunc(lines, n.isOn) {
			return lines
		}
		if at := slices.IndexFunc(lines, func(line string) bool { return strings.Trim(line, "# \t") == entry }); at >= 0 {
			return slices.Replace(lines, at, at+1, entry)
		}
		return append(lines, entry)
	})
}

func settingsFile(h decl.Reader) string {
	if h.Exists("/etc/debian_version") {
		return "/etc/default/locale"
	}
	return "/etc/locale.conf"
}

func (n name) choose(ctx context.Context, w decl.Writer) error {
	if compiled, err := n.isCompiled(ctx, w.Reader()); !compiled {
		return cmp.Or(err, fmt.Errorf("the locale %s is not compiled; locale.present does that", n.text))
	}
	return conffile.SetVariable(w, settingsFile(w.Reader()), "LANG", `"`+n.locale()+`"`)
}

var listAvail = decl.Query[decl.NoArgs, []string]{
	Name: "locale.list_avail", Doc: "List the compiled locales.",
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) ([]string, error) {
		output, err := program.Ask(ctx, h, "locale", "-a")
		return strings.Fields(output), err
	},
}

type localeArg struct {
	Locale name `arg:"locale,required" doc:"A locale, such as en_US.UTF-8."`
}

var avail = decl.Query[localeArg, bool]{
	Name: "locale.avail", Doc: "Return whether a locale is compiled.",
	Run: func(ctx context.Context, h decl.Reader, a localeArg) (bool, error) {
		return a.Locale.isCompiled(ctx, h)
	},
}

var get = decl.Query[decl.NoArgs, string]{
	Name: "locale.get_locale", Doc: "Return the machine's locale.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (string, error) {
		lines, err := conffile.Read(h.Reader, settingsFile(h))
		current, _ := conffile.Variable(lines, "LANG")
		return current, err
	},
}

var set = decl.Action[localeArg, bool]{
	Name: "locale.set_locale", Doc: "Set the machine's locale.",
	Run: func(ctx context.Context, w decl.Writer, a localeArg) (bool, error) {
		return true, a.Locale.choose(ctx, w)
	},
}

type generateArgs struct {
	localeArg
	Verbose bool `arg:"verbose,unsupported" doc:"Return the compiler's output."`
}

var generate = decl.Action[generateArgs, bool]{
	Name: "locale.gen_locale", Doc: "Compile a locale.",
	Run: func(ctx context.Context, w decl.Writer, a generateArgs) (bool, error) {
		return true, a.Locale.compile(ctx, w)
	},
}

type stateArgs struct {
	Name name `arg:"name,required" doc:"A locale, such as en_US.UTF-8."`
}

func (a stateArgs) plan(would, did string, do func(context.Context, decl.Writer) error) decl.Plan {
	var plan phased.Plan
	plan.Add(would, did, value.MapOf("locale", a.Name.text), do)
	return plan.Join("")
}

var system = decl.State[stateArgs]{
	Name: "locale.system", Doc: "Ensure the machine's locale.",
	Plan: func(ctx context.Context, h decl.Reader, a stateArgs) (decl.Plan, error) {
		if current, err := get.Run(ctx, h, decl.NoArgs{}); err != nil || current == a.Name.locale() {
			return decl.Satisfied("System locale %s already set", a.Name.text), err
		}
		return a.plan("System locale "+a.Name.text+" needs to be set", "Set system locale "+a.Name.text, a.Name.choose), nil
	},
}

var present = decl.State[stateArgs]{
	Name: "locale.present", Doc: "Ensure that a locale is compiled.",
	Plan: func(ctx context.Context, h decl.Reader, a stateArgs) (decl.Plan, error) {
		if compiled, err := a.Name.isCompiled(ctx, h); err != nil || compiled {
			return decl.Satisfied("Locale %s is already present", a.Name.text), err
		}
		return a.plan("Locale "+a.Name.text+" needs to be generated", "Generated locale "+a.Name.text, a.Name.compile), nil
	},
}
