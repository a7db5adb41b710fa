// Package git is Salt's git module, which runs the git program.
package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
)

// Module holds the module's functions.
var Module = decl.Module{Name: "git", Defs: []decl.Def{&currentBranch}}

type checkoutArgs struct {
	Dir           string `arg:"cwd,required" doc:"The checkout's absolute path."`
	User          string `arg:"user" doc:"The user to run git as."`
	Password      string `arg:"password,unsupported" doc:"For Windows only."`
	IgnoreRetcode bool   `arg:"ignore_retcode" doc:"Return git's output even if it fails."`
	Encoding      string `arg:"output_encoding,unsupported" doc:"The encoding of git's output."`
}

func (a checkoutArgs) probe(ctx context.Context, h decl.Reader, words ...string) (string, error) {
	if !filepath.IsAbs(a.Dir) {
		return "", fmt.Errorf("cwd '%s' is not an absolute path", a.Dir)
	}
	if a.User != "" {
		user, err := h.LookupUser(a.User)
		if err != nil {
			return "", err
		}
		ctx = host.WithRunAs(ctx, user)
	}
	exit, err := h.Probe(ctx, host.Command{Args: append([]string{"git"}, words...), Dir: a.Dir})
	if err == nil && !a.IgnoreRetcode {
		err = exit.Failure("git " + words[0])
	}
	return strings.TrimSpace(exit.Stdout), err
}

var currentBranch = decl.Query[checkoutArgs, string]{
	Name: "git.current_branch",
	Doc:  "Return the branch that is checked out, or HEAD if there is none.",
	Run: func(ctx context.Context, h decl.Reader, a checkoutArgs) (string, error) {
		return a.probe(ctx, h, "rev-parse", "--abbrev-ref", "HEAD")
	},
}
