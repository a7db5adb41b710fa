package minion

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/version"
)

// Status is how a minion daemon is doing.
type Status struct {
	PID     int          `json:"pid"`
	Version string       `json:"version"`
	Links   []LinkStatus `json:"links,omitempty"`
}

// LinkStatus is about one master.
type LinkStatus struct {
	Master string `json:"master"`
	// Obstacle is empty while the minion is connected and accepted.
	Obstacle string `json:"obstacle,omitempty"`
}

// Obstacle says why the minion is not ready. It is empty if one master has accepted it, or it needs none.
func (s Status) Obstacle() string {
	var all []string
	for _, l := range s.Links {
		if l.Obstacle == "" {
			return ""
		}
		all = append(all, "not connected to "+l.Master+": "+l.Obstacle)
	}
	return strings.Join(all, "; ")
}

// AskStatus asks the daemon on this machine. The error may be decl.ErrNoDaemon.
func AskStatus(ctx context.Context, c *config.Minion) (Status, error) {
	answer, err := askDaemon(ctx, c, request{Status: true})
	if err == nil && answer.Status.PID == 0 {
		err = errors.New("the minion daemon gave no status; restart it")
	}
	return answer.Status, err
}

func (d *daemon) status() Status {
	status := Status{PID: os.Getpid(), Version: version.Brine}
	for _, s := range d.sessions {
		l := LinkStatus{Master: s.node.link.name, Obstacle: "still connecting"}
		if d.hasLeft(s.node) && d.current.Load().connected.Load() {
			continue
		} else if obstacle := s.obstacle.Load(); obstacle != nil {
			l.Obstacle = *obstacle
		}
		status.Links = append(status.Links, l)
	}
	return status
}

// MasterAddresses returns the masters to connect to. Each inner list is one master, or one failover group.
func MasterAddresses(c *config.Minion) (groups [][]string, _ error) {
	links, err := newLinks(c, nil)
	for _, l := range links {
		if c.MasterType == "failover" && len(groups) > 0 {
			groups[0] = append(groups[0], l.name)
		} else {
			groups = append(groups, []string{l.name})
		}
	}
	return groups, err
}
