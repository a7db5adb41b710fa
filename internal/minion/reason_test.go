package minion

import (
	"net"
	"testing"

	"github.com/brine-cm/brine/internal/config"
)

// The failures that a real connection can give are in the end-to-end tests. A test asks no name server.
func TestAnUnknownNameIsExplainedWithoutWhatVaries(t *testing.T) {
	c := &config.Minion{Dir: "/etc/brine"}
	unknown := &net.DNSError{Name: "salt", Err: "no such host", IsNotFound: true}
	unanswered := &net.DNSError{Name: "salt", Err: "read udp [::1]:51695->[::1]:53: read: connection refused"}
	for _, test := range []struct {
		link  *link
		cause error
		want  string
	}{
		{&link{config: c}, unknown, "set 'master' in /etc/brine/minion to the master's name or address"},
		{&link{config: c}, unanswered, "set 'master' in /etc/brine/minion to the master's name or address, or mend this machine's DNS"},
		{&link{config: c, isCommand: true}, unknown, "set 'master' in /etc/brine/minion to the master's name or address; to use no master, add --local"},
		{&link{config: c, pinFile: "upper.pub"}, unknown, "set 'syndic_master' in /etc/brine/master to the master's name or address"},
	} {
		got := test.link.explainDial(&net.OpError{Op: "dial", Net: "tcp", Err: test.cause}).Error()
		if want := "cannot resolve the name 'salt'; " + test.want; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
