package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type hostStateArgs struct {
	Name string `arg:"name,required" doc:"The host."`
	ownerArgs
}

type hostPresentArgs struct {
	hostStateArgs
	wantedHost
}

var hostPresent = decl.State[hostPresentArgs]{
	Name: "ssh_known_hosts.present",
	Doc:  "Ensure that a host's key is in known_hosts.",
	Plan: func(_ context.Context, h decl.Reader, a hostPresentArgs) (decl.Plan, error) {
		config := a.config(a.User)
		r, err := a.find(h, a.User, a.Name)
		would := fmt.Sprintf("Key for %s is set to be added to %s", a.Name, config)
		switch err = cmp.Or(a.check(), err); {
		case errors.Is(err, errNoUser):
			return decl.Plan{}, &decl.MissingError{Reason: err.Error(), Would: would}
		case err != nil:
			return decl.Plan{}, err
		case r.status == exists:
			return decl.Plan{
				Comment: a.Name + " already exists in " + config, DryComment: "Host " + a.Name + " is already in " + config, Extra: a.warnings(),
			}, nil
		case r.status == toUpdate:
			would = fmt.Sprintf("Key for %s is set to be updated in %s", a.Name, config)
		}
		return decl.Plan{Extra: a.warnings(), Steps: []decl.Step{{
			Would: would, Did: a.saved(config),
			Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
				keys, err := a.learn(ctx, w, r, a.Name)
				if err == nil {
					report.Changes = value.MapOf("old", listOrNone(r.stored), "new", keys)
				}
				return err
			},
		}}}, nil
	},
}

func (a hostPresentArgs) saved(config string) string {
	switch {
	case a.Key != "":
		return fmt.Sprintf("%s's key saved to %s (key: %s)", a.Name, config, a.Key)
	case a.Fingerprint != "":
		return fmt.Sprintf("%s's key saved to %s (fingerprint: %s)", a.Name, config, a.Fingerprint)
	}
	return fmt.Sprintf("%s's key(s) saved to %s", a.Name, config)
}

type hostAbsentArgs struct {
	hostStateArgs
	hostFileArgs
}

var hostAbsent = decl.State[hostAbsentArgs]{
	Name: "ssh_known_hosts.absent",
	Doc:  "Ensure that a host is not in known_hosts.",
	Plan: func(_ context.Context, h decl.Reader, a hostAbsentArgs) (decl.Plan, error) {
		r, err := wantedHost{hostFileArgs: a.hostFileArgs}.find(h, a.User, a.Name)
		would := fmt.Sprintf("Key for %s is set to be removed from %s", a.Name, a.config(a.User))
		if errors.Is(err, errNoUser) {
			return decl.Plan{}, &decl.MissingError{Reason: err.Error(), Would: would}
		}
		if err != nil || len(r.stored) == 0 {
			return decl.Satisfied("Host is already absent"), err
		}
		return decl.Steps(decl.Step{
			Would: would, Forecast: value.NewMap(), Changes: value.MapOf("old", r.stored, "new", nil),
			Do: func(_ context.Context, w decl.Writer, report *decl.Report) error {
				return r.update(w, func() (err error) {
					report.Comment, err = r.forget(w, r.name)
					return err
				})
			},
		}), nil
	},
}
