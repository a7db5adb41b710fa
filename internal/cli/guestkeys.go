package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/keyring"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// runAsGuest is salt-key through the functions of the wheel module key, which the master's rules can allow one by one.
func (f *keyFlags) runAsGuest(ctx context.Context, c *config.Master, printer *printer) error {
	ctx, master, leave, err := f.login.connect(ctx, c)
	if err != nil {
		return err
	}
	defer leave()
	function, args := "name_match", value.MapOf("match", f.pattern())
	switch {
	case f.print != "" || f.printAll:
		function = "print"
	case f.finger != "" || f.fingerAll:
		function = "finger"
	case f.accept+f.reject+f.remove == "" && !f.acceptAll && !f.rejectAll && !f.removeAll:
		function, args = "list_all", nil
	}
	answer, err := keyWheel(ctx, master, function, args)
	if err != nil {
		return err
	}
	if f.showsMaster() {
		own, err := keyWheel(ctx, master, "finger_master", nil)
		if err != nil {
			return err
		}
		own.Update(answer)
		answer = own
	}
	if function == "print" || function == "finger" {
		return printer.print(answer, "key")
	}
	apply := func(keys []*wire.Key, to identity.Status) ([]*wire.Key, error) {
		return changeByWheel(ctx, master, keys, to)
	}
	return f.changeOrList(apply, printer, keyring.FromNames(answer))
}

func changeByWheel(ctx context.Context, master *client.Client, keys []*wire.Key, to identity.Status) ([]*wire.Key, error) {
	function := map[identity.Status]string{identity.Accepted: "accept_dict", identity.Rejected: "reject_dict", "": "delete_dict"}[to]
	args := value.MapOf("match", keyring.Names(keys))
	for _, key := range keys {
		if from := identity.Status(key.GetStatus()); to != "" && from != identity.Pending {
			args.Set("include_"+string(from), value.Bool(true))
		}
	}
	answer, err := keyWheel(ctx, master, function, args)
	if err != nil {
		return nil, err
	}
	after := map[[2]string]bool{}
	for _, key := range keyring.FromNames(answer) {
		after[[2]string{key.GetMinion(), key.GetStatus()}] = true
	}
	return slices.DeleteFunc(slices.Clone(keys), func(key *wire.Key) bool {
		if to == "" {
			return after[[2]string{key.GetMinion(), key.GetStatus()}]
		}
		return !after[[2]string{key.GetMinion(), string(to)}]
	}), nil
}

func keyWheel(ctx context.Context, master *client.Client, function string, args *value.Map) (*value.Map, error) {
	reply, err := master.RunFunction(ctx, "", "wheel.key."+function, value.Args{Named: args})
	if err != nil {
		return nil, client.Explain(err)
	}
	result, err := awaitRun(ctx, master, reply)
	if err != nil {
		return nil, err
	}
	answer := wire.Readable(result.GetValue())
	if listing, ok := answer.(*value.Map); ok && result.Outcome().State == job.Succeeded {
		return listing, nil
	}
	return nil, errors.New(value.Str(answer))
}
