package minion

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/wire"
)

// probeTimeout is how long a master has to answer while another one might.
const probeTimeout = 3 * time.Second

// note is a file in which the daemon tells the minion's other processes, and the next daemon, about its masters.
type note string

func currentMaster(c *config.Minion) note {
	return note(filepath.Join(c.DataDir, "masters", "current"))
}

func (l *link) ledgerNote() note {
	return note(filepath.Join(l.config.DataDir, "masters", url.QueryEscape(l.name)))
}

// read returns "" for what is not known.
func (n note) read() string {
	text, _ := os.ReadFile(string(n))
	return string(text)
}

func (n note) write(text string) error {
	if n.read() == text {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(string(n)), 0o700); err != nil {
		return err
	}
	return host.Open().WriteFile(string(n), strings.NewReader(text), host.Attributes{})
}

// ledger returns the ledger that the master last named. It is only kept where there are several masters.
func (l *link) ledger() string { return l.ledgerNote().read() }

func (l *link) noteLedger(ledger string) {
	if len(l.others) == 0 {
		return
	}
	if err := l.ledgerNote().write(ledger); err != nil {
		l.log.Warn("cannot note a master's ledger, so no other master will stand in for it", "master", l.name, "error", err)
	}
}

// sharesLedger reports whether two masters were siblings when they were last met.
func (l *link) sharesLedger(other *link) bool {
	ledger := l.ledger()
	return ledger != "" && ledger == other.ledger()
}

// describe asks the master for its ledger, which one of capability 1 does not say.
func (l *link) describe(ctx context.Context, timeout time.Duration) (ledger string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := l.connect()
	if err != nil {
		return "", err
	}
	stream, err := wire.NewFleetClient(conn).Describe(ctx)
	if err != nil {
		return "", err
	}
	welcome, err := stream.CloseAndRecv()
	if status.Code(err) == codes.Unimplemented || errors.Is(err, io.EOF) {
		return "", nil
	}
	return welcome.GetLedger(), err
}

// answers reports whether the master is up, and has accepted this minion.
func (l *link) answers(ctx context.Context) bool {
	_, err := l.describe(ctx, probeTimeout)
	return err == nil
}

// findSibling returns the first of the other masters to say that it has the given ledger, or nil.
func (l *link) findSibling(ctx context.Context, ledger string) *link {
	if ledger == "" {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := make(chan *link, len(l.others))
	for _, other := range l.others {
		go func() {
			if theirs, _ := other.describe(ctx, probeTimeout); theirs == ledger {
				answers <- other
			} else {
				answers <- nil
			}
		}()
	}
	for range l.others {
		if sibling := <-answers; sibling != nil {
			return sibling
		}
	}
	return nil
}

// watch hangs up on a master that is paused or cut off, sooner than the keepalive would. That fails what waits for it.
func (l *link) watch(ctx context.Context) (stop func()) {
	every := l.config.AliveInterval
	if every <= 0 {
		return func() {}
	}
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for pause.For(ctx, every); ctx.Err() == nil; pause.For(ctx, every) {
			if _, err := l.describe(ctx, max(every, probeTimeout)); status.Code(err) == codes.DeadlineExceeded && ctx.Err() == nil {
				l.log.Warn("hanging up on a master that did not answer within master_alive_interval", "master", l.name)
				l.hangUp()
			}
		}
	}()
	return stop
}

// nodeAt returns the node of a master that is named as in the configuration, or nil.
func (a *agent) nodeAt(master string) *node {
	address := withPort(master, a.config.MasterPort)
	if i := slices.IndexFunc(a.nodes, func(n *node) bool { return n.master() == address }); i >= 0 {
		return a.nodes[i]
	}
	return nil
}

// MasterAnswers serves the status module. With "", it asks the job's own master.
func (n *node) MasterAnswers(ctx context.Context, master string) bool {
	if master != "" {
		n = n.nodeAt(master)
	}
	return n != nil && n.link != nil && n.link.answers(ctx)
}
