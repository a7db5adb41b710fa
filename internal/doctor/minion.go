package doctor

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/minion"
	"github.com/brine-cm/brine/internal/version"
	"github.com/brine-cm/brine/internal/wire"
)

// Minion examines a minion. It connects only to the masters that the configuration names, and does not enrol.
func Minion(ctx context.Context, c *config.Minion) []Finding {
	e := &exam{}
	e.config(c)
	e.disk(c)
	groups, err := minion.MasterAddresses(c)
	if err != nil {
		return append(e.findings, Unloadable(err)...)
	} else if err := identity.CheckMinionID(c.ID); err != nil {
		return append(e.findings, Unloadable(c.Errorf("id", "%w", err))...)
	}
	e.minionDaemon(ctx, c)
	if c.Masterless() {
		return e.findings
	}
	path := identity.MinionKeyPath(c.PKIDir)
	e.privateKey(path, Finding{"keys", Failure, path + " does not exist", "start the minion, which makes it"})
	key, _ := identity.ReadKey(path) // the fault has been noted
	for _, group := range groups {
		var reached []string
		faults := &exam{}
		for _, address := range group {
			conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, "tcp", address)
			if err != nil {
				faults.note(Failure, "ports", "start the master, open its port in the firewall, or correct master and master_port",
					"the master %s cannot be reached: %v", address, err)
				continue
			}
			conn.Close()
			reached = append(reached, address)
		}
		for _, fault := range faults.findings {
			if len(reached) > 0 { // a failover group needs only one
				fault.Level = Warning
			}
			e.findings = append(e.findings, fault)
		}
		pin := identity.Pin{
			File: filepath.Join(c.PKIDir, identity.PinFile), Finger: strings.Join(c.MasterFinger, " "),
			Master: strings.Join(group, ","), Several: len(groups) > 1,
		}
		for _, address := range reached {
			if e.ok("ports", "%s takes connections", address); key != nil {
				e.probe(ctx, c, key, pin, address)
			}
		}
	}
	return e.findings
}

func (e *exam) minionDaemon(ctx context.Context, c *config.Minion) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	daemon, err := minion.AskStatus(ctx, c)
	if err != nil && c.Masterless() {
		e.ok("daemon", "none answers, and without a master only a schedule or beacons need one")
		return
	} else if err != nil {
		e.note(Failure, "daemon", "start the minion, and run this as its user", "%v", err)
		return
	}
	e.ok("daemon", "the minion runs as process %d", daemon.PID)
	e.installed("minion", daemon.Version)
	for _, link := range daemon.Links {
		level := Failure
		if daemon.Obstacle() == "" {
			level = Warning
		}
		if link.Obstacle != "" {
			e.note(level, "daemon", "remove that cause; the minion keeps trying", "it is not connected to %s: %s", link.Master, link.Obstacle)
		}
	}
}

func (e *exam) installed(daemon, running string) {
	if running != version.Brine {
		e.note(Warning, "versions", "restart the "+daemon, "the %s runs Brine %s, but %s is installed", daemon, running, version.Brine)
	}
}

func (e *exam) probe(ctx context.Context, c *config.Minion, key ed25519.PrivateKey, pin identity.Pin, address string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var trust atomic.Pointer[Finding]
	tls, err := identity.ClientTLS(c.ID, key, func(master ed25519.PublicKey) error {
		found := Finding{"keys", OK, address + " has the key that this minion trusts", ""}
		pinned, err := pin.Peek(master)
		if err != nil {
			found = Finding{"keys", Failure, fmt.Sprintf("%s is not trusted: %v", address, err),
				"compare with 'brine key -F' on the master; then put its cluster key back, or correct the pin or master_finger here"}
		} else if !pinned {
			found = Finding{"keys", Warning, "no master's key is pinned yet, so the first to answer will be trusted",
				"set master_finger to what 'brine key -F' shows on the master"}
		}
		trust.Store(&found)
		return err
	})
	var conn *grpc.ClientConn
	if err == nil {
		conn, err = grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(credentials.NewTLS(tls)), grpc.WithNoProxy())
	}
	var reply *wire.ProbeReply
	asked := time.Now()
	if err == nil {
		defer conn.Close()
		reply, err = wire.NewFleetClient(conn).Probe(ctx, &wire.Done{})
	}
	if found := trust.Load(); found != nil {
		if e.findings = append(e.findings, *found); found.Level == Failure {
			return
		}
	}
	switch status.Code(err) {
	case codes.OK:
		e.ok("keys", "%s has accepted this minion's key", address)
		e.clock("the master "+address, asked, time.UnixMilli(reply.GetTimeMs()), time.Now())
		if reply.GetVersion() == version.Brine {
			e.ok("versions", "%s runs Brine %s too", address, version.Brine)
		} else {
			e.note(Warning, "versions", "upgrade the older one", "%s runs Brine %s, and this is %s", address, reply.GetVersion(), version.Brine)
		}
	case codes.Unauthenticated:
		e.note(Failure, "keys", "while the minion runs, accept it on the master: brine key -a "+c.ID, "%s has not accepted this minion's key", address)
	case codes.Unimplemented:
		e.note(Warning, "versions", "upgrade the master", "%s runs an older release, which does not tell its version or its time", address)
	default:
		e.note(Failure, "ports", "run 'brine doctor' there, and check that the port is a Brine master's, not Salt's",
			"%s does not answer as a master: %s", address, status.Convert(err).Message())
	}
}
