// Package pkgrepo is Salt's pkgrepo states, and the pkg functions for repositories and their keys.
package pkgrepo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/pkg"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the pkgrepo states and the functions behind them.
var Module = decl.Module{Name: "pkgrepo", Defs: []decl.Def{
	&managed, &absent, &listRepos, &getRepo, &modRepo, &delRepo, &addRepoKey, &delRepoKey, &getRepoKeys,
}}

// settings say what a repository is to be.
type settings struct {
	PPA      string         `arg:"ppa" doc:"On Ubuntu and Mint: a Launchpad archive, as owner/name."`
	Copr     string         `arg:"copr" doc:"For dnf: a Copr project, as owner/name."`
	Enabled  decl.Opt[flag] `arg:"enabled" doc:"Whether the repository is used."`
	Disabled decl.Opt[flag] `arg:"disabled" doc:"The opposite of enabled."`
	Comments []string       `arg:"comments" doc:"Comments to keep with the repository."`
	Title    string         `arg:"humanname" doc:"For dnf: the repository's name option."`
	BaseDirs value.Value    `arg:"basedir" doc:"For dnf: the folders of .repo files; by default those of reposdir."`
	Strict   bool           `arg:"strict_config" doc:"Without effect: repeated sections and options are always accepted."`

	File          string      `arg:"file" doc:"For apt: the .list or .sources file of a new source."`
	CleanFile     bool        `arg:"clean_file" default:"false" doc:"For apt: empty that file when the source is written."`
	URI           string      `arg:"uri" doc:"For apt: replaces the address."`
	Dist          string      `arg:"dist" doc:"For apt: replaces the suite."`
	Components    value.Value `arg:"comps" doc:"For apt: replaces the components."`
	Architectures value.Value `arg:"architectures" doc:"For apt: the only architectures to fetch."`
	SignedBy      string      `arg:"signedby" doc:"For apt: the source's own keyring, as the signed-by option."`
	PPAAuth       string      `arg:"ppa_auth" doc:"The user:password of a private Launchpad archive."`
	Consolidate   bool        `arg:"consolidate" default:"false" doc:"For apt: merge one-line sources that differ only in their components."`
	Refresh       bool        `arg:"refresh,alias=refresh_db" default:"true" doc:"For apt: fetch the package index after a change."`
	KeyURL        string      `arg:"key_url" doc:"For apt: the address of the signing key."`
	KeyText       string      `arg:"key_text" doc:"For apt: the signing key itself."`
	InsecureKey   bool        `arg:"allow_insecure_key" default:"true" doc:"Accept a key_url with http."`
	KeyIDFromPPA  bool        `arg:"keyid_ppa" default:"false" doc:"When removing a Launchpad archive, remove its key too."`
	keyOptions

	Options *value.Map `arg:"**" doc:"For dnf: options of the .repo file, such as baseurl and gpgcheck. An empty one is removed."`
}

// flag is a boolean that may also be written as in a .repo file.
type flag bool

func (f *flag) Parse(v value.Value) error {
	switch strings.ToLower(value.Str(v)) {
	case "1", "true", "yes", "on":
		*f = true
	case "0", "false", "no", "off":
		*f = false
	default:
		return fmt.Errorf("must be true or false, but it is %s", value.Repr(v))
	}
	return nil
}

func (s settings) enabled(byDefault bool) bool {
	return bool(s.Enabled.Or(!s.Disabled.Or(flag(!byDefault))))
}

func (s settings) check() error {
	switch fromServer := s.Server != "" || s.KeyIDs != nil; {
	case s.Enabled.Set && s.Disabled.Set:
		return errors.New("Only one of enabled/disabled is allowed")
	case s.KeyURL != "" && s.KeyText != "" || fromServer && s.KeyURL+s.KeyText != "":
		return errors.New("only one of key_url, key_text and keyid with keyserver may be given")
	case !s.InsecureKey && strings.HasPrefix(strings.ToLower(strings.TrimSpace(s.KeyURL)), "http:"):
		return errors.New("key_url uses http, but allow_insecure_key is False")
	case s.Options.Has("repo"):
		return errors.New("'repo' is not an argument of this state; use 'name'")
	case strings.ContainsAny(strings.Join(s.Comments, ""), "\r\n"):
		return errors.New("a comment must be one line")
	}
	return nil
}

// change is how a repository is to be configured or removed.
type change struct {
	// id is the name that results give.
	id string
	// before is nil for a repository that is not there.
	before, after *value.Map
	files         edits

	// prepare, if set, runs before the files are written.
	prepare func(context.Context, decl.Writer) error
	// other holds the changes that are not to the repository's own fields.
	other *value.Map
}

// backend is a package manager's repositories.
type backend interface {
	list(h decl.Reader, s settings) (*value.Map, error)
	// get returns nil for a repository that is not there.
	get(h decl.Reader, name string, s settings) (*value.Map, error)
	// configure plans a change. With whole, as in a state, the arguments describe the repository and not an edit to it.
	configure(h decl.Reader, name string, s settings, whole bool) (change, error)
	remove(h decl.Reader, name string, s settings) (change, error)
	changed(ctx context.Context, w decl.Writer, s settings) error
}

func backendOf(ctx context.Context, h decl.Reader) (backend, error) {
	if rpm, err := pkg.UsesRPM(ctx, h); rpm || err != nil {
		return yum{}, err
	}
	if !h.Exists(aptDir) {
		return nil, errors.New("this machine's package manager is not supported: Brine manages repositories only for apt, dnf and yum")
	}
	grains, err := h.Grains(ctx)
	return apt{os: grains.Text("os"), codename: grains.Text("oscodename")}, err
}

// commit makes a planned change. It plans again under a lock, because another state may be editing the same file.
func commit(ctx context.Context, w decl.Writer, c change, plan func(decl.Reader) (change, error)) (change, error) {
	if c.prepare != nil {
		if err := c.prepare(ctx, w); err != nil {
			return c, err
		}
	}
	defer w.TakeTurn("pkgrepo")()
	c, err := plan(w.Reader())
	if err != nil {
		return c, err
	}
	pkg.SourcesChanged(w.Env)
	return c, c.files.save(w.Writer)
}
