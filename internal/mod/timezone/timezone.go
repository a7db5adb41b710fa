// Package timezone is Salt's timezone module.
package timezone

import (
	"context"
	"errors"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
)

// Module holds the module's functions and its state.
var Module = decl.Module{Name: "timezone", Defs: []decl.Def{&system, &zone, &zoneCode, &offset, &setZone, &compare, &getClock, &setClock}}

var zone = decl.Query[decl.NoArgs, string]{
	Name: "timezone.get_zone",
	Doc:  "Return the machine's time zone, such as Europe/Paris.",
	Run:  func(_ context.Context, h decl.Reader, _ decl.NoArgs) (string, error) { return zoneIn(h.Reader, "/etc") },
}

// zoneIn prefers the link, which is what the C library and systemd go by.
func zoneIn(h host.Reader, etc string) (string, error) {
	target, linkErr := h.Readlink(etc + "/localtime")
	if _, name, ok := strings.Cut(target, "zoneinfo/"); ok {
		return name, nil
	}
	content, _ := h.ReadFile(etc + "/timezone")
	if name := strings.TrimSpace(string(content)); name != "" {
		return name, nil
	}
	if host.IsAbsent(linkErr) {
		return "UTC", nil
	}
	return "", errors.New("cannot name the time zone: /etc/localtime is not a link into zoneinfo, and there is no /etc/timezone")
}

var zoneCode = decl.Query[decl.NoArgs, string]{
	Name: "timezone.get_zonecode",
	Doc:  "Return the abbreviation of the time zone, such as CET.",
	Run:  func(ctx context.Context, h decl.Reader, _ decl.NoArgs) (string, error) { return date(ctx, h, "+%Z") },
}

var offset = decl.Query[decl.NoArgs, string]{
	Name: "timezone.get_offset",
	Doc:  "Return the offset from UTC, such as +0100.",
	Run:  func(ctx context.Context, h decl.Reader, _ decl.NoArgs) (string, error) { return date(ctx, h, "+%z") },
}

// date asks a new process, because this one keeps the zone that it started in.
func date(ctx context.Context, h decl.Reader, format string) (string, error) {
	exit, err := h.Probe(ctx, host.Command{Args: []string{"date", format}})
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(exit.Stdout), exit.Failure("date")
}
