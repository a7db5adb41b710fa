package doctor

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"strconv"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Master examines a master, whether or not it runs.
func Master(ctx context.Context, c *config.Master) []Finding {
	e := &exam{}
	e.config(&c.Minion)
	e.disk(&c.Minion)
	path := filepath.Join(c.PKIDir, identity.ClusterKeyFile)
	fingerprint := e.privateKey(path, Finding{"keys", Failure, path + " does not exist",
		"copy it from another master or restore a backup; only the first master of a new fleet makes its own, when it starts"})
	e.port(ctx, c, e.masterDaemon(ctx, c, fingerprint))
	e.ledger(ctx, c, fingerprint)
	return e.findings
}

func (e *exam) masterDaemon(ctx context.Context, c *config.Master, fingerprint string) (running bool) {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	master, err := client.Dial(ctx, c)
	if err != nil {
		e.note(Failure, "daemon", "start the master, and run this as its user", "%v", err)
		return !errors.Is(err, client.ErrNoMaster)
	}
	defer master.Close()
	readiness, err := master.Ready(ctx, &wire.Done{})
	var health *wire.Health
	if readiness.GetObstacle() != "" {
		e.note(Failure, "daemon", "mend its database or its disk; it then goes on by itself", "the master is not ready: %s", readiness.GetObstacle())
		return true
	} else if err == nil {
		health, err = master.GetHealth(ctx, &wire.Done{})
	}
	switch {
	case status.Code(err) == codes.Unimplemented:
		e.note(Warning, "versions", "restart the master", "the master runs an older release than is installed")
		return true
	case err != nil:
		e.note(Failure, "daemon", "read its log, and restart it", "the master does not answer: %v", client.Explain(err))
		return true
	}
	e.ok("daemon", "the master runs as process %d, and is ready", readiness.GetPid())
	e.returners(ctx, master)
	e.installed("master", health.GetVersion())
	if fingerprint != "" && health.GetFingerprint() != fingerprint {
		e.note(Failure, "keys", "put the earlier file back before the master restarts", "the cluster key's file has changed since the master started")
	}
	for _, fault := range health.GetGitFaults() {
		e.note(Failure, "git", "correct the remote's address or credentials, and then: brine run fileserver.update, or git_pillar.update", "%s", fault)
	}
	return true
}

func (e *exam) returners(ctx context.Context, master *client.Client) {
	reply, err := master.RunFunction(ctx, "", "runner.returners.status", value.Args{})
	answer := wire.Readable(reply.GetResult().GetValue())
	all, ok := answer.(*value.Map)
	if !ok {
		if err == nil {
			err = errors.New(value.Str(answer))
		}
		e.note(Warning, "returners", "see why with: brine run returners.status", "their state is unknown: %v", client.Explain(err))
		return
	}
	for name := range all.Fields() {
		if one := all.Map(name); one.Text("state") == "ok" {
			e.ok("returners", "%s works", name)
		} else {
			e.note(Failure, "returners", "mend its server or its settings; it then catches up by itself",
				"%s has been failing since %s: %s", name, one.Text("since"), one.Text("error"))
		}
	}
}

func (e *exam) port(ctx context.Context, c *config.Master, running bool) {
	address := net.JoinHostPort(c.Interface, strconv.Itoa(c.Port))
	if !running {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err != nil {
			e.note(Failure, "ports", "stop what uses the port, such as Salt's master, or change interface or ret_port", "%v", err)
			return
		}
		listener.Close()
		e.ok("ports", "%s is free", address)
		return
	}
	conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, "tcp", address)
	if err != nil {
		e.note(Failure, "ports", "make the master ready, restart it if interface or ret_port has changed, or check the firewall", "%v", err)
		return
	}
	conn.Close()
	e.ok("ports", "%s takes connections", address)
}
