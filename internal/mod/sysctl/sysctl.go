// Package sysctl is Salt's sysctl module: the kernel's parameters.
package sysctl

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
)

// Module holds the module's functions and its state.
var Module = decl.Module{Name: "sysctl", Defs: []decl.Def{&present, &get, &show, &assign, &persist, &defaultConfig}}

type getArgs struct {
	Name string `arg:"name,required" doc:"The parameter, such as net.ipv4.ip_forward."`
}

var get = decl.Query[getArgs, string]{
	Name: "sysctl.get",
	Doc:  "Return a kernel parameter, or sysctl's message if there is none by that name.",
	Run: func(_ context.Context, h decl.Reader, a getArgs) (string, error) {
		path := pathOf(a.Name)
		content, err := h.ReadFile(path)
		if host.IsAbsent(err) {
			// Templates probe for a parameter with "| int(-1)", so this must not stop them.
			return "sysctl: cannot stat " + path + ": No such file or directory", nil
		}
		return strings.TrimSpace(string(content)), err
	},
}

// pathOf follows sysctl.d(5): if the first separator is a dot, dots and slashes change places.
func pathOf(name string) string {
	if i := strings.IndexAny(name, "./"); i >= 0 && name[i] == '.' {
		name = strings.NewReplacer(".", "/", "/", ".").Replace(name)
	}
	return "/proc/sys" + filepath.Clean("/"+name)
}
