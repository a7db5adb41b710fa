package gitfs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/files"
)

// View is the commits of a Set at one moment. It serves files.Trees.
type View struct {
	ctx  context.Context //nolint:containedctx // A view belongs to one job or scan.
	pins func() []pin
}

type pin struct {
	*remote
	served *state
	err    error // set if it has nothing to serve
}

// Commit describes a commit.
type Commit struct{ ID, Author, Subject string }

// Head is the commit that one remote serves in one environment.
type Head struct {
	Commit
	// Key tells remotes apart. Remote is an address without credentials.
	Key, Remote, Ref string
	SaltEnv, Dir     string
}

func (h Head) String() string {
	return fmt.Sprintf("%.8s on %s of %s, by %s: %s", h.ID, h.Ref, h.Remote, h.Author, h.Subject)
}

// Envs lists the environments, sorted. It fails while a remote has never been fetched.
func (v *View) Envs() (envs []string, _ error) {
	for _, p := range v.pins() {
		if p.err != nil {
			return nil, p.err
		}
		envs = append(envs, p.envs(p.served)...)
	}
	slices.Sort(envs)
	return slices.Compact(envs), nil
}

// Dirs returns the folders of an environment, in the order of the remotes.
func (v *View) Dirs(saltenv string) (dirs []string, _ error) {
	heads, err := v.heads(saltenv)
	for _, head := range heads {
		dirs = append(dirs, head.Dir)
	}
	return dirs, err
}

// Heads returns the commits behind some environments. A nil View has none.
func (v *View) Heads(envs []string) (all []Head, _ error) {
	if v == nil {
		return nil, nil
	}
	for _, saltenv := range envs {
		heads, err := v.heads(saltenv)
		if err != nil {
			return nil, err
		}
		all = append(all, heads...)
	}
	return all, nil
}

func (v *View) heads(saltenv string) (heads []Head, _ error) {
	for _, p := range v.pins() {
		if p.isPillar() && !strings.HasPrefix(saltenv, files.GitPillarEnv(p.GitRemote, "")) {
			continue
		}
		if p.err != nil {
			return nil, p.err
		}
		choice, ok := p.choose(p.served, saltenv)
		if p.AllSaltEnvs != "" && p.Fallback == "" && !p.isPillar() {
			ok = ok && v.has(saltenv) // it joins git's environments, and makes none
		}
		if !ok {
			continue
		}
		head, err := p.head(v.ctx, p.served, choice)
		if errors.Is(err, errNoCommit) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("the git remote %s: %w", p.remote, err)
		}
		head.SaltEnv = saltenv
		heads = append(heads, head)
	}
	return heads, nil
}

func (v *View) has(saltenv string) bool {
	return isCommitID(saltenv) || slices.ContainsFunc(v.pins(), func(p pin) bool { return p.err == nil && slices.Contains(p.envs(p.served), saltenv) })
}
