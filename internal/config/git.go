package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// The options of a remote. A shared one also has a global setting, with gitfs_ or git_pillar_ before its name.
const (
	gitShared       = "base root fallback refspecs update_interval ssl_verify insecure_auth user password pubkey privkey passphrase"
	gitfsShared     = gitShared + " mountpoint ref_types disable_saltenv_mapping saltenv_whitelist saltenv_blacklist saltenv"
	gitfsOwn        = "name all_saltenvs"
	gitPillarShared = gitShared + " branch env"
	gitPillarOwn    = gitfsOwn + " mountpoint"
)

// AnyBranch is the branch of a git pillar remote that follows the minion's pillar environment.
const AnyBranch = "__env__"

// GitRemote is an entry of gitfs_remotes or of a git pillar, with the global settings filled in.
type GitRemote struct {
	// URL may hold a password. Show Address instead.
	URL, Name string
	GitEnv
	Base, AllSaltEnvs, Fallback string
	RefSpecs                    []string
	Interval                    time.Duration

	SSLVerify, InsecureAuth     bool
	User, Password              string
	PubKey, PrivKey, Passphrase string

	// Only gitfs has these.
	RefTypes, Whitelist, Blacklist []string
	DisableMapping                 bool
	SaltEnvs                       map[string]*value.Map

	// Only git pillar has these.
	Branch, Env string
}

// GitEnv says which part of a commit is served, and where. Both paths are clean and relative.
type GitEnv struct{ Root, Mountpoint string }

// In returns what an environment is mapped to. The ref is empty if no setting names one.
func (r *GitRemote) In(saltenv string) (ref string, _ GitEnv) {
	own, env := r.SaltEnvs[saltenv], r.GitEnv
	if own.Has("root") {
		env.Root = own.Text("root")
	}
	if own.Has("mountpoint") {
		env.Mountpoint = own.Text("mountpoint")
	}
	return own.Text("ref"), env
}

// Address is the URL without its credentials.
func (r *GitRemote) Address() string { return withoutCredentials(r.URL) }

func withoutCredentials(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	at := strings.LastIndex(rest, "@")
	if at < 0 || scheme == "file" || scheme == "ssh" && !strings.Contains(rest[:at], ":") {
		return url
	}
	return scheme + "://" + rest[at+1:]
}

// String names the remote as the configuration does, without its credentials.
func (r *GitRemote) String() string { return strings.TrimSpace(r.Branch + " " + r.Address()) }

// ID tells remotes apart, and stays the same when their credentials change.
func (r *GitRemote) ID() string {
	parts := []string{r.String(), r.Name}
	if r.Branch != "" { // a pillar may use one branch many times
		parts = append(parts, r.Env, r.Root, r.Mountpoint, r.Base, r.AllSaltEnvs, r.Fallback)
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// Backends lists the file server's backends in order, as "roots" and "gitfs".
func (m *Minion) Backends() (names []string) {
	for _, name := range m.FileserverBackend {
		if name == "git" {
			name = "gitfs"
		}
		if (name == "roots" || name == "gitfs") && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// ServedRoots is FileRoots, or nothing if fileserver_backend leaves roots out.
func (m *Minion) ServedRoots() []Root {
	if !slices.Contains(m.Backends(), "roots") {
		return nil
	}
	return m.FileRoots
}

// GitfsRemotes returns the remotes of the file server.
func (m *Minion) GitfsRemotes() ([]*GitRemote, error) {
	if !slices.Contains(m.Backends(), "gitfs") {
		return nil, nil
	}
	remotes, err := m.gitRemotes("gitfs_remotes", m.Opts.Get("gitfs_remotes"), "gitfs_", gitfsShared, gitfsOwn)
	for i, r := range remotes {
		if slices.ContainsFunc(remotes[:i], func(earlier *GitRemote) bool { return earlier.ID() == r.ID() }) {
			return nil, m.Errorf("gitfs_remotes", "%s is listed twice; give each entry its own name", r)
		}
	}
	return remotes, err
}

// GitPillarRemotes returns the remotes in one git entry of ext_pillar.
func (m *Minion) GitPillarRemotes(listed value.Value) ([]*GitRemote, error) {
	return m.gitRemotes("ext_pillar", listed, "git_pillar_", gitPillarShared, gitPillarOwn)
}

func (m *Minion) gitRemotes(key string, listed value.Value, prefix, shared, own string) (remotes []*GitRemote, _ error) {
	entries, isList := value.Items(listed)
	if !isList && value.Truthy(listed) {
		return nil, m.Errorf(key, "the git remotes must be a list, not a %s", listed.Type())
	}
	for _, entry := range entries {
		r := &GitRemote{
			Base: "master", Interval: time.Minute, SSLVerify: true, RefTypes: []string{"branch", "tag", "sha"},
			RefSpecs: []string{"+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"}, SaltEnvs: map[string]*value.Map{},
		}
		for option := range strings.FieldsSeq(shared) {
			if err := r.set(option, m.Opts.Get(prefix+option)); err != nil {
				return nil, m.Errorf(prefix+option, "%w", err)
			}
		}
		if err := r.parse(entry, key == "ext_pillar", strings.Fields(shared+" "+own)); err != nil {
			return nil, m.Errorf(key, "%s: %w", cmp.Or(r.String(), "a git remote"), err)
		}
		remotes = append(remotes, r)
	}
	return remotes, nil
}

func (r *GitRemote) parse(entry value.Value, hasBranch bool, known []string) (err error) {
	options := value.NewMap()
	detailed, hasOptions := entry.(*value.Map)
	if hasOptions && detailed.Len() == 1 {
		entry = detailed.Keys()[0]
	}
	url, _ := entry.(value.String)
	if r.URL = strings.TrimSpace(string(url)); r.URL == "" {
		return errors.New("must be a URL, or a URL and a colon with a list of options indented below it")
	}
	if hasBranch {
		if r.Branch = cmp.Or(r.Branch, "master"); strings.ContainsAny(r.URL, " \t") {
			r.Branch = strings.Fields(r.URL)[0]
			r.URL = strings.TrimSpace(r.URL[len(r.Branch):])
		}
		if strings.Contains(r.Branch, ":") {
			r.Branch, r.URL = "", ""
			return errors.New("the branch must come before the URL")
		}
	}
	if given := detailed.Get(string(url)); given != nil {
		if options, err = mapping(given); err != nil {
			return fmt.Errorf("its options %w", err)
		}
	}
	for option, v := range options.Fields() {
		if !slices.Contains(known, option) || option == "branch" {
			return fmt.Errorf("'%s' is not an option of a remote%s", withoutCredentials(option), diag.DidYouMean(option, known))
		}
		if err := r.set(option, v); err != nil {
			return fmt.Errorf("%s %w", option, err)
		}
	}
	return r.check()
}

func (r *GitRemote) set(option string, v value.Value) (err error) {
	switch {
	case v == nil:
		return nil
	case option == "saltenv":
		return r.addSaltEnvs(v)
	case option == "root":
		r.Root, err = treePath(v)
		return err
	case option == "mountpoint":
		r.Mountpoint, err = treePath(v)
		return err
	}
	return decodeField(map[string]any{
		"name": &r.Name, "base": &r.Base, "all_saltenvs": &r.AllSaltEnvs, "fallback": &r.Fallback, "refspecs": &r.RefSpecs,
		"update_interval": &r.Interval, "ssl_verify": &r.SSLVerify, "insecure_auth": &r.InsecureAuth, "user": &r.User,
		"password": &r.Password, "pubkey": &r.PubKey, "privkey": &r.PrivKey, "passphrase": &r.Passphrase, "ref_types": &r.RefTypes,
		"saltenv_whitelist": &r.Whitelist, "saltenv_blacklist": &r.Blacklist, "disable_saltenv_mapping": &r.DisableMapping,
		"branch": &r.Branch, "env": &r.Env,
	}[option], v)
}

// addSaltEnvs lays one saltenv setting over the earlier ones, option by option.
func (r *GitRemote) addSaltEnvs(v value.Value) error {
	envs, err := mapping(v)
	if err != nil {
		return err
	}
	for saltenv, listed := range envs.Fields() {
		options, err := mapping(listed)
		if err != nil {
			return fmt.Errorf("%s %w", saltenv, err)
		}
		r.SaltEnvs[saltenv] = cmp.Or(r.SaltEnvs[saltenv], value.NewMap())
		for option, v := range options.Fields() {
			var setting string
			switch option {
			case "ref":
				setting, err = text(v)
			case "root", "mountpoint":
				setting, err = treePath(v)
			default:
				err = errors.New("is not one of ref, root and mountpoint")
			}
			if err != nil {
				return fmt.Errorf("%s: %s %w", saltenv, option, err)
			}
			r.SaltEnvs[saltenv].Set(option, value.String(setting))
		}
	}
	return nil
}

// MappedEnvs lists the environments whose ref a setting names.
func (r *GitRemote) MappedEnvs() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.SaltEnvs)), func(saltenv string) bool { return r.SaltEnvs[saltenv].Text("ref") == "" })
}

func treePath(v value.Value) (string, error) {
	given, err := text(v)
	if err != nil || v == nil {
		return "", err
	}
	clean := path.Clean(strings.Trim(strings.TrimPrefix(given, "salt://"), "/"))
	if !fs.ValidPath(clean) {
		return "", fmt.Errorf("must not lead out of the tree, as '%s' does", given)
	}
	if clean == "." {
		return "", nil
	}
	return clean, nil
}

func (r *GitRemote) check() error {
	for _, kind := range r.RefTypes {
		if !slices.Contains([]string{"branch", "tag", "sha"}, kind) {
			return fmt.Errorf("ref_types may hold branch, tag and sha, but not '%s'", kind)
		}
	}
	scheme, _, _ := strings.Cut(strings.ToLower(r.URL), "://")
	switch {
	case r.Interval < time.Second:
		return errors.New("update_interval must be at least 1")
	case (scheme == "http" || scheme == "https") && (r.User == "") != (r.Password == ""):
		return errors.New("user and password must be given together")
	case scheme == "http" && r.Password != "" && !r.InsecureAuth:
		return errors.New("its password would be sent in the clear; use https, or set insecure_auth")
	}
	return nil
}

// gitSettings lists the global settings for the shared options of a kind of remote.
func gitSettings(prefix, shared string) (keys []string) {
	for option := range strings.FieldsSeq(shared) {
		keys = append(keys, prefix+option)
	}
	return keys
}
