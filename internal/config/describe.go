package config

import (
	"cmp"
	"reflect"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/value"
)

// topic is a blank field that heads the settings below it. Its tags give a Topic's Title (doc) and Pages (see),
// and who reads the settings (on), unless one has that tag itself.
type topic struct{}

// Topic is a group of settings in the reference.
type Topic struct {
	Title string
	// Pages are those in docs/ that say more.
	Pages    []string
	Settings []Setting
}

// Setting describes a setting that Brine honours.
type Setting struct {
	// Keys is its name, or several names or globs with spaces between them.
	Keys string
	// On is master, minion, both, or roots for whichever holds the trees: a master or a masterless minion.
	On, Type string
	// Default is in YAML. In a path, ROLE stands for master or minion.
	Default, Doc string
}

// Describe lists the settings that Brine honours.
func Describe() []Topic {
	return append(describeFields(nil, reflect.TypeFor[Master]()), Topic{
		Title: "Git", Pages: []string{"git.md"}, Settings: []Setting{
			{"gitfs_remotes", "roots", "list", "[]", "The repositories that the git backend serves."},
			{strings.Join(gitSettings("gitfs_", gitfsShared), " "), "roots", "as the option", "", "The default of that option for each gitfs remote."},
			{strings.Join(gitSettings("git_pillar_", gitPillarShared), " "), "roots", "as the option", "", "The same for each git pillar remote."},
		},
	}, Topic{Title: "Output", Settings: outputSettings}, Topic{Title: "Others", Pages: []string{"access.md", "returners.md"}, Settings: otherSettings})
}

func describeFields(topics []Topic, settings reflect.Type) []Topic {
	paths := defaultPaths("brine", "master", nil)
	var on string
	for field := range settings.Fields() {
		tag := field.Tag.Get
		switch key, option, _ := strings.Cut(tag("opt"), ","); {
		case field.Anonymous:
			topics = describeFields(topics, field.Type)
		case field.Type == reflect.TypeFor[topic]():
			topics, on = append(topics, Topic{Title: tag("doc"), Pages: strings.Fields(tag("see"))}), tag("on")
		case key != "":
			last := &topics[len(topics)-1]
			last.Settings = append(last.Settings, Setting{
				Keys: key, On: cmp.Or(tag("on"), on), Type: cmp.Or(option, typeName(field.Type)), Doc: tag("doc"),
				Default: cmp.Or(tag("default"), strings.Replace(paths.Text(key), "master", "ROLE", 1)),
			})
		}
	}
	return topics
}

func typeName(t reflect.Type) string {
	return map[reflect.Type]string{
		reflect.TypeFor[string]():        "text",
		reflect.TypeFor[[]string]():      "texts",
		reflect.TypeFor[bool]():          "boolean",
		reflect.TypeFor[int]():           "integer",
		reflect.TypeFor[float64]():       "number",
		reflect.TypeFor[time.Duration](): "seconds",
		reflect.TypeFor[value.Value]():   "any",
		reflect.TypeFor[[]value.Value](): "list",
		reflect.TypeFor[*value.Map]():    "mapping",
		reflect.TypeFor[[]Root]():        "mapping",
	}[t]
}
