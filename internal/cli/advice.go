package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/keyring"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

// isBareDenial reports whether an error is for missing permissions, and does not yet say what to do.
func isBareDenial(err error) bool {
	return errors.Is(err, fs.ErrPermission) && strings.HasSuffix(err.Error(), "permission denied") && os.Geteuid() != 0
}

// advise adds what to do to the errors that any command can meet.
func advise(err error) error {
	switch {
	case isBareDenial(err):
		return fmt.Errorf("%w; run this as root, or as a user who may use that path", err)
	case errors.Is(err, sqldb.ErrUnavailable):
		return fmt.Errorf("%w; start PostgreSQL, or correct 'ledger' in the master's configuration", err)
	}
	return err
}

// adviseDaemon is advise for a daemon that cannot start.
func adviseDaemon(c *config.Minion, err error) error {
	if isBareDenial(err) {
		return fmt.Errorf("%w; run it as root, or set 'root_dir' in %s to a folder of this user's (-c names another configuration folder)",
			err, c.Opts.Text("conf_file"))
	}
	return err
}

// adviseListen says which of a master's settings to change if err is for a port that cannot be opened.
func adviseListen(c *config.Master, hostSetting, portSetting string, err error) error {
	failed, ok := errors.AsType[*net.OpError](err)
	if !ok || failed.Op != "listen" || failed.Net != "tcp" {
		return err
	}
	file := c.Opts.Text("conf_file")
	_, unresolved := errors.AsType[*net.DNSError](err)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("%s is in use; stop what uses the port, which may be Salt, or change %s in %s", failed.Addr, portSetting, file)
	case errors.Is(err, syscall.EACCES):
		return fmt.Errorf("this user may not listen on %s; run it as root, or set %s in %s to a port from 1024", failed.Addr, portSetting, file)
	case errors.Is(err, syscall.EADDRNOTAVAIL) || unresolved:
		return fmt.Errorf("%s in %s is not an address of this machine; correct it, or use 0.0.0.0 for all", hostSetting, file)
	}
	return err
}

// underOtherName says how to reach a master that runs as "brine master" from Salt's commands, or the other way round.
// Each name has its own folders. It returns "" if no such master runs.
func underOtherName(ctx context.Context, c *config.Master) string {
	own := c.Source()
	other, started, commands := "salt", "salt-master", "salt, salt-key and salt-run"
	if own.Product == "salt" {
		other, started, commands = "brine", "brine master", "brine exec, brine key and brine run"
	}
	dirs := []string{own.Dir}
	if own.Dir == "/etc/"+own.Product {
		dirs = append(dirs, "/etc/"+other)
	}
	for _, dir := range dirs {
		theirs, err := config.LoadMaster(config.Source{Product: other, Dir: dir})
		if err == nil && reachSocket(ctx, theirs) == nil {
			return fmt.Sprintf("this machine's master was started as '%s', which has folders of its own; reach it with %s", started, commands)
		}
	}
	return ""
}

// adviseOnKeys says why a target may have matched nothing, if the keys explain it.
func adviseOnKeys(ctx context.Context, c *config.Master, master *client.Client) {
	all, err := master.ListKeys(ctx, &wire.Done{})
	var pending []string
	for _, key := range keyring.Match(all.GetKeys(), "*", identity.Pending) {
		pending = append(pending, key.GetMinion())
	}
	if len(pending) > 0 {
		fmt.Fprintf(os.Stderr, "The keys of these minions are not accepted yet: %s. Accept one with: %s -a ID\n",
			some(pending, false), client.Command(&c.Minion, "key"))
	} else if err == nil && len(all.GetKeys()) == 0 {
		fmt.Fprintln(os.Stderr, "No minion has connected yet. Start one whose setting 'master' names this machine.")
	}
}
