// Package python runs a tree's Python extensions, in worker processes that start on first need.
package python

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/config"
)

// Kind is a kind of extension. In a tree, its folder has an underscore in front.
type Kind string

// The kinds that Brine loads. None has no modules.
const (
	None      Kind = ""
	Beacons   Kind = "beacons"
	Grains    Kind = "grains"
	Modules   Kind = "modules"
	Pillar    Kind = "pillar"
	Returners Kind = "returners"
	Runners   Kind = "runners"
	States    Kind = "states"
	Utils     Kind = "utils"
)

// Kinds lists those that Brine loads.
func Kinds() []Kind {
	return []Kind{Beacons, Grains, Modules, Pillar, Returners, Runners, States, Utils}
}

// Loads reports whether Brine loads extensions of a kind, such as "modules".
func Loads(kind string) bool { return slices.Contains(Kinds(), Kind(kind)) }

// SaltKinds are all the kinds of extension that Salt syncs from a tree.
func SaltKinds() []string {
	return strings.Fields(`clouds beacons modules states sdb grains renderers returners output utils
		log_handlers executors proxymodules engines thorium serializers matchers pillar`)
}

// Lacks reports whether Salt would load the extensions in a tree's folder, such as "_engines", and Brine does not.
func Lacks(folder string) bool {
	kind, marked := strings.CutPrefix(folder, "_")
	return marked && !Loads(kind) && slices.Contains(append(SaltKinds(), "proxy", "auth", "tops", "wheel", "queues", "roster", "fileserver", "cache"), kind)
}

// configured lists the folders that the settings add.
func (k Kind) configured(c *config.Minion) []string {
	dirs := map[Kind][]string{
		Beacons: c.BeaconsDirs, Grains: c.GrainsDirs, Modules: c.ModuleDirs, Pillar: c.PillarDirs,
		Returners: c.ReturnerDirs, Runners: c.RunnerDirs, States: c.StatesDirs, Utils: c.UtilsDirs,
	}
	return dirs[k]
}

// dirs lists the folders of the kind. An earlier one hides a later one's module of the same name.
func (k Kind) dirs(c *config.Minion) (dirs []string) {
	if k == None {
		return nil
	}
	// As in Salt, one of module_dirs may hold a folder for each kind.
	for _, dir := range c.ModuleDirs {
		dirs = append(dirs, filepath.Join(dir, string(k)), filepath.Join(dir, "_"+string(k)))
	}
	dirs = append(dirs, k.configured(c)...)
	if c.ExtensionModules != "" {
		dirs = append(dirs, filepath.Join(c.ExtensionModules, string(k)))
	}
	return dirs
}

// A source is a module's file, or the __init__.py of a package.
type source struct{ name, path string }

func (k Kind) sources(c *config.Minion) (found []source) {
	for _, dir := range k.dirs(c) {
		entries, _ := os.ReadDir(dir) // most do not exist
		for _, entry := range entries {
			name, isFile := strings.CutSuffix(entry.Name(), ".py")
			file := filepath.Join(dir, entry.Name())
			if !isFile {
				file = filepath.Join(file, "__init__.py")
			}
			_, err := os.Stat(file)
			if err == nil && isPublic(name) && !slices.ContainsFunc(found, func(s source) bool { return s.name == name }) {
				found = append(found, source{name, file})
			}
		}
	}
	return found
}

func isPublic(name string) bool { return name != "" && name[0] != '_' && name[0] != '.' }

// Names lists the names that modules of a kind may load under, without running them.
func Names(c *config.Minion, k Kind) (names []string) {
	for _, s := range k.sources(c) {
		text, _ := os.ReadFile(s.path) // loading reports it
		names = append(append(names, s.name), virtualNames(string(text))...)
	}
	return names
}

// MaySupply reports whether it is worth starting Python to look for a function.
// One that is built in is only looked for in modules that spell out its module's name.
func MaySupply(c *config.Minion, k Kind, function string, builtIn bool) bool {
	return maySupply(Names(c, k), function, builtIn)
}

func maySupply(names []string, function string, builtIn bool) bool {
	return slices.Contains(names, moduleOf(function)) || !builtIn && len(names) > 0
}

func moduleOf(function string) string {
	module, _, _ := strings.Cut(function, ".")
	return module
}

// Stamp returns a text that changes when a module of the kinds does.
func Stamp(c *config.Minion, kinds ...Kind) string {
	var stamp strings.Builder
	for _, k := range kinds {
		for _, s := range k.sources(c) {
			if info, err := os.Stat(s.path); err == nil {
				fmt.Fprintln(&stamp, s.path, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return stamp.String()
}

var patterns = sync.OnceValue(func() (p struct{ naming, word, definition, aliases *regexp.Regexp }) {
	p.naming = regexp.MustCompile(`(?m)^__virtual(?:name|_aliases)__\s*=.*|^def __virtual__\(.*(?:\n(?:[ \t\r#].*)?$)*`)
	p.word = regexp.MustCompile(`(?:=|return|else|[(\[,])\s*["']([\w-]+)["']`)
	p.definition = regexp.MustCompile(`(?m)^(?:def\s+([a-zA-Z]\w*)\s*\(|([a-z]\w*)\s*=\s*[a-z_][\w.]*(?:alias_function\(.*)?\s*$)`)
	p.aliases = regexp.MustCompile(`(?m)^__func_alias__\s*=\s*\{[^}]*`)
	return p
})

// virtualNames errs towards too many.
func virtualNames(text string) (names []string) {
	for _, part := range patterns().naming.FindAllString(strings.TrimPrefix(text, "\ufeff"), -1) {
		for _, word := range patterns().word.FindAllStringSubmatch(part, -1) {
			names = append(names, word[1])
		}
	}
	return names
}
