package wire

import (
	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/secret"
	"github.com/brine-cm/brine/internal/value"
)

// Masked returns a copy of the job that is fit to be shown, but not to be run.
func (j *Job) Masked(secrets *secret.Set) (*Job, error) {
	masked := proto.CloneOf(j)
	masked.Secrets, masked.Sealed = nil, nil
	if len(secrets.In(j.Arg())) == 0 {
		return masked, nil
	}
	for i, call := range j.GetCalls() {
		args, err := call.Args()
		if err != nil {
			return nil, err
		}
		args.Positional, args.Named = value.Listed(secrets.HideValue(value.ListOf(args.Positional...))), secrets.HideMap(args.Named)
		if masked.Calls[i], err = NewCall(call.GetFunction(), args); err != nil {
			return nil, err
		}
	}
	return masked, nil
}

// maxRemasked bounds what a minion can make its master unpack for Mask.
const maxRemasked = 16 << 20

// Mask is a master's second look at a result. The minion has masked the secrets that it
// knows of, but a salt-call may have loaded no pillar, and a daemon an older one.
func (r *Result) Mask(secrets *secret.Set) {
	if secrets.IsEmpty() {
		return
	}
	v, err := UnpackWithin(r.GetValue(), maxRemasked)
	if err != nil || len(secrets.In(v)) == 0 {
		return
	}
	r.Value = NewResult(r.Outcome(), secrets.HideValue(v), "").GetValue()
}

// SecretBytes prepares secrets for a message, whose strings could hold only UTF-8.
func SecretBytes(secrets []string) (sent [][]byte) {
	for _, text := range secrets {
		sent = append(sent, []byte(text))
	}
	return sent
}

// SecretTexts undoes SecretBytes.
func SecretTexts(sent [][]byte) (secrets []string) {
	for _, text := range sent {
		secrets = append(secrets, string(text))
	}
	return secrets
}
