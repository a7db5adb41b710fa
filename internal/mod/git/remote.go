package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

type saltEnvArg struct {
	SaltEnv string `arg:"saltenv" doc:"The environment of a salt:// identity."`
}

type contactArgs struct {
	userArgs
	accessArgs
	outputArgs
	saltEnvArg
}

func (a contactArgs) inspect(ctx context.Context, h decl.Reader, dir string) *repository {
	h.Env = h.In(a.SaltEnv)
	return runArgs{a.userArgs, a.outputArgs}.inspect(ctx, h, dir)
}

// exchangeArgs end the arguments of a function that may contact a remote.
type exchangeArgs struct {
	optionArgs
	contactArgs
}

func (a exchangeArgs) inspect(ctx context.Context, h decl.Reader, dir string) *repository {
	r := a.contactArgs.inspect(ctx, h, dir)
	r.options = a.GitOptions
	return r
}

type transferArgs struct {
	dirArg
	exchangeArgs
}

type cloneArgs struct {
	dirArg
	URL  string `arg:"url,required" doc:"The repository to clone."`
	Name string `arg:"name" doc:"The new folder below cwd; by default cwd itself."`
	exchangeArgs
}

type fetchArgs struct {
	dirArg
	Remote   string     `arg:"remote" doc:"The remote."`
	Force    bool       `arg:"force" doc:"Also take what is not a fast-forward."`
	Refspecs decl.Names `arg:"refspecs" doc:"What to fetch."`
	exchangeArgs
}

type pushArgs struct {
	dirArg
	Remote string `arg:"remote" doc:"The remote."`
	Ref    string `arg:"ref" doc:"What to push."`
	exchangeArgs
}

type submoduleArgs struct {
	dirArg
	Command string `arg:"command,required" doc:"The subcommand of git submodule."`
	exchangeArgs
}

type remoteArg struct {
	Remote string `arg:"remote" default:"origin" doc:"The remote's name."`
}

type lsRemoteArgs struct {
	Dir string `arg:"cwd" doc:"The checkout; not needed if remote is an address."`
	remoteArg
	Ref string `arg:"ref" doc:"List only the refs that match this."`
	exchangeArgs
}

func (a lsRemoteArgs) folder() string { return cmp.Or(a.Dir, "/") }

type remoteRefsArgs struct {
	URL   string `arg:"url,required" doc:"The repository."`
	Heads bool   `arg:"heads" doc:"List the branches."`
	Tags  bool   `arg:"tags" doc:"List the tags."`
	contactArgs
	Filter string `arg:"filter" doc:"List only the refs that match this."`
}

func (remoteRefsArgs) folder() string { return "/" }

type redactArgs struct {
	userArgs
	Redact bool `arg:"redact_auth" default:"true" doc:"Hide credentials in addresses."`
	outputArgs
}

func (a redactArgs) inspect(ctx context.Context, h decl.Reader, dir string) *repository {
	return runArgs{a.userArgs, a.outputArgs}.inspect(ctx, h, dir)
}

type remotesArgs struct {
	dirArg
	redactArgs
}

type remoteGetArgs struct {
	dirArg
	remoteArg
	redactArgs
}

type remoteSetArgs struct {
	dirArg
	URL string `arg:"url,required" doc:"The remote's address."`
	remoteArg
	runArgs
	PushURL       string `arg:"push_url" doc:"Another address for pushing."`
	HTTPSUser     string `arg:"https_user,unsupported" doc:"A user to store in the address."`
	HTTPSPass     string `arg:"https_pass,unsupported" doc:"A password to store in the address."`
	PushHTTPSUser string `arg:"push_https_user,unsupported" doc:"A user to store in push_url."`
	PushHTTPSPass string `arg:"push_https_pass,unsupported" doc:"A password to store in push_url."`
}

func remoteFunctions() []decl.Def {
	return []decl.Def{
		action("git.clone", "Clone a repository.", func(r *repository, a cloneArgs) bool {
			address := r.login(a.URL, a.accessArgs)
			if a.Name == "" {
				r.dir = "/"
			}
			r.run("clone", a.Options, words("--", address, cmp.Or(a.Name, a.Dir)))
			return true
		}),
		action("git.fetch", "Fetch from a remote, and report the refs that changed.", fetch),
		action("git.pull", "Run git pull.", func(r *repository, a transferArgs) string {
			r.loginTo("", a.accessArgs)
			return r.run("pull", a.Options)
		}),
		action("git.push", "Run git push.", func(r *repository, a pushArgs) string {
			return r.run("push", a.Options, r.names(r.loginTo(a.Remote, a.accessArgs), a.Ref))
		}),
		action("git.submodule", "Run git submodule.", func(r *repository, a submoduleArgs) string {
			r.loginTo("", a.accessArgs)
			return r.run("submodule", r.names(a.Command), a.Options)
		}),
		query("git.ls_remote", "Map a remote's refs to their ids.", func(r *repository, a lsRemoteArgs) *value.Map {
			return parseRefs(r.run("ls-remote", a.Options, r.names(r.loginTo(a.Remote, a.accessArgs), a.Ref)))
		}),
		query("git.remote_refs", "Map the refs at an address to their ids.", func(r *repository, a remoteRefsArgs) *value.Map {
			return parseRefs(r.run("ls-remote", program.If(a.Heads, "--heads"), program.If(a.Tags, "--tags"), r.names(r.login(a.URL, a.accessArgs), a.Filter)))
		}),
		query("git.remotes", "Return the addresses of every remote.", func(r *repository, a remotesArgs) *value.Map { return r.remotes(a.Redact) }),
		query("git.remote_get", "Return the addresses of a remote.", func(r *repository, a remoteGetArgs) *value.Map {
			remotes := r.remotes(a.Redact)
			if !remotes.Has(a.Remote) {
				r.fail(fmt.Errorf("Remote '%s' not present in git checkout located at %s", a.Remote, a.Dir))
			}
			return remotes.Map(a.Remote)
		}),
		action("git.remote_set", "Add a remote, or change its addresses.", remoteSet),
	}
}

// loginTo is login for a remote's name, an address, or "" for origin. It returns what to pass to git.
func (r *repository) loginTo(remote string, a accessArgs) string {
	if strings.Contains(remote, "://") {
		return r.login(remote, a)
	}
	r.login(r.setting("remote."+cmp.Or(remote, "origin")+".url"), a)
	return remote
}

func parseRefs(listing string) *value.Map {
	refs := value.NewMap()
	for _, line := range program.Lines(listing) {
		if fields := strings.Fields(line); len(fields) == 2 {
			refs.Set(fields[1], value.String(fields[0]))
		}
	}
	return refs
}

func (r *repository) localRefs() *value.Map {
	return parseRefs(r.git("for-each-ref", "--format=%(objectname) %(refname)"))
}

func (r *repository) remotes(redact bool) *value.Map {
	remotes := value.NewMap()
	for _, line := range program.Lines(r.git("remote", "--verbose")) {
		name, rest, _ := strings.Cut(line, "\t")
		end := strings.LastIndex(rest, " (")
		if end < 0 {
			continue
		}
		address := rest[:end]
		direction, _, _ := strings.Cut(rest[end+2:], ")")
		if redact {
			address = program.Redact(address)
		}
		remotes.UpdateDeep(value.MapOf(name, value.MapOf(direction, address)), false)
	}
	return remotes
}

func (r *repository) setRemote(name, address string) {
	verb := "add"
	if r.setting("remote."+name+".url") != "" {
		verb = "set-url"
	}
	r.git("remote", verb, "--", name, address)
}

func remoteSet(r *repository, a remoteSetArgs) *value.Map {
	if withoutPassword(a.URL) != a.URL || withoutPassword(a.PushURL) != a.PushURL {
		r.fail(errors.New("Brine does not store a password in a remote's address: give https_user and https_pass to the function that contacts it"))
	}
	r.setRemote(a.Remote, a.URL)
	if key := "remote." + a.Remote + ".pushurl"; a.PushURL != "" {
		r.git("config", "--replace-all", "--", key, a.PushURL)
	} else if r.setting(key) != "" {
		r.git("config", "--unset-all", "--", key)
	}
	return r.remotes(true).Map(a.Remote)
}

func fetch(r *repository, a fetchArgs) *value.Map {
	before := r.localRefs()
	r.run("fetch", program.If(a.Force, "--force"), a.Options, r.names(r.loginTo(a.Remote, a.accessArgs)), r.names(a.Refspecs...))
	after, report := r.localRefs(), value.NewMap()
	for ref := range after.Fields() {
		kind, name := "branches", strings.TrimPrefix(ref, "refs/heads/")
		if tag, isTag := strings.CutPrefix(ref, "refs/tags/"); isTag {
			kind, name = "tags", tag
		} else if tracked, isTracked := strings.CutPrefix(ref, "refs/remotes/"); isTracked {
			_, name, _ = strings.Cut(tracked, "/")
		}
		switch was, now := before.Text(ref), after.Text(ref); {
		case was == now || name == "HEAD":
		case was == "":
			report.AppendTo("new "+kind, value.String(name))
		case kind == "tags":
			report.AppendTo("updated tags", value.String(name))
		default:
			report.UpdateDeep(value.MapOf("updated branches", value.MapOf(name, oldAndNew(short(was), short(now)))), false)
		}
	}
	return report
}

// tagsOnlyIn lists the tags that one set of refs has and the other lacks.
func tagsOnlyIn(these, others *value.Map) (tags []string) {
	for ref := range these.Fields() {
		if tag, isTag := strings.CutPrefix(ref, "refs/tags/"); isTag && !strings.HasSuffix(ref, "^{}") && !others.Has(ref) {
			tags = append(tags, tag)
		}
	}
	slices.Sort(tags)
	return tags
}
