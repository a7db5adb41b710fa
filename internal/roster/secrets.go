package roster

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/wire"
)

func jobLabel(spec *wire.Job) string { return "job/" + spec.GetJid() }

// Conceal returns a job as the ledger may hold and show it. If its arguments hold
// secrets, those are masked, and the real calls are sealed under the cluster key.
func (r *Roster) Conceal(spec *wire.Job) (*wire.Job, error) {
	secrets := r.config.Secrets.In(spec.Arg())
	concealed, err := spec.Masked(r.config.Secrets)
	if err != nil || len(secrets) == 0 {
		return concealed, err
	}
	encoded, err := proto.Marshal(&wire.Job{Calls: spec.GetCalls(), Secrets: wire.SecretBytes(secrets)})
	concealed.Sealed = r.sealer.Seal(jobLabel(spec), encoded)
	return concealed, err
}

// Reveal undoes Conceal, for whoever runs the job, and names the secrets in it.
func (r *Roster) Reveal(spec *wire.Job) (*wire.Job, error) {
	if len(spec.GetSealed()) == 0 {
		return spec, nil
	}
	var opened wire.Job
	encoded, err := r.sealer.Open(jobLabel(spec), spec.GetSealed())
	if err = errors.Join(err, proto.Unmarshal(encoded, &opened)); err != nil {
		return nil, fmt.Errorf("the job's secret arguments cannot be read: %w", err)
	}
	r.config.Secrets.Add(wire.SecretTexts(opened.GetSecrets())...)
	revealed := proto.CloneOf(spec)
	revealed.Calls, revealed.Secrets, revealed.Sealed = opened.GetCalls(), opened.GetSecrets(), nil
	return revealed, nil
}
