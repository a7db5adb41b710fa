package minion

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/grains"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// keyError says that the master has not accepted this minion's key.
type keyError struct {
	master, minion string
	command        string // the one for keys
	status         identity.Status
}

func (e *keyError) Error() string {
	advice := map[identity.Status]string{
		identity.Pending:  "accept it there with: %s -a %s",
		identity.Rejected: "to undo that, run there: %s -a %s --include-rejected",
		identity.Denied:   "another key has this id; if that one is obsolete, run there: %s -d %s",
	}[e.status]
	return fmt.Sprintf("this minion's key is %s on the master %s; "+advice, e.status, e.master, e.command, e.minion)
}

// attempt makes one request, and offers the minion's key first if the master does not know it.
func (l *link) attempt(ctx context.Context, request func(wire.FleetClient) error) error {
	fleet := wire.NewFleetClient(viaDaemon{l})
	if err := request(fleet); status.Code(err) != codes.Unauthenticated {
		return err
	}
	if err := l.offerKey(ctx); err != nil {
		return err
	}
	return request(fleet)
}

// offerKey fails unless the master accepts the key.
func (l *link) offerKey(ctx context.Context) error {
	conn, err := l.connect()
	if err != nil {
		return err
	}
	enrolment, err := wire.NewFleetClient(conn).Enrol(l.withSaltProof(l.withAutosignGrains(ctx)))
	if err != nil {
		return err
	}
	reply, err := enrolment.CloseAndRecv()
	if err != nil {
		return err
	}
	if verdict := identity.Status(reply.GetStatus()); verdict != identity.Accepted {
		return &keyError{l.name, l.config.ID, client.Command(l.config, "key"), verdict}
	}
	return nil
}

// withAutosignGrains offers the grains that a master may accept the key for. Without them the key waits for an operator.
func (l *link) withAutosignGrains(ctx context.Context) context.Context {
	if len(l.config.AutosignGrains) == 0 {
		return ctx
	}
	all, err := grains.Collect(ctx, host.Open().Reader, l.config)
	offered := value.NewMap()
	for _, name := range l.config.AutosignGrains {
		if grain, ok := all.Lookup(name); ok {
			offered.Set(name, value.String(value.Str(grain)))
		}
	}
	if err == nil {
		ctx, err = wire.OfferGrains(ctx, offered)
	}
	if err != nil {
		l.log.Error(l.config.Errorf("autosign_grains", "%w", err).Error())
	}
	return ctx
}

// withSaltProof shows that this is the machine that a Salt master knew under this id, if its Salt key is still here.
func (l *link) withSaltProof(ctx context.Context) context.Context {
	c := l.config
	ownPath := identity.MinionKeyPath(c.PKIDir)
	own, err := identity.ReadPublic(ownPath)
	if err != nil {
		return ctx
	}
	for _, path := range []string{filepath.Join(c.PKIDir, identity.SaltKeyFile), c.SaltKeyFile} {
		if path == ownPath {
			continue
		}
		proof, err := identity.Peer{ID: c.ID, Key: own}.ProveSaltKey(path)
		if err == nil {
			return wire.OfferSaltProof(ctx, proof)
		} else if !errors.Is(err, fs.ErrNotExist) {
			l.log.Warn("cannot offer this minion's Salt key", "error", err)
		}
	}
	return ctx
}
