package rest

import (
	"cmp"
	_ "embed"
	"net/http"

	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/version"
	"github.com/brine-cm/brine/internal/yaml"
)

//go:embed openapi.yaml
var openAPI string

// describeAPI returns the OpenAPI description, with the paths where the settings have put them.
func describeAPI(prefix, hooks string) (*value.Map, error) {
	loaded, err := yaml.Load(openAPI)
	if err != nil {
		return nil, err
	}
	description, paths := loaded.(*value.Map), value.NewMap()
	for path, methods := range description.Get("paths").(*value.Map).Fields() {
		if below, isHook := cutFolder(path, hookPath); isHook {
			path = hooks + below
		}
		paths.Set(path, methods)
	}
	description.Get("info").(*value.Map).Set("version", value.String(version.Brine))
	description.Update(value.MapOf("paths", paths, "servers", value.ListOf(value.MapOf("url", cmp.Or(prefix, "/")))))
	return description, nil
}

func (x *exchange) showOpenAPI() error {
	description, err := describeAPI(x.Prefix, x.HookPath)
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, description)
}
