package cli

import (
	"context"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/pause"
)

const (
	// A daemon that is not ready is looked at more often than one that is.
	statusInterval  = 10 * time.Second
	troubleInterval = time.Second
	maxStatus       = 1000 // systemd drops a message of more than 4 KiB
)

// notifier speaks the protocol of sd_notify(3) to a service manager.
type notifier struct {
	socket   string        // empty without a manager; a leading @ is an abstract name, also to package net
	watchdog time.Duration // 0 if it is off
	log      *slog.Logger
	failing  bool
}

// takeNotifier removes the manager's variables, so that no job speaks in the daemon's name.
func takeNotifier(log *slog.Logger) *notifier {
	n := &notifier{socket: os.Getenv("NOTIFY_SOCKET"), log: log}
	micros, err := strconv.ParseInt(os.Getenv("WATCHDOG_USEC"), 10, 50)
	if pid := os.Getenv("WATCHDOG_PID"); err == nil && micros > 0 && (pid == "" || pid == strconv.Itoa(os.Getpid())) {
		n.watchdog = time.Duration(micros) * time.Microsecond
	}
	for _, name := range []string{"NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID"} {
		os.Unsetenv(name)
	}
	return n
}

func (n *notifier) send(assignments ...string) bool {
	conn, err := net.Dial("unixgram", n.socket)
	if err == nil {
		defer conn.Close()
		if err = conn.SetDeadline(time.Now().Add(answerPatience)); err == nil {
			_, err = conn.Write([]byte(strings.Join(assignments, "\n")))
		}
	}
	if err != nil && !n.failing {
		n.log.Warn("cannot notify the service manager", "error", err)
	}
	n.failing = err != nil
	return err == nil
}

// run reports what the daemon answers on its own socket, until ctx ends. Only a daemon that hangs
// starves the watchdog, because a restart cures neither a database nor a master that is down.
// With startsUnready, the start is complete at the first answer, whatever that says.
func (n *notifier) run(ctx context.Context, probe readyProbe, startsUnready bool) {
	if n.socket == "" {
		return
	}
	defer n.send("STOPPING=1", "STATUS=Stopping")
	started, shown := false, ""
	for {
		asked := time.Now()
		answer, interval := probe(ctx), readyPoll
		var news []string
		if n.watchdog > 0 && time.Since(asked) < answerPatience {
			news = append(news, "WATCHDOG=1")
		}
		starts, status := false, shown
		// Another process may answer: the one whose lock is about to stop this one.
		if answer.pid == os.Getpid() {
			starts, status = !started && (startsUnready || answer.obstacle == ""), statusLine(answer.obstacle)
			if interval = troubleInterval; answer.obstacle == "" {
				interval = statusInterval
			}
		}
		if starts {
			news = append(news, "READY=1")
		}
		if status != shown {
			news = append(news, status)
		}
		if len(news) > 0 && ctx.Err() == nil && n.send(news...) {
			started, shown = started || starts, status
		}
		if n.watchdog > 0 {
			interval = min(interval, n.watchdog/3)
		}
		if !pause.For(ctx, interval) {
			return
		}
	}
}

// statusLine makes one line of UTF-8, because a master's words are in it, and a new line would start an assignment.
func statusLine(obstacle string) string {
	if obstacle == "" {
		return "STATUS=Ready"
	}
	line := strings.Join(strings.Fields(strings.ReplaceAll(obstacle, "\x00", " ")), " ")
	return "STATUS=Not ready: " + strings.ToValidUTF8(line[:min(len(line), maxStatus)], "")
}
