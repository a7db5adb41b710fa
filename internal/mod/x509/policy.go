package x509

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
)

// localPolicy finds a signing policy in the pillar, or else in the configuration.
func localPolicy(ctx context.Context, env *decl.Env, name string) (*value.Map, error) {
	pillar, err := env.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	found := pillar.Map("x509_signing_policies").Get(name)
	if found == nil {
		found = env.Opts().Map("x509_signing_policies").Get(name)
	}
	if !value.Truthy(found) {
		return nil, fmt.Errorf("The signing policy '%s' is not defined in x509_signing_policies", name)
	}
	policy := value.NewMap()
	for _, part := range value.Listed(found) {
		fields, ok := part.(*value.Map)
		if !ok {
			return nil, fmt.Errorf("The signing policy '%s' must be a mapping, or a list of them", name)
		}
		policy.Update(fields)
	}
	return canonical(policy), nil
}

// applyPolicy lays a policy over a request. What it fixes cannot be reached through another argument.
func applyPolicy(request, policy *value.Map) (issueArgs, error) {
	merged := request.Clone()
	if slices.ContainsFunc(attributes, func(t term) bool { return policy.Has(t.name) }) {
		merged.Delete("subject")
	}
	if policy.Has("days_valid") {
		merged.Delete("not_after")
	}
	if policy.Has("days_valid") || policy.Has("not_after") {
		merged.Delete("not_before")
	}
	asked := merged.Get("subject")
	merged.Update(policy)
	merged.Delete("minions")
	switch fixed := policy.Get("subject").(type) {
	case *value.Map:
		if asked, ok := asked.(*value.Map); ok {
			subject := canonical(asked)
			subject.Update(canonical(fixed))
			merged.Set("subject", subject)
		}
	case *value.List:
		if asked, ok := asked.(*value.List); ok {
			merged.Set("subject", value.ListOf(slices.Concat(fixed.Items, asked.Items)...))
		}
	}
	return decl.Bind[issueArgs](value.Args{Named: merged})
}

// admit checks who asks. Only the master's word for that counts, and only the id: a minion chooses its own grains.
func admit(policy *value.Map, peer string) error {
	allowed, limited := policy.Lookup("minions")
	if !limited {
		return nil
	}
	if peer == "" {
		return errors.New("minion sending this request could not be identified")
	}
	for _, expression := range value.Listed(allowed) {
		kind := target.Glob
		if strings.ContainsAny(value.Str(expression), "@ ") {
			kind = target.Compound
		}
		parsed, err := target.Parse(expression, kind, target.Options{})
		switch {
		case err != nil:
			return fmt.Errorf("the signing policy's minions: %w", err)
		case parsed.NeedsGrains() || parsed.NeedsPillar():
			return errors.New("the signing policy's minions may match only on ids, and not on grains, addresses or pillar")
		case parsed.Match(target.Minion{ID: peer}) == target.Yes:
			return nil
		}
	}
	return errors.New("minion not permitted to use specified signing policy")
}

// publicPolicy is a policy without its secrets, and with what a minion needs to check a certificate against it.
func publicPolicy(policy *value.Map, ca authority) (*value.Map, error) {
	public := policy.Clone()
	public.Delete("signing_private_key")
	public.Delete("signing_private_key_passphrase")
	public.Delete("private_key_passphrase")
	public.Delete("private_key")
	if ca.certificate != nil {
		public.Set("signing_cert", value.String(pemText("CERTIFICATE", ca.certificate.Raw)))
	}
	key, err := publicPEM(ca.public)
	public.Set("signing_public_key", value.String(key))
	return public, err
}

// remoteRequest keeps what another minion may choose. It may not name a file on this one.
func remoteRequest(given *value.Map) (*value.Map, error) {
	request := value.NewMap()
	for name, v := range canonical(given).Fields() {
		_, isTerm := slices.Concat(attributes, extensionTerms).named(name)
		switch {
		case v == nil && !isTerm:
		case name == "public_key" || name == "csr":
			if !strings.HasPrefix(value.Str(v), "-----BEGIN") {
				return nil, fmt.Errorf("%s must be PEM text", name)
			}
			request.Set(name, v)
		case isTerm || slices.Contains([]string{"subject", "digest", "serial_number", "not_before", "not_after", "days_valid"}, name):
			request.Set(name, v)
		}
	}
	return request, nil
}

type signRemoteArgs struct {
	Policy     string     `arg:"signing_policy,required" doc:"The name of the signing policy."`
	Request    *value.Map `arg:"kwargs,required" doc:"Arguments of x509.create_certificate."`
	PolicyOnly bool       `arg:"get_signing_policy_only" doc:"Return the policy, without its secrets."`
	Ignored    *value.Map `arg:"**" doc:"Without effect."`
}

var signRemoteCertificate = decl.Action[signRemoteArgs, *value.Map]{
	Name: "x509.sign_remote_certificate",
	Doc:  "Issue a certificate to another minion, under a signing policy.",
	Run: func(ctx context.Context, w decl.Writer, a signRemoteArgs) (*value.Map, error) {
		data, err := a.answer(ctx, w)
		if err != nil {
			w.Log.Warn("refused to sign a certificate", "minion", w.Peer, "policy", a.Policy, "cause", err)
			return value.MapOf("data", nil, "errors", []string{err.Error()}), nil
		}
		return value.MapOf("data", data, "errors", []string{}), nil
	},
}

func (a signRemoteArgs) answer(ctx context.Context, w decl.Writer) (value.Value, error) {
	policy, err := localPolicy(ctx, w.Env, a.Policy)
	if err != nil {
		return nil, err
	}
	if err := admit(policy, w.Peer); err != nil {
		return nil, err
	}
	request, err := remoteRequest(a.Request)
	if err != nil {
		return nil, err
	}
	args, err := applyPolicy(request, policy)
	if err != nil {
		return nil, err
	}
	ca, err := args.authority(w.Writer.Reader)
	switch {
	case err != nil:
		return nil, err
	case a.PolicyOnly:
		return publicPolicy(policy, ca)
	case args.PublicKey == "" && args.CSR == "":
		return nil, errors.New("the request needs a public_key or a csr")
	}
	issued, err := args.issue(w.Writer, ca)
	if err != nil {
		return nil, err
	}
	return value.String(pemText("CERTIFICATE", issued.Raw)), nil
}

type policyArgs struct {
	Server string `arg:"ca_server" doc:"The minion that signs."`
	Policy string `arg:"signing_policy" doc:"The signing policy, whose values override the others."`
}

// ask calls x509.sign_remote_certificate on the authority.
func (a policyArgs) ask(ctx context.Context, env *decl.Env, request *value.Map, policyOnly bool) (value.Value, error) {
	if a.Policy == "" {
		return nil, errors.New("signing_policy must be specified to request a certificate from a remote ca_server")
	}
	result, err := env.Call(ctx, decl.FromState, "publish.publish", value.Args{Named: value.MapOf(
		"tgt", a.Server, "fun", "x509.sign_remote_certificate", "timeout", 30,
		"arg", value.ListOf(value.String(a.Policy), request, value.Bool(policyOnly)),
	)})
	if err != nil {
		return nil, fmt.Errorf("cannot reach the ca_server %s: %w", a.Server, err)
	}
	returns, _ := result.Value.(*value.Map)
	answer, ok := returns.Get(a.Server).(*value.Map)
	switch {
	case !returns.Has(a.Server):
		return nil, fmt.Errorf("the ca_server %s did not respond: it must be up, and the master's peer setting must allow x509.sign_remote_certificate", a.Server)
	case !ok:
		return nil, fmt.Errorf("the ca_server %s failed: %s", a.Server, value.Str(returns.Get(a.Server)))
	case value.Truthy(answer.Get("errors")):
		return nil, fmt.Errorf("the ca_server %s reported errors: %s", a.Server, strings.Join(value.CommaList(answer.Get("errors")), "; "))
	}
	return answer.Get("data"), nil
}

func (a policyArgs) remotePolicy(ctx context.Context, env *decl.Env) (*value.Map, error) {
	data, err := a.ask(ctx, env, value.NewMap(), true)
	policy, ok := data.(*value.Map)
	if err == nil && !ok {
		err = fmt.Errorf("the ca_server %s returned no signing policy", a.Server)
	}
	return policy, err
}

type getPolicyArgs struct {
	Policy string `arg:"signing_policy,required,alias=signing_policy_name" doc:"The name of the signing policy."`
	Server string `arg:"ca_server" doc:"The minion to ask for it."`
}

var getSigningPolicy = decl.Query[getPolicyArgs, *value.Map]{
	Name: "x509.get_signing_policy",
	Doc:  "Return a signing policy, without its secrets.",
	Run: func(ctx context.Context, h decl.Reader, a getPolicyArgs) (*value.Map, error) {
		if a.Server != "" {
			return policyArgs{a.Server, a.Policy}.remotePolicy(ctx, h.Env)
		}
		policy, err := localPolicy(ctx, h.Env, a.Policy)
		if err != nil {
			return nil, err
		}
		args, err := applyPolicy(nil, policy)
		if err != nil || args.SigningKey == "" {
			return policy, err
		}
		ca, err := args.authority(h.Reader)
		if err != nil {
			return nil, err
		}
		return publicPolicy(policy, ca)
	},
}
