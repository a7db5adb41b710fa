package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

// cluster is a fleet whose masters share a ledger.
type cluster struct{ *fleet }

// clustered adds masters until there are count. Each has its name as its name in the database.
func (f *fleet) clustered(connection string, count int) *cluster {
	for len(f.Masters) < count {
		testenv.Must(f.AddMaster(fmt.Sprint("master", len(f.Masters)+1)))(f.t)
	}
	for _, n := range f.Masters {
		f.write(n.Name+"/master.d/ledger.conf",
			fmt.Sprintf("ledger: %q\nledger_lease_seconds: 3\n", connection+" application_name="+n.Name))
	}
	return &cluster{f}
}

func (c *cluster) configure(settings string) {
	for _, n := range c.Masters {
		c.check(n.Configure(settings))
	}
}

func (c *cluster) addMinion(name, masterType string, masters ...*localfleet.Node) *localfleet.Node {
	var addresses []string
	for _, master := range masters {
		addresses = append(addresses, master.Address())
	}
	n := testenv.Must(c.AddMinion(name))(c.t)
	c.check(n.Configure(fmt.Sprintf("master: [%s]\nmaster_type: %s\n", strings.Join(addresses, ", "), masterType)))
	return n
}

// awaitOutput repeats a command until it succeeds and prints every part.
func (c *cluster) awaitOutput(n *localfleet.Node, args []string, parts ...string) {
	c.t.Helper()
	testenv.Eventually(c.t, fmt.Sprintf("%q on %s prints %q", args, n.Name, parts), func() bool {
		output := testenv.Must(n.Run(c.ctx, args[0], args[1:]...))(c.t)
		return output.Code == 0 && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(output.Stdout, part) })
	})
}

// members returns the masters that one of them lists, the leader first, or none if it cannot say.
func (c *cluster) members(asked *localfleet.Node) (members []*localfleet.Node) {
	output := testenv.Must(asked.Run(c.ctx, "run", "--out=json", "manage.masters"))(c.t)
	if output.Code != 0 {
		return nil
	}
	var listed []struct{ Name string }
	c.check(json.Unmarshal([]byte(output.Stdout), &listed))
	for _, entry := range listed {
		members = append(members, c.Masters[slices.IndexFunc(c.Masters, func(n *localfleet.Node) bool { return strings.HasSuffix(entry.Name, n.Path("data")) })])
	}
	return members
}

// awaitMasters waits until each of the masters lists just these, and returns them with the leader first.
func (c *cluster) awaitMasters(masters ...*localfleet.Node) (members []*localfleet.Node) {
	c.t.Helper()
	for _, asked := range masters {
		testenv.Eventually(c.t, fmt.Sprintf("%s lists %d masters", asked.Name, len(masters)), func() bool {
			members = c.members(asked)
			return len(members) == len(masters) && !slices.ContainsFunc(masters, func(n *localfleet.Node) bool { return !slices.Contains(members, n) })
		})
	}
	return members
}

func (c *cluster) awaitRemoval(gone *localfleet.Node) {
	c.t.Helper()
	c.awaitMasters(slices.DeleteFunc(slices.Clone(c.Masters), func(n *localfleet.Node) bool { return n == gone })...)
}

// pauseInTransaction has a master store pings, and pauses it at a moment when it holds a lock for writing.
func (c *cluster) pauseInTransaction(n *localfleet.Node, db *testenv.Postgres) {
	conn := testenv.Must(pgx.Connect(c.ctx, db.Connection()))(c.t)
	defer conn.Close(c.ctx)
	master := c.dial(n)
	ping := testenv.Must(runner.Command{Target: value.String("x"), TargetType: "glob", Function: "test.ping"}.Submission())(c.t)
	var pinging sync.WaitGroup
	defer pinging.Wait()
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	pinging.Go(func() {
		for ctx.Err() == nil {
			_, _ = master.Submit(ctx, ping) // only the attempt matters
		}
	})
	testenv.Eventually(c.t, n.Name+" is caught in a transaction", func() (caught bool) {
		c.check(n.Pause())
		c.check(conn.QueryRow(ctx, `SELECT count(*) > 0 FROM pg_stat_activity
			WHERE application_name = $1 AND state = 'idle in transaction' AND backend_xid IS NOT NULL`, n.Name).Scan(&caught))
		if !caught {
			c.check(n.Resume())
		}
		return caught
	})
}
