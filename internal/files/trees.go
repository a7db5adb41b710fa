package files

import (
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/config"
)

// Trees are folders that come from git and never change. They are served beside the roots.
type Trees interface {
	Envs() ([]string, error)
	Dirs(saltenv string) ([]string, error)
}

// No branch can have this in its name.
const gitPillarPrefix = "git pillar:"

// GitPillarEnv names the environment of the pillar roots that holds one ref of a git pillar remote.
// So snapshots and read sets cover git pillar too. Envs does not list such an environment.
func GitPillarEnv(remote *config.GitRemote, ref string) string {
	return gitPillarPrefix + remote.ID() + ":" + ref
}

// IsGitPillarEnv reports whether a name is one that GitPillarEnv gives.
func IsGitPillarEnv(saltenv string) bool { return strings.HasPrefix(saltenv, gitPillarPrefix) }

// AllEnvs is Envs with those of git pillar.
func (l *Local) AllEnvs() (envs []string, err error) {
	for _, root := range l.roots {
		if root.Env != anyEnv {
			envs = append(envs, root.Env)
		}
	}
	if l.Git != nil {
		fetched, err := l.Git.Envs()
		if err != nil {
			return nil, err
		}
		envs = append(envs, slices.DeleteFunc(fetched, func(saltenv string) bool { return slices.Contains(envs, saltenv) })...)
	}
	if i := slices.Index(envs, "base"); i > 0 {
		envs = slices.Insert(slices.Delete(envs, i, i+1), 0, "base")
	}
	return envs, nil
}

// dirs returns an environment's folders, in the order of fileserver_backend.
func (l *Local) dirs(saltenv string) ([]string, error) {
	if l.Git == nil {
		return l.rootDirs(saltenv), nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	fetched, ok := l.fetched[saltenv]
	if !ok {
		var err error
		if fetched, err = l.Git.Dirs(saltenv); err != nil {
			return nil, unavailableError{err.Error()}
		}
		l.fetched[saltenv] = fetched
	}
	if l.gitFirst {
		return slices.Concat(fetched, l.rootDirs(saltenv)), nil
	}
	return slices.Concat(l.rootDirs(saltenv), fetched), nil
}

// fixedKey stands for the content of an environment that cannot change, and is otherwise empty.
func (l *Local) fixedKey(saltenv string) string {
	dirs, err := l.dirs(saltenv)
	if err != nil || len(l.rootDirs(saltenv)) > 0 {
		return ""
	}
	return strings.Join(dirs, "\x00")
}

// unavailableError wraps nothing, so that a fault in git's cache is never taken for a file that is not there.
type unavailableError struct{ text string }

func (e unavailableError) Error() string { return e.text }
