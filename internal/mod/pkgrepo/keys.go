package pkgrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

const trustedDir = aptDir + "/trusted.gpg.d"

// keyPlace says which keyrings are meant.
type keyPlace struct {
	AptKey bool   `arg:"aptkey" default:"true" doc:"Use the keys that apt trusts for every source, unless the source has signed-by."`
	KeyDir string `arg:"keydir" default:"/etc/apt/keyrings" doc:"The folder of keyrings, if aptkey is False."`
}

func (p keyPlace) keyrings(h host.Reader) (paths []string, err error) {
	patterns := []string{aptDir + "/trusted.gpg", trustedDir + "/*.gpg", trustedDir + "/*.asc"}
	if !p.AptKey {
		patterns = []string{filepath.Join(p.KeyDir, "*")}
	}
	for _, pattern := range patterns {
		found, err := h.Glob(pattern)
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	return paths, nil
}

type keyOptions struct {
	Server  string      `arg:"keyserver" doc:"For apt: the key server that has keyid."`
	KeyIDs  value.Value `arg:"keyid" doc:"For apt: the id or fingerprint of a key, or a list of them."`
	SaltEnv string      `arg:"saltenv" doc:"The environment of salt:// addresses."`
	keyPlace
}

func (o keyOptions) ids() (ids []string, err error) {
	for _, given := range value.CommaList(o.KeyIDs) {
		id := strings.TrimPrefix(strings.ToUpper(strings.ReplaceAll(given, " ", "")), "0X")
		if len(id) < 8 || strings.Trim(id, "0123456789ABCDEF") != "" {
			return nil, fmt.Errorf("keyid '%s' is not 8 or more hexadecimal digits; quote one that YAML reads as a number", given)
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// fetchKeys gets keys from text, an address or the key server.
func (o keyOptions) fetchKeys(ctx context.Context, h decl.Reader, address, text string) (keys []key, err error) {
	switch {
	case text != "":
		if keys, err = parseKeys([]byte(text)); err != nil {
			return nil, fmt.Errorf("cannot use the key's text: %w", err)
		}
		return keys, nil
	case address != "":
		return o.download(ctx, h, address)
	case o.Server == "" || o.KeyIDs == nil:
		return nil, errors.New("a key needs an address, its text, or keyserver and keyid")
	}
	ids, err := o.ids()
	for _, id := range ids {
		served, err := o.download(ctx, h, lookupAddress(o.Server, id))
		if err != nil {
			return nil, err
		}
		// The server is not trusted to send only what was asked for.
		if served = slices.DeleteFunc(served, func(k key) bool { return !k.hasID(id) }); len(served) != 1 {
			return nil, fmt.Errorf("%s sent %d keys with the id %s, and not one", o.Server, len(served), id)
		}
		keys = append(keys, served...)
	}
	return keys, err
}

func (o keyOptions) download(ctx context.Context, h decl.Reader, address string) ([]key, error) {
	parsed, err := source.Parse(h, address, o.SaltEnv)
	if err != nil {
		return nil, err
	}
	data, err := source.Read(ctx, h, address, source.Options{SaltEnv: o.SaltEnv})
	if err != nil {
		return nil, err
	}
	keys, err := parseKeys(data)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", parsed, err)
	}
	return keys, nil
}

// lookupAddress is where the HTTP Keyserver Protocol has a key.
func lookupAddress(server, id string) string {
	scheme, place, found := strings.Cut(strings.TrimRight(server, "/"), "://")
	if !found {
		scheme, place = "hkp", scheme
	}
	if scheme == "hkp" && (&url.URL{Host: place}).Port() == "" {
		place += ":11371"
	}
	return strings.Replace(scheme, "hkp", "http", 1) + "://" + place + "/pks/lookup?op=get&options=mr&search=0x" + id
}

// installKeys replaces a keyring. Without one, each key becomes a file that apt trusts for every source.
func installKeys(w host.Writer, keys []key, keyring string) error {
	if keyring != "" {
		return saveFile(w, keyring, formatKeys(keys, keyring))
	}
	files := edits{}
	for _, k := range keys {
		files[trustedDir+"/"+k.fingerprints[0]+".gpg"] = string(k.packets)
	}
	return files.save(w)
}

// holds reports whether a keyring exists, with the keys in text if there is any.
func holds(h host.Reader, keyring, text string) bool {
	content, err := h.ReadFile(keyring)
	if err != nil || text == "" {
		return len(content) > 0
	}
	wanted, err := parseKeys([]byte(text))
	present, _ := parseKeys(content)
	return err == nil && formatKeys(present, "") == formatKeys(wanted, "")
}

// removeKeys takes keys out of every keyring, and returns their ids.
func (o keyOptions) removeKeys(ctx context.Context, w decl.Writer, repo string, askLaunchpad bool) ([]string, error) {
	if askLaunchpad && strings.HasPrefix(repo, "ppa:") {
		a, err := parseArchive(repo)
		if err != nil {
			return nil, err
		}
		o.KeyIDs = nil
		if o, err = a.keyOptions(ctx, w.Reader(), o); err != nil {
			return nil, err
		}
	}
	if o.KeyIDs == nil {
		return nil, errors.New("give keyid, or keyid_ppa and a Launchpad archive")
	}
	ids, badID := o.ids()
	paths, err := o.keyrings(w.Writer.Reader)
	if err = cmp.Or(badID, err); err != nil {
		return nil, err
	}
	files := edits{}
	for _, path := range paths {
		content, _ := w.ReadFile(path) // what is no keyring holds no key
		keys, _ := parseKeys(content)
		if kept := slices.DeleteFunc(keys, func(k key) bool { return slices.ContainsFunc(ids, k.hasID) }); len(kept) < len(keys) {
			files[path] = formatKeys(kept, path)
		}
	}
	return ids, files.save(w.Writer)
}

func needApt(ctx context.Context, h decl.Reader) error {
	b, err := backendOf(ctx, h)
	if _, isApt := b.(apt); err == nil && !isApt {
		return errors.New("keys are managed only for apt; dnf takes a repository's gpgkey option")
	}
	return err
}

type addKeyArgs struct {
	Path string `arg:"path" doc:"The address of the key."`
	Text string `arg:"text" doc:"The key itself."`
	keyOptions
	KeyFile string `arg:"keyfile" doc:"The keyring's name in keydir; by default that of path."`
}

var addRepoKey = decl.Action[addKeyArgs, bool]{
	Name: "pkg.add_repo_key", Doc: "Add a signing key for apt.",
	Run: func(ctx context.Context, w decl.Writer, a addKeyArgs) (bool, error) {
		if err := needApt(ctx, w.Reader()); err != nil {
			return false, err
		}
		var keyring string
		if !a.AptKey {
			if a.KeyFile+a.Path == "" {
				return false, errors.New("with aptkey=False, keyfile must name the keyring")
			}
			keyring = filepath.Join(a.KeyDir, path.Base(cmp.Or(a.KeyFile, a.Path)))
		}
		keys, err := a.fetchKeys(ctx, w.Reader(), a.Path, a.Text)
		if err != nil {
			return false, err
		}
		return true, installKeys(w.Writer, keys, keyring)
	},
}

type delKeyArgs struct {
	Name string `arg:"name" doc:"A Launchpad archive, for keyid_ppa."`
	keyPlace
	KeyIDs  value.Value `arg:"keyid" doc:"The id or fingerprint of the key."`
	FromPPA bool        `arg:"keyid_ppa" default:"false" doc:"Ask Launchpad for the id."`
}

var delRepoKey = decl.Action[delKeyArgs, string]{
	Name: "pkg.del_repo_key", Doc: "Remove a signing key of apt's, and return its id.",
	Run: func(ctx context.Context, w decl.Writer, a delKeyArgs) (string, error) {
		if err := needApt(ctx, w.Reader()); err != nil {
			return "", err
		}
		ids, err := keyOptions{KeyIDs: a.KeyIDs, keyPlace: a.keyPlace}.removeKeys(ctx, w, a.Name, a.FromPPA)
		return strings.Join(ids, ","), err
	},
}

var getRepoKeys = decl.Query[keyPlace, *value.Map]{
	Name: "pkg.get_repo_keys", Doc: "Describe apt's signing keys, by id. It needs gpg.",
	Run: func(ctx context.Context, h decl.Reader, a keyPlace) (*value.Map, error) {
		paths, err := a.keyrings(h.Reader)
		if err = cmp.Or(needApt(ctx, h), err); err != nil {
			return nil, err
		}
		var all []key
		for _, path := range paths {
			content, _ := h.ReadFile(path) // what is no keyring holds no key
			keys, _ := parseKeys(content)
			all = append(all, keys...)
		}
		if len(all) == 0 {
			return value.NewMap(), nil
		}
		listing, err := program.Succeed(ctx, h.Probe, host.Command{Stdin: strings.NewReader(formatKeys(all, "")), Args: []string{
			"gpg", "--batch", "--no-options", "--no-keyring", "--no-autostart", "--trust-model=always", "--with-colons", "--show-keys",
		}})
		return describeKeys(listing), err
	},
}

// describeKeys reads gpg's listing, as its DETAILS file describes it.
func describeKeys(listing string) *value.Map {
	number := func(text string) value.Value {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return value.Int(n)
		}
		return nil
	}
	keys, current := value.NewMap(), value.NewMap()
	for line := range strings.Lines(listing) {
		switch f := append(strings.Split(line, ":"), make([]string, 12)...); {
		case f[0] == "pub":
			current = value.MapOf("algorithm", number(f[3]), "bits", number(f[2]), "capability", f[11], "date_creation", number(f[5]),
				"date_expiration", number(f[6]), "keyid", f[4], "validity", f[1])
			keys.Set(f[4], current)
		case f[0] == "fpr" && !current.Has("fingerprint"):
			current.Set("fingerprint", value.String(f[9]))
		case f[0] == "uid" && !current.Has("uid"):
			current.Update(value.MapOf("uid", f[9], "uid_hash", f[7]))
		}
	}
	return keys
}
