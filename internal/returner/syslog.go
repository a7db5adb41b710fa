package returner

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

const (
	// maxMessage fits in one datagram with Linux's default buffers.
	maxMessage = 128 << 10

	// Each name's position is its number in syslog.h.
	levels     = "EMERG ALERT CRIT ERR WARNING NOTICE INFO DEBUG"
	facilities = "KERN USER MAIL DAEMON AUTH SYSLOG LPR NEWS UUCP CRON AUTHPRIV FTP - - - - LOCAL0 LOCAL1 LOCAL2 LOCAL3 LOCAL4 LOCAL5 LOCAL6 LOCAL7"
	options    = "PID CONS ODELAY NDELAY NOWAIT PERROR"
)

type syslog struct{ env *decl.Env }

func (syslog) SaveLoad(context.Context, *value.Map, []string) error { return nil }
func (syslog) Close()                                               {}

func (l syslog) Return(ctx context.Context, ret *value.Map) error {
	return l.write(ctx, ret, "salt-minion")
}

func (l syslog) Events(ctx context.Context, events []*value.Map) (err error) {
	for i := 0; i < len(events) && err == nil; i++ {
		err = l.write(ctx, events[i], "salt-master")
	}
	return err
}

func (l syslog) write(ctx context.Context, record *value.Map, tag string) error {
	s, err := settingsOf(ctx, l.env, "syslog", record)
	if err != nil {
		return err
	}
	text, err := asJSON(unconfigured(record))
	if err != nil {
		return err
	}
	level, err1 := constant("level", levels, s.text("level", "LOG_INFO"))
	facility, err2 := constant("facility", facilities, s.text("facility", "LOG_USER"))
	chosen := value.Listed(s.get("options"))
	for _, option := range chosen {
		_, unknown := constant("options", options, value.Str(option))
		err = errors.Join(err, unknown)
	}
	if err := errors.Join(err, err1, err2); err != nil {
		return err
	}
	if tag = s.text("tag", tag); value.Contains(chosen, value.String("LOG_PID")) {
		tag += fmt.Sprintf("[%d]", os.Getpid())
	}
	line := tag + ": " + text[:min(len(text), maxMessage)]
	if value.Contains(chosen, value.String("LOG_PERROR")) {
		fmt.Fprintln(os.Stderr, line)
	}
	return sendToSyslog(ctx, s.text("socket", "/dev/log"), fmt.Sprintf("<%d>%s %s", facility<<3|level, time.Now().Format(time.Stamp), line))
}

func constant(setting, names, given string) (int, error) {
	name, prefixed := strings.CutPrefix(given, "LOG_")
	if name == "WARN" {
		name = "WARNING" // Salt's manual has it
	}
	if i := slices.Index(strings.Fields(names), name); prefixed && i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("syslog.%s: '%s' is not LOG_ and one of %s", setting, given, strings.ReplaceAll(names, " -", ""))
}

func sendToSyslog(ctx context.Context, socket, message string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var dialer net.Dialer
	conn, err := dialer.DialContext(ctx, "unixgram", socket)
	if errors.Is(err, syscall.EPROTOTYPE) {
		message += "\n"
		conn, err = dialer.DialContext(ctx, "unix", socket)
	}
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	_, err = conn.Write([]byte(message))
	return err
}
