package git

import (
	"cmp"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

type revisionKind int

const (
	unknownRevision revisionKind = iota
	headRevision
	branchRevision
	tagRevision
	idRevision
)

// revision is what a state's rev means on the remote.
type revision struct {
	kind revisionKind
	name string
	// id may be abbreviated if the user gave it. It is "" for the HEAD of an empty repository.
	id string
}

func resolve(refs *value.Map, rev string) revision {
	switch tag := "refs/tags/" + rev; {
	case rev == "HEAD":
		return revision{headRevision, rev, refs.Text("HEAD")}
	case refs.Has("refs/heads/" + rev):
		return revision{branchRevision, rev, refs.Text("refs/heads/" + rev)}
	case refs.Has(tag):
		return revision{tagRevision, rev, cmp.Or(refs.Text(tag+"^{}"), refs.Text(tag))}
	case isID(rev):
		return revision{idRevision, rev, strings.ToLower(rev)}
	}
	return revision{name: rev}
}

func isID(text string) bool {
	return len(text) >= 4 && len(text) <= 64 && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}

func (v revision) isAt(id string) bool {
	return id == v.id || v.id != "" && strings.HasPrefix(id, v.id)
}

// describe names the revision in a comment.
func (v revision) describe(remote string) string {
	switch v.kind {
	case headRevision:
		return "remote HEAD (" + short(v.id) + ")"
	case branchRevision:
		return remote + "/" + v.name + " (" + short(v.id) + ")"
	case tagRevision:
		return v.name + " (" + short(v.id) + ")"
	default:
		return short(v.id)
	}
}
