package ssh

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type ownerArgs struct {
	User string `arg:"user" doc:"The user whose file it is. By default, the machine's file is used."`
}

type hostArgs struct {
	ownerArgs
	Hostname string `arg:"hostname" doc:"The host."`
}

func listOrNone(keys []knownHost) value.Value {
	if len(keys) == 0 {
		return nil
	}
	return value.Of(keys)
}

// statusOf reports an error in the result, where Salt's callers look for it.
func statusOf(result *value.Map, err error) (*value.Map, error) {
	if err != nil {
		result = value.MapOf("status", "error", "error", err.Error())
	}
	return result, nil
}

type storedArgs struct {
	hostArgs
	hostFileArgs
	portArgs
}

type getArgs struct {
	storedArgs
	hashArgs
}

var getKnownHostEntries = decl.Query[getArgs, value.Value]{
	Name: "ssh.get_known_host_entries",
	Doc:  "List a host's keys in known_hosts, or return None.",
	Run: func(_ context.Context, h decl.Reader, a getArgs) (value.Value, error) {
		wanted := wantedHost{portArgs: a.portArgs, hostFileArgs: a.hostFileArgs, scanArgs: scanArgs{hashArgs: a.hashArgs}}
		r, err := wanted.find(h, a.User, a.Hostname)
		return listOrNone(r.stored), err
	},
}

type recvArgs struct {
	Hostname string `arg:"hostname,required" doc:"The host."`
	encArgs
	portArgs
	scanArgs
}

var recvKnownHostEntries = decl.Query[recvArgs, value.Value]{
	Name: "ssh.recv_known_host_entries",
	Doc:  "Ask a host for its keys. The result is None if it gives none.",
	Run: func(ctx context.Context, h decl.Reader, a recvArgs) (value.Value, error) {
		keys, err := a.scan(ctx, h, a.Hostname, a.Port, a.Enc)
		if errors.Is(err, errNoKeys) {
			h.Log.Warn(err.Error(), "host", a.Hostname)
			return nil, nil
		}
		return listOrNone(keys), err
	},
}

type checkHostArgs struct {
	hostArgs
	Key         string `arg:"key" doc:"The key that the host should have."`
	Fingerprint string `arg:"fingerprint" doc:"The fingerprint that its key should have."`
	hostFileArgs
	portArgs
	hashArgs
}

var checkKnownHost = decl.Query[checkHostArgs, status]{
	Name: "ssh.check_known_host",
	Doc:  "Say what knowing a host would take: add, update or exists.",
	Run: func(_ context.Context, h decl.Reader, a checkHostArgs) (status, error) {
		wanted := wantedHost{a.Fingerprint, a.Key, a.portArgs, encArgs{}, a.hostFileArgs, scanArgs{hashArgs: a.hashArgs}}
		r, err := wanted.find(h, a.User, a.Hostname)
		return r.status, err
	},
}

type setHostArgs struct {
	hostArgs
	wantedHost
}

var setKnownHost = decl.Action[setHostArgs, *value.Map]{
	Name: "ssh.set_known_host",
	Doc:  "Save a host's key in known_hosts, unless it is there.",
	Run: func(ctx context.Context, w decl.Writer, a setHostArgs) (*value.Map, error) {
		if a.Hostname == "" {
			return statusOf(nil, errors.New("hostname argument required"))
		}
		r, err := a.find(w.Reader(), a.User, a.Hostname)
		if err = errors.Join(err, a.check()); err != nil || r.status == exists {
			var keys []string
			for _, k := range r.stored {
				keys = append(keys, k.Key)
			}
			return statusOf(value.MapOf("status", "exists", "keys", keys), err)
		}
		keys, err := a.learn(ctx, w, r, a.Hostname)
		return statusOf(value.MapOf("status", "updated", "old", listOrNone(r.stored), "new", keys), err)
	},
}

func (a hostFileArgs) openExisting(h decl.Reader, user string) (*file, error) {
	f, err := openFile(h, user, a.config(user))
	if err == nil && !f.exists {
		err = fmt.Errorf("Known hosts file %s does not exist", f.path)
	}
	return f, err
}

var rmKnownHost = decl.Action[storedArgs, *value.Map]{
	Name: "ssh.rm_known_host",
	Doc:  "Remove a host's keys from known_hosts.",
	Run: func(_ context.Context, w decl.Writer, a storedArgs) (*value.Map, error) {
		name, invalid := hostName(a.Hostname, a.Port)
		defer w.TakeTurn("ssh")()
		f, err := a.openExisting(w.Reader(), a.User)
		if err = errors.Join(invalid, err); err != nil {
			return statusOf(nil, err)
		}
		comment, err := f.forget(w, name)
		return statusOf(value.MapOf("status", "removed", "comment", comment), err)
	},
}

type hashHostsArgs struct {
	ownerArgs
	hostFileArgs
}

var hashKnownHosts = decl.Action[hashHostsArgs, *value.Map]{
	Name: "ssh.hash_known_hosts",
	Doc:  "Hash every name in known_hosts.",
	Run: func(_ context.Context, w decl.Writer, a hashHostsArgs) (*value.Map, error) {
		defer w.TakeTurn("ssh")()
		f, err := a.openExisting(w.Reader(), a.User)
		if err != nil {
			return statusOf(nil, err)
		}
		old := f.lines
		f.hashHosts()
		comment, err := f.saveWithBackup(w, old)
		return statusOf(value.MapOf("status", "updated", "comment", comment), err)
	},
}
