// Package kmod is Salt's kmod module: the kernel's loadable modules.
package kmod

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/program"
)

// Module holds the module's functions and states.
var Module = decl.Module{Name: "kmod", Defs: []decl.Def{
	&present, &absent, &available, &checkAvailable, &lsmod, &modList, &isLoaded, &load, &remove,
}}

// canonical returns the kernel's spelling of a module's name.
func canonical[S ~string](name S) string { return strings.ReplaceAll(string(name), "-", "_") }

type module struct {
	Size       string   `value:"size"`
	Name       string   `value:"module"`
	Users      string   `value:"depcount"`
	Dependents []string `value:"deps"`
}

func modules(ctx context.Context, h decl.Reader) (found []module, err error) {
	output, err := program.Ask(ctx, h, "lsmod")
	for line := range strings.Lines(output) {
		if f := strings.Fields(strings.ReplaceAll(line, ",", " ")); len(f) >= 3 && f[0] != "Module" {
			found = append(found, module{f[1], f[0], f[2], f[3:]})
		}
	}
	return found, err
}

func loaded(ctx context.Context, h decl.Reader) (names []string, err error) {
	found, err := modules(ctx, h)
	for _, m := range found {
		names = append(names, canonical(m.Name))
	}
	slices.Sort(names)
	return names, err
}

func moduleDir(h decl.Reader) string { return "/lib/modules/" + h.Uname().Release + "/" }

func nameOfFile(path string) (string, bool) {
	name, _, ok := strings.Cut(filepath.Base(path), ".ko")
	return canonical(name), ok
}

func builtIn(h decl.Reader) (names []string, err error) {
	paths, err := conffile.Read(h.Reader, moduleDir(h)+"modules.builtin")
	for _, path := range paths {
		if name, ok := nameOfFile(path); ok {
			names = append(names, name)
		}
	}
	return names, err
}

// bootFile lists the modules that are loaded at boot.
func bootFile(h decl.Reader) string {
	if h.SystemdBooted() {
		return "/etc/modules-load.d/salt_managed.conf"
	}
	return "/etc/modules"
}

// nameOnLine returns "" for a comment.
func nameOnLine(line string) string {
	line, _, _ = strings.Cut(line, "#")
	return canonical(append(strings.Fields(line), "")[0])
}

func persistent(h decl.Reader) (names []string, err error) {
	path := bootFile(h)
	lines, err := conffile.Read(h.Reader, path)
	for _, line := range lines {
		if name := nameOnLine(line); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func editBootFile(w decl.Writer, change func([]string) []string) error {
	path := bootFile(w.Reader())
	if err := w.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return conffile.Edit(w, path, change)
}

var available = decl.Query[decl.NoArgs, []string]{
	Name: "kmod.available", Doc: "List the running kernel's modules, loadable and built in.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) ([]string, error) {
		names, err := builtIn(h)
		if err != nil || !h.Exists(moduleDir(h)) {
			return nil, err
		}
		err = h.WalkDir(moduleDir(h), func(path string, _ fs.DirEntry, err error) error {
			if name, ok := nameOfFile(path); ok {
				names = append(names, name)
			}
			return err
		})
		slices.Sort(names)
		return slices.Compact(names), err
	},
}

type modArg struct {
	Mod conffile.Word `arg:"mod,required" doc:"The kernel module."`
}

var checkAvailable = decl.Query[modArg, bool]{
	Name: "kmod.check_available", Doc: "Return whether the running kernel has a module.",
	Run: func(ctx context.Context, h decl.Reader, a modArg) (bool, error) {
		names, err := available.Run(ctx, h, decl.NoArgs{})
		return slices.Contains(names, canonical(a.Mod)), err
	},
}

var lsmod = decl.Query[decl.NoArgs, []module]{
	Name: "kmod.lsmod", Doc: "Describe the loaded modules.",
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) ([]module, error) { return modules(ctx, h) },
}

type listArgs struct {
	OnlyPersist bool `arg:"only_persist" doc:"List those that are loaded at boot instead."`
}

var modList = decl.Query[listArgs, []string]{
	Name: "kmod.mod_list", Doc: "List the loaded modules.",
	Run: func(ctx context.Context, h decl.Reader, a listArgs) ([]string, error) {
		if a.OnlyPersist {
			return persistent(h)
		}
		return loaded(ctx, h)
	},
}

var isLoaded = decl.Query[modArg, bool]{
	Name: "kmod.is_loaded", Doc: "Return whether a module is loaded.",
	Run: func(ctx context.Context, h decl.Reader, a modArg) (bool, error) {
		names, err := loaded(ctx, h)
		return slices.Contains(names, canonical(a.Mod)), err
	},
}

type loadArgs struct {
	modArg
	Persist bool `arg:"persist" doc:"Change the list of modules that are loaded at boot too."`
}

func without(names, others []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(others, name) })
}

var load = decl.Action[loadArgs, []string]{
	Name: "kmod.load", Doc: "Load a module, and list those that this added.",
	Run: func(ctx context.Context, w decl.Writer, a loadArgs) ([]string, error) {
		before, err := loaded(ctx, w.Reader())
		if err == nil {
			_, err = program.Run(ctx, w, "modprobe", string(a.Mod))
		}
		if err == nil && a.Persist {
			err = editBootFile(w, a.listed)
		}
		if err != nil {
			return nil, err
		}
		after, err := loaded(ctx, w.Reader())
		return without(after, before), err
	},
}

func (a modArg) listed(lines []string) []string {
	if slices.ContainsFunc(lines, func(line string) bool { return nameOnLine(line) == canonical(a.Mod) }) {
		return lines
	}
	if at := slices.Index(lines, "#"+string(a.Mod)); at >= 0 {
		return slices.Replace(lines, at, at+1, string(a.Mod))
	}
	return append(lines, string(a.Mod))
}

type commentArg struct {
	Comment bool `arg:"comment" default:"true" doc:"With persist, comment its line out instead of removing it."`
}

type removeArgs struct {
	loadArgs
	commentArg
}

var remove = decl.Action[removeArgs, []string]{
	Name: "kmod.remove", Doc: "Unload a module, and list those that this removed.",
	Run: func(ctx context.Context, w decl.Writer, a removeArgs) ([]string, error) {
		before, err := loaded(ctx, w.Reader())
		if err == nil && slices.Contains(before, canonical(a.Mod)) {
			_, err = program.Run(ctx, w, "rmmod", string(a.Mod))
		}
		if err == nil && a.Persist {
			err = editBootFile(w, a.unlisted)
		}
		if err != nil {
			return nil, err
		}
		after, err := loaded(ctx, w.Reader())
		return without(before, after), err
	},
}

func (a removeArgs) unlisted(lines []string) (kept []string) {
	for _, line := range lines {
		if nameOnLine(line) != canonical(a.Mod) {
			kept = append(kept, line)
		} else if a.Comment {
			kept = append(kept, "#"+line)
		}
	}
	return kept
}
