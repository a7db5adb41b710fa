package python

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
)

// definedNames lists the functions that a module's text defines, under their aliases.
func definedNames(text string) (names []string) {
	text = strings.TrimPrefix(text, "\ufeff")
	_, table, _ := strings.Cut(patterns().aliases.FindString(text), "{")
	aliases := map[string]string{}
	for pair := range strings.SplitSeq(table, ",") {
		if name, alias, ok := strings.Cut(pair, ":"); ok {
			aliases[strings.Trim(name, "\"' \t\r\n")] = strings.Trim(alias, "\"' \t\r\n")
		}
	}
	for _, match := range patterns().definition.FindAllStringSubmatch(text, -1) {
		name := match[1] + match[2]
		if alias, ok := aliases[name]; ok {
			name = alias
		}
		names = append(names, name)
	}
	return names
}

// outline holds the full names that a tree's Python seems to define. Its functions and states cannot be run.
type outline map[Kind]map[string]bool

// Outline finds the functions and states in the file roots and the configured folders, by reading their text.
func Outline(ctx context.Context, env *decl.Env) (decl.Extension, error) {
	saltenvs, err := env.SaltEnvs(ctx)
	if err != nil {
		return nil, err
	}
	o, unsynced := outline{Modules: {}, States: {}}, *env.Config
	unsynced.ExtensionModules = "" // what this machine has synced says nothing of the tree
	for k := range o {
		for _, s := range k.sources(&unsynced) {
			text, err := os.ReadFile(s.path)
			if err != nil {
				return nil, err
			}
			o.add(k, s.name, string(text))
		}
		for _, saltenv := range saltenvs {
			if err := o.addTree(ctx, env.Roots(saltenv), k); err != nil {
				return nil, err
			}
		}
	}
	return o, nil
}

func (o outline) addTree(ctx context.Context, roots decl.Roots, k Kind) error {
	dir := "_" + string(k)
	files, err := roots.List(ctx, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, file := range files {
		module, isPython := strings.CutSuffix(file.Path, ".py")
		if module = strings.TrimSuffix(module, "/__init__"); isPython && !file.Dir && path.Dir(module) == dir && isPublic(path.Base(module)) {
			text, err := roots.Read(ctx, file.Path)
			if err != nil {
				return err
			}
			o.add(k, path.Base(module), string(text))
		}
	}
	return nil
}

func (o outline) add(k Kind, name, text string) {
	for _, module := range append(virtualNames(text), name) {
		for _, function := range definedNames(text) {
			o[k][module+"."+function] = true
		}
	}
}

func takingAnything(name string) decl.Foreign {
	return decl.Foreign{Name: name, Params: []decl.Param{{Name: "*"}, {Name: "**"}}}
}

func (o outline) Function(name string, _ bool) (*decl.Function, error) {
	if !o[Modules][name] {
		return nil, nil
	}
	return takingAnything(name).Function("", nil), nil
}

func (o outline) State(name string, _ bool) (*decl.StateFunction, error) {
	if !o[States][name] {
		return nil, nil
	}
	return takingAnything(name).State(true, nil), nil
}

func (o outline) FunctionNames() []string { return slices.Collect(maps.Keys(o[Modules])) }
func (o outline) StateNames() []string    { return slices.Collect(maps.Keys(o[States])) }
func (outline) Reload()                   {}
