package status

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

var procs = decl.Query[decl.NoArgs, *value.Map]{
	Name: "status.procs",
	Doc:  "Return the user and the command line of each process.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) {
		dirs, err := h.Glob("/proc/[0-9]*")
		slices.SortStableFunc(dirs, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
		all := value.NewMap()
		for _, dir := range dirs {
			info, statErr := h.Stat(dir)
			arguments, _ := h.ReadFile(dir + "/cmdline")
			name, readErr := h.ReadFile(dir + "/comm")
			if statErr != nil || readErr != nil {
				continue // it has ended
			}
			uid, command := strconv.Itoa(info.UID), strings.TrimSpace(strings.ReplaceAll(string(arguments), "\x00", " "))
			user, _ := h.LookupUser(uid)
			all.Set(filepath.Base(dir), value.MapOf("user", cmp.Or(user.Name, uid), "cmd", cmp.Or(command, "["+strings.TrimSpace(string(name))+"]")))
		}
		return all, err
	},
}

type pidArgs struct {
	Pattern string `arg:"sig,required" doc:"A regular expression for part of the command line."`
}

var pid = decl.Query[pidArgs, string]{
	Name: "status.pid",
	Doc:  "Return the ids of matching processes, one a line.",
	Run: func(ctx context.Context, h decl.Reader, a pidArgs) (string, error) {
		re, err := pyre.Compile(a.Pattern, 0)
		if err != nil {
			return "", err
		}
		all, err := procs.Run(ctx, h, decl.NoArgs{})
		var found []string
		for id := range all.Fields() {
			command := all.Map(id).Text("cmd")
			match, err := re.Search(command)
			if err != nil {
				return "", err
			}
			if match != nil && !strings.Contains(command, "status.pid") { // the command that asks holds the pattern
				found = append(found, id)
			}
		}
		return strings.Join(found, "\n"), err
	},
}

var who = decl.Query[decl.NoArgs, []*value.Map]{
	Name: "status.w",
	Doc:  "Describe the sessions of those who are logged in.",
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) ([]*value.Map, error) {
		output, err := program.Ask(ctx, h, "w")
		return sessions(output), err
	},
}

// sessions goes by w's header, because its FROM column is on in some builds and off in others.
func sessions(output string) (found []*value.Map) {
	_, output, _ = strings.Cut(output, "\n")
	header, body, _ := strings.Cut(output, "\n")
	names := strings.Fields(strings.ToLower(strings.ReplaceAll(header, "@", "")))
	for _, row := range rows(body, max(1, len(names))) {
		session := value.NewMap()
		for i, name := range names {
			if name == "what" {
				session.Set(name, value.String(strings.Join(row[i:], " ")))
			} else if name != "from" {
				session.Set(name, value.String(row[i]))
			}
		}
		found = append(found, session)
	}
	return found
}
