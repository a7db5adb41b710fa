package minion

import (
	"context"
	"io"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// jobView is a master's files and pillar as one job sees them: the snapshots that it names, or else as they are.
type jobView struct {
	*node
	spec  *wire.Job
	reply *wire.ManifestReply
}

// CompilePillar serves decl.Node.
func (v *jobView) CompilePillar(ctx context.Context, r decl.PillarRequest) (*value.Map, error) {
	message := &wire.PillarRequest{Scheduled: v.spec.GetSchedule() != ""}
	if v.spec.GetView().GetPillar() != "" {
		message.Jid = v.spec.GetJid()
	}
	return v.compile(ctx, r, message)
}

// Manifest serves files.Upstream.
func (v *jobView) Manifest(ctx context.Context, known string) (encoded []byte, same bool, err error) {
	v.reply, err = ask(ctx, v.link, wire.FleetClient.GetManifest, &wire.ManifestRequest{
		Known: known, View: v.spec.GetView(), Scheduled: v.spec.GetSchedule() != "",
	})
	return v.reply.GetManifest(), v.reply.GetDigest() == known, err
}

// Blobs serves files.Upstream.
func (v *jobView) Blobs(ctx context.Context, digest string, hashes []files.Hash, receive func(files.Hash, io.Reader) error) error {
	return v.link.Blobs(ctx, digest, hashes, receive)
}

// Digest serves converge.Roots.
func (v *jobView) Digest() string { return v.reply.GetDigest() }

// AutoApply serves converge.Roots.
func (v *jobView) AutoApply() bool { return v.reply.GetAutoApply() }
