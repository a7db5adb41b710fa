package test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/pkg"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/version"
)

type providerArgs struct {
	Module string `arg:"module,required" doc:"The name of a module."`
}

var provider = decl.Query[providerArgs, string]{
	Name: "test.provider", Doc: "Return Salt's name for what implements a module here, such as systemd_service, or empty text.",
	Run: func(ctx context.Context, h decl.Reader, a providerArgs) (string, error) {
		if !slices.ContainsFunc(h.Registry.FunctionNames(), func(name string) bool { return strings.HasPrefix(name, a.Module+".") }) &&
			providerOf(ctx, h, a.Module) == a.Module {
			return "", nil
		}
		return providerOf(ctx, h, a.Module), nil
	},
}

var providers = decl.Query[decl.NoArgs, *value.Map]{
	Name: "test.providers", Doc: "Map Salt's name for what implements each module here to that module.",
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) {
		modules := value.NewMap()
		for _, name := range h.Registry.FunctionNames() {
			if module, _, _ := strings.Cut(name, "."); !modules.Has(module) {
				modules.Set(providerOf(ctx, h, module), value.String(module))
			}
		}
		return modules, nil
	},
}

func providerOf(ctx context.Context, h decl.Reader, module string) string {
	switch {
	case module == "service" && h.SystemdBooted():
		return "systemd_service"
	case module == "service":
		return "debian_service"
	case module == "pkg":
		if rpm, _ := pkg.UsesRPM(ctx, h); rpm { // the pkg functions report a provider that is not supported
			return "yumpkg"
		}
		return "aptpkg"
	}
	return module
}

var saltVersion = decl.Query[decl.NoArgs, string]{
	Name: "test.version", Doc: "Return the Salt release that this minion matches.", Traits: decl.Traits{Tracked: true},
	Run: func(context.Context, decl.Reader, decl.NoArgs) (string, error) { return version.Salt, nil },
}

func versions() *value.Map {
	return value.MapOf(
		"Salt Version", value.MapOf("Salt", version.Salt, "Brine", version.Brine),
		"System Versions", value.MapOf("Go", runtime.Version(), "system", runtime.GOOS, "machine", runtime.GOARCH))
}

var versionsInformation = decl.Query[decl.NoArgs, *value.Map]{
	Name: "test.versions_information", Doc: "Return the versions of Brine and of what it runs on.",
	Run: func(context.Context, decl.Reader, decl.NoArgs) (*value.Map, error) { return versions(), nil },
}

var versionsReport = decl.Query[decl.NoArgs, string]{
	Name: "test.versions_report", Doc: "Return the versions of Brine and of what it runs on, as text.",
	Traits: decl.Traits{Aliases: []string{"test.versions"}},
	Run: func(context.Context, decl.Reader, decl.NoArgs) (string, error) {
		var lines []string
		for heading, section := range versions().Fields() {
			lines = append(lines, heading+":")
			for name, number := range section.(*value.Map).Fields() {
				lines = append(lines, fmt.Sprintf("%14s: %s", name, value.Str(number)))
			}
		}
		return strings.Join(lines, "\n"), nil
	},
}
