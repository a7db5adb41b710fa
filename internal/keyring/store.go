package keyring

import (
	"context"
	"errors"
	"time"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/wire"
)

// A master that is starting holds the ledger a moment before it listens.
const startPatience = 10 * time.Second

// Store reaches the keys through the master or, while none runs, in its ledger.
type Store struct{ Config *config.Master }

// List returns all keys, sorted by id.
func (s Store) List(ctx context.Context) ([]*wire.Key, error) {
	return s.use(ctx, (*ledger.Ledger).Keys, func(master *client.Client) (*wire.Keys, error) { return master.ListKeys(ctx, &wire.Done{}) })
}

// Change gives each key its status, and returns those that changed.
func (s Store) Change(ctx context.Context, keys []*wire.Key) ([]*wire.Key, error) {
	return s.use(ctx,
		func(book *ledger.Ledger) ([]*wire.Key, error) { return book.ChangeKeys(ctx, keys) },
		func(master *client.Client) (*wire.Keys, error) { return master.ChangeKeys(ctx, &wire.Keys{Keys: keys}) })
}

// ImportSalt stores the keys that a Salt master has accepted, and returns those whose minions have yet to enrol.
func (s Store) ImportSalt(ctx context.Context, keys []*wire.Key) ([]*wire.Key, error) {
	return s.use(ctx,
		func(book *ledger.Ledger) ([]*wire.Key, error) { return book.ImportSaltKeys(ctx, keys) },
		func(master *client.Client) (*wire.Keys, error) {
			return master.ImportSaltKeys(ctx, &wire.Keys{Keys: keys})
		})
}

func (s Store) use(ctx context.Context,
	offline func(*ledger.Ledger) ([]*wire.Key, error), online func(*client.Client) (*wire.Keys, error),
) ([]*wire.Key, error) {
	for deadline := time.Now().Add(startPatience); ; time.Sleep(50 * time.Millisecond) {
		master, err := client.Dial(ctx, s.Config)
		if err == nil {
			defer master.Close()
			reply, err := online(master)
			return reply.GetKeys(), client.Explain(err)
		} else if !errors.Is(err, client.ErrNoMaster) {
			return nil, err
		}
		book, err := ledger.Open(ctx, ledger.PlaceOf(s.Config))
		if err == nil {
			defer book.Close()
			return offline(book)
		} else if !errors.Is(err, host.ErrLocked) || time.Now().After(deadline) {
			return nil, err
		}
	}
}
