package pkgrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/pkg"
	"github.com/brine-cm/brine/internal/value"
)

// apt is the sources of a machine with these grains.
type apt struct{ os, codename string }

// request is a source as it was asked for.
type request struct {
	id string
	// named is the source that the name gives, and wanted is that with the other arguments applied.
	named, wanted entry
	file          string
	archive       archive
}

func (b apt) request(name string, s settings) (r request, err error) {
	if name = strings.TrimSpace(name); strings.ContainsAny(name, "\r\n") {
		return r, fmt.Errorf("a source must be one line, but it is %q", name)
	}
	hasLaunchpad := b.os == "Ubuntu" || b.os == "Mint" || b.os == "Pop"
	if r.id, r.file = name, s.File; s.PPA != "" && hasLaunchpad {
		r.id = "ppa:" + strings.TrimPrefix(s.PPA, "ppa:")
	}
	var ok bool
	if r.named, ok = parseLine(name); strings.HasPrefix(r.id, "ppa:") && hasLaunchpad {
		if r.archive, err = parseArchive(r.id); err != nil {
			return r, err
		}
		r.named = r.archive.entry(cmp.Or(s.Dist, b.codename), s.PPAAuth)
		r.file = cmp.Or(r.file, r.archive.file(r.named.dist))
	} else if !ok && (s.PPA != "" || strings.HasPrefix(name, "ppa:")) {
		return r, fmt.Errorf("Launchpad's archives are for Ubuntu, and this machine runs %s", b.os)
	} else if !ok {
		return r, fmt.Errorf("%q is not a source such as 'deb https://example.com/debian stable main'", name)
	}
	if r.file = filepath.Clean(cmp.Or(r.file, sourcesList)); !filepath.IsAbs(r.file) {
		return r, fmt.Errorf("file must be an absolute path, but it is %s", r.file)
	}
	r.wanted = r.named
	r.wanted.uri, r.wanted.dist = cmp.Or(s.URI, r.named.uri), cmp.Or(s.Dist, r.named.dist)
	if s.Components != nil {
		r.wanted.components = value.CommaList(s.Components)
	}
	if s.Architectures != nil {
		r.wanted.setOption("arch", strings.Join(value.CommaList(s.Architectures), ","))
	}
	r.wanted.setOption("signed-by", s.SignedBy)
	if len(s.Comments) > 0 {
		r.wanted.comment = strings.TrimLeft(strings.Join(s.Comments, " "), "# ")
	}
	r.wanted.disabled = !s.enabled(!r.named.disabled)
	return r, nil
}

func (b apt) read(h decl.Reader, name string, s settings) (request, sources, error) {
	r, err := b.request(name, s)
	if err != nil {
		return r, nil, err
	}
	all, err := readSources(h.Reader, r.file)
	return r, all, err
}

func (apt) list(h decl.Reader, _ settings) (*value.Map, error) {
	all, err := readSources(h.Reader, "")
	byAddress := value.NewMap()
	for _, p := range all.entries() {
		byAddress.AppendTo(p.uri, p.describe())
	}
	return byAddress, err
}

func (b apt) get(h decl.Reader, name string, s settings) (*value.Map, error) {
	r, all, err := b.read(h, name, s)
	if found := all.find(r.wanted); found != nil {
		return found.describe(), nil
	}
	return nil, err
}

// over returns what an entry that is there becomes. It keeps what others may rely on: its further components, and its keyring.
func (r request) over(p *placed, s settings, whole bool) entry {
	e := r.wanted
	if s.Components == nil {
		e.components = union(p.components, e.components)
	}
	for _, option := range p.options {
		if name, text, _ := strings.Cut(option, "="); e.option(name) == "" && (!whole || name == "signed-by") {
			e.setOption(name, text)
		}
	}
	if e.comment == "" || p.file.isDeb822() {
		e.comment = p.comment
	}
	if !whole {
		e.disabled = !s.enabled(!p.disabled)
	}
	return e
}

func (b apt) configure(h decl.Reader, name string, s settings, whole bool) (c change, err error) {
	r, all, err := b.read(h, name, s)
	if err = cmp.Or(err, r.wanted.check()); err != nil {
		return c, err
	}
	c = change{id: r.id, other: value.NewMap()}
	e, found := r.wanted, cmp.Or(all.find(r.wanted), all.find(r.named))
	if found != nil {
		e, c.before = r.over(found, s, whole), found.describe()
	}
	if c.after = c.before; found == nil || !e.same(found.entry) {
		if s.CleanFile && s.File == "" {
			return c, errors.New("clean_file needs file")
		} else if s.CleanFile {
			all.file(r.file).blocks, all.file(r.file).edited = nil, true
		}
		if found == nil || s.CleanFile && found.file.path == r.file {
			all.file(r.file).add(e)
		} else {
			found.set(e)
		}
		c.after = e.describe(r.file)
	}
	if s.Consolidate {
		if merged := all.consolidate(); merged != nil {
			c.other.Set("consolidated", value.Strings(merged))
		}
	}
	c.files = all.edits()
	return c, c.planKey(h, r.archive, e, s)
}

// planKey has the key installed whenever the source is written, and also when its keyring is missing or differs from key_text.
func (c *change) planKey(h decl.Reader, from archive, e entry, s settings) error {
	if s.KeyURL+s.KeyText == "" && s.KeyIDs == nil && from == (archive{}) {
		return nil
	}
	keyring, _, _ := strings.Cut(e.option("signed-by"), ",")
	if !filepath.IsAbs(keyring) { // it may be a fingerprint
		keyring = ""
	}
	switch {
	case keyring == "" && !s.AptKey:
		return errors.New("with aptkey: False, the source needs a signed-by option that names its keyring")
	case s.KeyIDs != nil && s.Server == "" && from == (archive{}):
		return errors.New("keyid needs keyserver")
	case keyring != "" && !holds(h.Reader, keyring, s.KeyText):
		c.other.Set("key", value.String(keyring))
	case len(c.files) == 0:
		return nil
	}
	c.prepare = func(ctx context.Context, w decl.Writer) (err error) {
		if from != (archive{}) && s.KeyURL+s.KeyText == "" {
			if s.keyOptions, err = from.keyOptions(ctx, w.Reader(), s.keyOptions); err != nil {
				return err
			}
		}
		keys, err := s.fetchKeys(ctx, w.Reader(), s.KeyURL, s.KeyText)
		if err != nil {
			return err
		}
		return installKeys(w.Writer, keys, keyring)
	}
	return nil
}

// remove takes the named components from every source that has exactly the named architectures.
func (b apt) remove(h decl.Reader, name string, s settings) (change, error) {
	r, all, err := b.read(h, name, s)
	c := change{id: r.id}
	for _, p := range all.entries() {
		e := p.entry
		if r.archive != (archive{}) {
			r.wanted.kind = e.kind // an archive's deb-src goes too
		}
		if !r.wanted.overlaps(e) || !sameSet(r.wanted.architectures(), e.architectures()) {
			continue
		}
		c.before = p.describe()
		e.components = slices.DeleteFunc(slices.Clone(e.components), func(c string) bool { return slices.Contains(r.wanted.components, c) })
		if len(e.components) == 0 || len(r.wanted.components) == 0 {
			p.remove()
		} else {
			p.set(e)
		}
	}
	c.files = all.edits()
	return c, err
}

func (apt) changed(ctx context.Context, w decl.Writer, s settings) error {
	if !s.Refresh {
		return nil
	}
	return pkg.Refresh(ctx, w)
}
