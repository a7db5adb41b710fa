package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// fleet is a local fleet whose methods end the test when something goes wrong.
type fleet struct {
	*localfleet.Fleet
	t *testing.T
	// ctx only ends a test that would hang.
	ctx context.Context
}

// newFleet lays out a fleet, and makes the test parallel.
func newFleet(t *testing.T, minions ...string) *fleet {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	f := &fleet{testenv.Must(localfleet.New(testenv.Must(os.Executable())(t)))(t), t, ctx}
	t.Cleanup(func() {
		for _, n := range slices.Concat(f.Minions, f.Masters) {
			if t.Failed() && n.Log() != "" {
				t.Logf("%s printed:\n%s", n.Name, n.Log())
			}
		}
		f.check(f.Close())
	})
	for _, name := range minions {
		testenv.Must(f.AddMinion(name))(t)
	}
	return f
}

func startFleet(t *testing.T, minions ...string) *fleet {
	f := newFleet(t, minions...)
	f.check(f.Start(f.ctx))
	return f
}

func (f *fleet) check(err error) {
	f.t.Helper()
	testenv.Check(f.t, err)
}

func (f *fleet) start(n *localfleet.Node) {
	f.t.Helper()
	f.check(n.Start())
	f.check(n.Await(f.ctx))
}

// write saves a file in the fleet's folder, for which $DIR stands in the text.
func (f *fleet) write(name, text string) {
	f.t.Helper()
	f.check(os.MkdirAll(filepath.Dir(f.Path(name)), 0o755))
	f.check(os.WriteFile(f.Path(name), []byte(strings.ReplaceAll(text, "$DIR", f.Dir)), 0o644))
}

func (f *fleet) read(name string) string {
	text, _ := os.ReadFile(f.Path(name))
	return string(text)
}

func (f *fleet) wantFile(name, want string) {
	f.t.Helper()
	if got := f.read(name); got != want {
		f.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (f *fleet) awaitRuns(want string) {
	f.t.Helper()
	testenv.Eventually(f.t, fmt.Sprintf("the runs are %q", want), func() bool { return f.read("runs") == want })
}

func (f *fleet) awaitLog(n *localfleet.Node, text string) {
	f.t.Helper()
	testenv.Eventually(f.t, n.Name+" logs "+text, func() bool { return strings.Contains(n.Log(), text) })
}

// gated is a shell command that adds a line to the file runs, and then waits until the test calls open.
func (f *fleet) gated(line string) string {
	return fmt.Sprintf("echo %s >> %q; until [ -e %q ]; do sleep 0.02; done; echo passed", line, f.Path("runs"), f.Path("gate"))
}

func (f *fleet) open() { f.write("gate", "") }

// gatedState saves an SLS file that runs a gated command under its own name.
func (f *fleet) gatedState(name string) {
	f.write("salt/"+name+".sls", fmt.Sprintf("%s: {cmd.run: [{name: %q}]}\n", name, f.gated(name)))
}

// printed is all that a command wrote.
type printed struct {
	t    *testing.T
	text string
}

func (p printed) has(parts ...string) printed {
	p.t.Helper()
	for _, part := range parts {
		if !strings.Contains(p.text, part) {
			p.t.Errorf("%q is missing from:\n%s", part, p.text)
		}
	}
	return p
}

func (p printed) lacks(parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		if strings.Contains(p.text, part) {
			p.t.Errorf("%q is in:\n%s", part, p.text)
		}
	}
}

func (f *fleet) succeeds(n *localfleet.Node, args ...string) printed {
	f.t.Helper()
	return f.run(true, n, args)
}

func (f *fleet) fails(n *localfleet.Node, args ...string) printed {
	f.t.Helper()
	return f.run(false, n, args)
}

func (f *fleet) run(wantSuccess bool, n *localfleet.Node, args []string) printed {
	f.t.Helper()
	output := testenv.Must(n.Run(f.ctx, args[0], args[1:]...))(f.t)
	if (output.Code == 0) != wantSuccess {
		f.t.Fatalf("%q on %s exited with %d:\n%s%s", args, n.Name, output.Code, output.Stdout, output.Stderr)
	}
	return printed{f.t, output.Stdout + output.Stderr}
}

// send starts a job, and returns its id.
func (f *fleet) send(args ...string) string {
	f.t.Helper()
	words := strings.Fields(f.succeeds(f.Master, append([]string{"exec", "--async"}, args...)...).text)
	return words[len(words)-1]
}

// awaitState reads the ledger until the job's one target is in the wanted state, and returns its result.
func (f *fleet) awaitState(jid string, want job.State) printed {
	f.t.Helper()
	master := testenv.Must(client.Dial(f.ctx, testenv.Must(config.LoadMaster(config.Source{Product: "brine", Dir: f.Master.Path()}))(f.t)))(f.t)
	defer master.Close()
	stream := testenv.Must(master.Follow(f.ctx, &wire.FollowRequest{Jid: jid}))(f.t)
	var last *wire.Result
	for {
		target, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			f.t.Fatalf("the job ended as %s, want %s: %v", last.GetState(), want, wire.Readable(last.GetValue()))
		}
		f.check(err)
		if last = target.GetResult(); last.Outcome().State == want {
			return printed{f.t, value.Repr(wire.Readable(last.GetValue()))}
		}
	}
}
