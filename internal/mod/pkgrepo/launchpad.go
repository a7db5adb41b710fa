package pkgrepo

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

const launchpadArchives = "https://ppa.launchpadcontent.net/"

// archive is a personal package archive on Launchpad.
type archive struct{ owner, name string }

func parseArchive(id string) (archive, error) {
	owner, name, _ := strings.Cut(strings.TrimPrefix(id, "ppa:"), "/")
	a := archive{owner, cmp.Or(strings.TrimPrefix(name, "ubuntu/"), "ppa")}
	if !isWord(a.owner) || !isWord(a.name) {
		return a, fmt.Errorf("%q is not an archive such as ppa:owner/name", id)
	}
	return a, nil
}

// isWord reports whether text is safe as a part of a path, an address and a command.
func isWord(text string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-._:@"
	return text != "" && strings.Trim(text, allowed) == "" && !strings.ContainsAny(text[:1], "-.")
}

func (a archive) entry(dist, credentials string) entry {
	server := launchpadArchives
	if credentials != "" {
		server = "https://" + credentials + "@private-ppa.launchpadcontent.net/"
	}
	return entry{kind: "deb", uri: server + a.owner + "/" + a.name + "/ubuntu", dist: dist, components: []string{"main"}}
}

func (a archive) file(dist string) string {
	return fmt.Sprintf("%s/%s-ubuntu-%s-%s.list", sourcesDir, a.owner, strings.ReplaceAll(a.name, ".", "_"), dist)
}

// keyOptions asks Launchpad which key signs the archive, unless o says.
func (a archive) keyOptions(ctx context.Context, h decl.Reader, o keyOptions) (keyOptions, error) {
	if o.Server = cmp.Or(o.Server, "hkps://keyserver.ubuntu.com"); o.KeyIDs != nil {
		return o, nil
	}
	answer, err := source.Read(ctx, h, "https://api.launchpad.net/1.0/~"+a.owner+"/+archive/ubuntu/"+a.name, source.Options{})
	if err != nil {
		return o, fmt.Errorf("cannot ask Launchpad for the archive's key; give keyid: %w", err)
	}
	parsed, _ := value.ParseJSON(string(answer))
	fields, _ := parsed.(*value.Map)
	if o.KeyIDs = fields.Get("signing_key_fingerprint"); o.KeyIDs == nil {
		return o, fmt.Errorf("Launchpad names no key for %s/%s", a.owner, a.name)
	}
	return o, nil
}
