package cmd

import (
	"context"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// locate also searches the system's folders, which a daemon's PATH may lack.
func locate(h decl.Reader, programs ...string) value.Value {
	path, _ := h.Getenv("PATH")
	for _, program := range programs {
		found := search(h, program, path+":/sbin:/bin:/usr/sbin:/usr/bin:/usr/local/sbin:/usr/local/bin")
		if strings.Contains(program, "/") {
			found, _ = h.LookPath(program)
		}
		if found != "" {
			return value.String(found)
		}
	}
	return nil
}

type programArgs struct {
	Program string `arg:"cmd,required" doc:"The name of a program."`
}

var which = decl.Query[programArgs, value.Value]{
	Name: "cmd.which", Doc: "Return the path of a program, or None.",
	Run: func(_ context.Context, h decl.Reader, a programArgs) (value.Value, error) {
		return locate(h, a.Program), nil
	},
}

var hasExec = decl.Query[programArgs, bool]{
	Name: "cmd.has_exec", Doc: "Report whether a program is installed.",
	Run: func(_ context.Context, h decl.Reader, a programArgs) (bool, error) {
		return locate(h, a.Program) != nil, nil
	},
}

type programsArgs struct {
	Programs []string `arg:"cmds,required" doc:"The names of programs."`
}

var whichBin = decl.Query[programsArgs, value.Value]{
	Name: "cmd.which_bin", Doc: "Return the path of the first of some programs that is installed, or None.",
	Run: func(_ context.Context, h decl.Reader, a programsArgs) (value.Value, error) {
		return locate(h, a.Programs...), nil
	},
}

var shells = decl.Query[decl.NoArgs, []string]{
	Name: "cmd.shells", Doc: "List the shells in /etc/shells.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (paths []string, err error) {
		content, err := h.ReadFile("/etc/shells")
		for entry := range strings.Lines(string(content)) {
			if entry = strings.TrimSpace(entry); entry != "" && entry[0] != '#' {
				paths = append(paths, entry)
			}
		}
		return paths, err
	},
}
