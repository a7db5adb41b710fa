package demo

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/brine-cm/brine/examples"
	"github.com/brine-cm/brine/internal/localfleet"
)

func start(ctx context.Context, fleet *localfleet.Fleet) error {
	if err := fleet.Copy(examples.Tree); err != nil {
		return err
	}
	autosign := fleet.Master.Path("autosign")
	settings := fmt.Sprintf("auto_apply: {enabled: True, debounce_seconds: 0.2, batch_wait: 0}\nauto_accept: False\nautosign_file: %q\n", autosign)
	if err := errors.Join(fleet.Master.Configure(settings), os.WriteFile(autosign, []byte("web1\nweb2\ndb1\n"), 0o600)); err != nil {
		return err
	}
	for _, m := range []struct{ id, role string }{{"web1", "web"}, {"web2", "web"}, {"db1", "db"}} {
		if _, err := addMinion(fleet, m.id, m.role); err != nil {
			return err
		}
	}
	return fleet.Start(ctx)
}

func addMinion(fleet *localfleet.Fleet, id, role string) (*localfleet.Node, error) {
	minion, err := fleet.AddMinion(id)
	if err != nil {
		return nil, err
	}
	return minion, minion.Configure("grains:\n  role: " + role + "\n")
}

func startNewcomer(fleet *localfleet.Fleet) error {
	minion, err := addMinion(fleet, newcomer, "web")
	if err != nil {
		return err
	}
	return minion.Start()
}
