package minion

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/client"
)

// Why a master was not reached is told in words that stay the same from one try to the next, so that it is logged once.

const notConnected = "not connected, and trying again"

// explainDial says what to do about a master that takes no connection.
func (l *link) explainDial(err error) error {
	setting, file := "master", filepath.Join(l.config.Dir, "minion")
	if l.pinFile != "" {
		setting, file = "syndic_master", filepath.Join(l.config.Dir, "master")
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		advice := fmt.Sprintf("set '%s' in %s to the master's name or address", setting, file)
		if !lookup.IsNotFound {
			advice += ", or mend this machine's DNS"
		}
		if l.isCommand {
			advice += "; to use no master, add --local"
		}
		return fmt.Errorf("cannot resolve the name '%s'; %s", lookup.Name, advice)
	}
	cause := "no answer"
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		cause = errno.Error()
	}
	return fmt.Errorf("%s; start the master, open its port in the firewall, or correct '%s' and '%[2]s_port' in %s", cause, setting, file)
}

// reasonOf leaves out gRPC's framing, which says nothing to an operator.
func reasonOf(err error) string {
	reason := status.Convert(err).Message()
	if status.Code(err) == codes.DeadlineExceeded {
		return "no answer in time; check that the master runs, and that no firewall closes its port"
	} else if !client.Broken(err) {
		return reason
	}
	if _, quoted, ok := strings.Cut(reason, "desc = "); ok {
		reason, _ = strconv.Unquote(quoted)
	}
	if explained, ok := strings.CutPrefix(reason, "transport: Error while dialing: "); ok {
		return explained
	}
	cause, inHandshake := strings.CutPrefix(reason, "transport: authentication handshake failed: ")
	if !inHandshake {
		return "the connection was lost"
	}
	if slices.ContainsFunc([]string{"tls: ", "EOF", "unexpected EOF", "read tcp", "write tcp", "remote error", "context "},
		func(start string) bool { return strings.HasPrefix(cause, start) }) {
		return "the other end did not answer as a Brine master; if this lasts, check that the port is a Brine master's, and not Salt's"
	}
	return cause // this minion has refused the master's key
}

// complain logs why the master was not reached, unless that is known already. It reports whether the log shows the reason.
func (l *link) complain(ctx context.Context, message string, err error) (shown bool) {
	if ctx.Err() != nil {
		return false
	}
	reason := reasonOf(err)
	if last := l.complaint.Swap(&reason); last == nil || *last != reason {
		l.log.Warn(message, "master", l.name, "reason", reason)
	}
	return l.log.Enabled(ctx, slog.LevelWarn)
}

// reached lets the next failure be logged, whatever its reason.
func (l *link) reached() { l.complaint.Store(nil) }
