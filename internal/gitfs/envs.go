package gitfs

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/pyre"
)

const (
	branchPrefix = "refs/remotes/origin/"
	tagPrefix    = "refs/tags/"
)

// choice is what a remote serves in one environment.
type choice struct {
	ref string
	config.GitEnv
}

func (r *remote) isPillar() bool { return r.Branch != "" }

func isCommitID(ref string) bool {
	return len(ref) >= 7 && len(ref) <= 40 && strings.Trim(ref, "0123456789abcdef") == ""
}

// prefixes lists where a name is looked for. A branch goes before a tag of the same name.
func (r *remote) prefixes() (prefixes []string) {
	if slices.Contains(r.RefTypes, "branch") {
		prefixes = append(prefixes, branchPrefix)
	}
	if slices.Contains(r.RefTypes, "tag") {
		prefixes = append(prefixes, tagPrefix)
	}
	return prefixes
}

func (r *remote) lookUp(s *state, name string) (Commit, bool) {
	for _, prefix := range r.prefixes() {
		if ref, ok := s.Refs[prefix+name]; ok {
			return ref.Commit, true
		}
	}
	commit, ok := s.Pinned[name]
	return commit, ok
}

func (r *remote) mayHave(s *state, name string) bool {
	_, ok := r.lookUp(s, name)
	return ok || isCommitID(name) && slices.Contains(r.RefTypes, "sha")
}

// names lists the branches and tags.
func (r *remote) names(s *state) (names []string) {
	for _, ref := range slices.Sorted(maps.Keys(s.Refs)) {
		for _, prefix := range r.prefixes() {
			if name, ok := strings.CutPrefix(ref, prefix); ok {
				names = append(names, name)
			}
		}
	}
	return names
}

// envs lists the environments that the remote makes.
func (r *remote) envs(s *state) []string {
	if r.isPillar() {
		return r.pillarEnvs(s)
	}
	envs, mapped := r.MappedEnvs(), map[string]bool{}
	for _, saltenv := range envs {
		ref, _ := r.In(saltenv)
		mapped[ref] = true
	}
	if isCommitID(r.Base) && r.mayHave(s, r.Base) {
		envs = append(envs, "base")
	}
	for _, name := range r.names(s) {
		if name == r.Base {
			envs = append(envs, "base")
		} else if !mapped[name] && !r.DisableMapping {
			envs = append(envs, name)
		}
	}
	return slices.DeleteFunc(envs, func(saltenv string) bool { return !r.exposes(saltenv) })
}

// pillarEnvs has an environment for each ref that a compile may ask for.
func (r *remote) pillarEnvs(s *state) (envs []string) {
	refs := []string{r.Branch}
	if r.Branch == config.AnyBranch {
		if refs = []string{r.AllSaltEnvs}; r.AllSaltEnvs == "" {
			refs = r.names(s)
		}
	}
	for _, ref := range refs {
		envs = append(envs, files.GitPillarEnv(r.GitRemote, ref))
	}
	return envs
}

func (r *remote) exposes(saltenv string) bool {
	matches := func(pattern string) bool {
		return pattern == saltenv || glob.Match(pattern, saltenv) || pyre.Covers(pattern, saltenv)
	}
	return (len(r.Whitelist) == 0 || slices.ContainsFunc(r.Whitelist, matches)) && !slices.ContainsFunc(r.Blacklist, matches)
}

func (r *remote) choose(s *state, saltenv string) (choice, bool) {
	if r.isPillar() {
		ref := strings.TrimPrefix(saltenv, files.GitPillarEnv(r.GitRemote, ""))
		if !slices.Contains(r.pillarEnvs(s), saltenv) {
			return choice{}, false
		}
		return r.orFallback(s, choice{ref, r.GitEnv})
	}
	ref, place := r.In(saltenv)
	switch ref = cmp.Or(r.AllSaltEnvs, ref); {
	case !r.exposes(saltenv):
		return choice{}, false
	case ref != "":
	case saltenv == "base":
		ref = r.Base
	case r.DisableMapping:
		return choice{}, false
	case r.Fallback == "" && !isCommitID(saltenv) && !slices.Contains(r.envs(s), saltenv):
		return choice{}, false // such as the base branch under its own name
	default:
		ref = saltenv
	}
	return r.orFallback(s, choice{ref, place})
}

func (r *remote) orFallback(s *state, c choice) (choice, bool) {
	if !r.mayHave(s, c.ref) {
		c.ref = r.Fallback
	}
	return c, r.mayHave(s, c.ref)
}

// choices lists all that the remote may be asked for by name, so that it can be checked out before it is served.
func (r *remote) choices(s *state) (all []choice) {
	for _, saltenv := range r.envs(s) {
		if c, ok := r.choose(s, saltenv); ok {
			all = append(all, c)
		}
	}
	for _, ref := range []string{r.AllSaltEnvs, r.Fallback} {
		if r.mayHave(s, ref) {
			all = append(all, choice{ref, r.GitEnv})
			for saltenv := range r.SaltEnvs {
				_, place := r.In(saltenv)
				all = append(all, choice{ref, place})
			}
		}
	}
	return all
}
