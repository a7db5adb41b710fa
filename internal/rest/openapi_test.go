package rest

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func TestOpenAPIListsExactlyTheRoutes(t *testing.T) {
	description := testenv.Must(describeAPI("", hookPath))(t)
	described := map[string]*value.Map{}
	for path, methods := range description.Get("paths").(*value.Map).Fields() {
		for method, operation := range methods.(*value.Map).Fields() {
			described[strings.ToUpper(method)+" "+path] = operation.(*value.Map)
		}
	}
	for _, route := range Routes() {
		name := route.Method + " " + strings.NewReplacer("{$}", "", "...", "").Replace(route.Pattern)
		if operation := described[name]; operation == nil {
			t.Errorf("%s is not described", name)
		} else if isOpen := operation.Has("security"); isOpen == route.Login {
			t.Errorf("%s needs a login: %t, but its description says otherwise", name, route.Login)
		}
		delete(described, name)
	}
	for name := range described {
		t.Errorf("%s is described, but not served", name)
	}
	clients, _ := value.Traverse(description, "components/schemas/Command/properties/client/enum", "/")
	var names []string
	for _, name := range value.Listed(clients) {
		names = append(names, value.Str(name))
	}
	if want := slices.Sorted(slices.Values(Clients())); !slices.Equal(names, want) {
		t.Errorf("the described clients are %q, want %q", names, want)
	}
	for _, reference := range regexp.MustCompile(`'#/([^']+)'`).FindAllStringSubmatch(openAPI, -1) {
		if _, found := value.Traverse(description, reference[1], "/"); !found {
			t.Errorf("%s refers to nothing", reference[0])
		}
	}
}

func TestOpenAPIFollowsTheSettings(t *testing.T) {
	description := testenv.Must(describeAPI("/salt", "/ci"))(t)
	paths := description.Get("paths").(*value.Map)
	if servers := value.Repr(description.Get("servers")); servers != "[{'url': '/salt'}]" || !paths.Has("/ci/{tag}") || paths.Has("/hook") {
		t.Errorf("the servers are %s, and the paths %s", servers, value.Repr(paths))
	}
}
