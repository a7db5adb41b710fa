// Package service is Salt's service module, for systemd and for SysV init scripts.
package service

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the service functions and states.
var Module = decl.Module{Name: "service", Defs: []decl.Def{
	&start, &stop, &restart, &reload, &forceReload, &enable, &disable, &mask, &unmask, &systemctlReload,
	&status, &available, &missing, &enabled, &disabled, &masked, &show, &getAll, &getEnabled, &getDisabled, &getRunning,
	&runningState, &deadState, &enabledState, &disabledState, &maskedState, &unmaskedState,
}}

// activity is whether a service runs.
type activity int

const (
	stopped activity = iota
	changing
	active
)

// boot is whether a service starts with the machine.
type boot int

const (
	bootDisabled boot = iota
	bootEnabled
	// bootFixed is a unit that cannot be enabled or disabled, because others pull it in.
	bootFixed
)

// verb is an order, spelt as both systemctl and init scripts take it.
type verb string

const (
	verbStart       verb = "start"
	verbStop        verb = "stop"
	verbRestart     verb = "restart"
	verbReload      verb = "reload"
	verbForceReload verb = "force-reload"
)

// manager is an init system.
type manager interface {
	list(ctx context.Context, h host.Reader) ([]string, error)
	exists(ctx context.Context, h host.Reader, name serviceName) (bool, error)
	// activity looks for a process that matches signature, if it is given and the init system cannot tell.
	activity(ctx context.Context, h host.Reader, name serviceName, signature string) (activity, error)
	boot(ctx context.Context, h host.Reader, name serviceName) (boot, error)
	order(ctx context.Context, w host.Writer, name serviceName, v verb, noBlock bool) error
	setBoot(ctx context.Context, w host.Writer, name serviceName, enable bool) error
}

func managerOf(h host.Reader) manager {
	if h.SystemdBooted() {
		return systemd{}
	}
	return sysV{etc: "/etc"}
}

// serviceName is never a path, an option or a pattern.
type serviceName string

func (n *serviceName) Parse(v value.Value) error {
	name := value.Str(v)
	if name == "" || strings.ContainsAny(name[:1], "-.") || strings.ContainsAny(name, "/*?[\x00\n") {
		return fmt.Errorf("'%s' is not the name of a service", name)
	}
	*n = serviceName(name)
	return nil
}

// succeed returns the output of a command that exited with 0, and otherwise its reason.
func succeed(ctx context.Context, run program.Runner, c host.Command) (string, error) {
	exit, err := program.Try(ctx, run, c)
	return exit.Stdout, cmp.Or(err, exit.Failure(strings.Join(c.Args, " ")))
}
